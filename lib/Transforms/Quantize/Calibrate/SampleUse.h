// Decides what each calibration sample is used for.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// Fills in the context's lists of samples. Refuses a sample that dwarfs the
/// rest, and warns of an input whose range no sample shows.
llvm::Error divideSamples(QuantizeContext &context);

} // namespace npu::quantizer
