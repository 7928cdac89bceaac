// TOSA's scaling of integers, to the bit, without its integers of 64 bits.
#pragma once

#include "Builder/Builder.h"

namespace npu::frontend {

/// `(x * multiplier + 2^(shift - 1)) >> shift`, which the specification calls
/// `apply_scale_32`. All three broadcast.
struct Scaling {
  Expr multiplier;
  Expr shift;
  /// Past a shift of 31, 2^30 more is added, with the sign of `x`.
  bool roundsTwice = false;

  /// Integers, or floats that round to them. The result is floats only if `x`
  /// is, and is not yet saturated to the type that it is meant for.
  Expr apply(const Expr &x, Scalar meantFor) const;

  /// Floats are scaled exactly below this magnitude.
  static constexpr int64_t mostInFloats = int64_t{1} << 23;
};

} // namespace npu::frontend
