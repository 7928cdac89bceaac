// What a model that computes in float64 loses in the machine's float32.
#pragma once

#include "Calibrate/Profile.h"

namespace npu::quantizer {

/// Refuses a model whose profile shows that it loses too much.
llvm::Error checkNarrowing(const QuantizeContext &context,
                           const Profile &profile);

/// The same without samples: refuses a difference in which float32 may fall
/// short.
mlir::LogicalResult checkUnmeasuredNarrowing(const QuantizeContext &context);

/// The noise at the outputs, as a share of what they may have.
double narrowingNoise(const QuantizeContext &context, const Profile &profile);

} // namespace npu::quantizer
