// The work of --npu-calibrate, for a pass that changes the model afterwards.
#pragma once

#include "Common/Context.h"

namespace npu::quantizer {

/// Measures the float model on the samples, which are bound, and records that
/// in place of any earlier findings.
llvm::Error calibrate(QuantizeContext &context, bool mayShare = false);

} // namespace npu::quantizer
