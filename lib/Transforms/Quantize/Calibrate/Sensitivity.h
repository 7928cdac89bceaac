// How much of the noise in each channel reaches the outputs.
#pragma once

#include "Calibrate/Profile.h"

namespace npu::quantizer {

/// Fills in the sensitivities of a profile that has the rest, over as many
/// samples as are worth the time.
llvm::Error measureSensitivities(const QuantizeContext &context,
                                 const Interpreter &interpreter,
                                 Profile &profile);

} // namespace npu::quantizer
