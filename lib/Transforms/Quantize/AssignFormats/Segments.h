// Fits a piecewise-linear function (U9) to any function of one number.
#pragma once

#include "npu/Numerics/PiecewiseLinear.h"
#include "npu/Numerics/VectorOp.h"

namespace npu::quantizer {

/// Gives a function's values at some points.
using ScalarFunction =
    llvm::function_ref<std::vector<float>(llvm::ArrayRef<float>)>;

/// The segments that follow a function most closely over all of `domain`.
/// Nothing if none do, as for a function that does not straighten out at both
/// ends. Where the values are summed, the small errors of the two end segments
/// count for more, since they add up.
std::optional<PiecewiseLinear> fitSegments(ScalarFunction function,
                                           Clamp domain, bool isSummed);

} // namespace npu::quantizer
