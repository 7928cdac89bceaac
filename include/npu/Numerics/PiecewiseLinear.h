// The piecewise-linear functions of the output stage and the vector unit (U9).
#pragma once

#include "npu/Numerics/Simd.h"

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace npu {

/// Segments of one width, a power of two, so that finding a value's segment is
/// a conversion to fixed point. The first and the last reach to infinity. A
/// function register holds these bytes, and any contents are valid.
struct PiecewiseLinear {
  static constexpr int segments = 64;
  /// A `point` beyond this counts as this.
  static constexpr int mostPoint = 100;

  /// Segment `n` starts at `(first + n) * 2^-point`.
  int16_t point = 0, first = 0;
  std::array<float, segments> slopes = {}, intercepts = {};

  float segmentsPerUnit() const {
    return std::ldexp(1.0F, std::clamp<int>(point, -mostPoint, mostPoint));
  }
  /// A NaN has the first.
  NPU_INLINE int segmentOf(float value, float perUnit) const {
    float index = __builtin_floorf(value * perUnit) - static_cast<float>(first);
    index = index > 0 ? index : 0;
    return static_cast<int>(index < segments - 1 ? index : segments - 1);
  }
  float slopeAt(float value) const {
    return slopes[segmentOf(value, segmentsPerUnit())];
  }
  /// Replaces each value by the function's.
  void apply(llvm::MutableArrayRef<float> values, Simd simd = bestSimd()) const;
};

static_assert(sizeof(PiecewiseLinear) == 4 + 8 * PiecewiseLinear::segments);

} // namespace npu
