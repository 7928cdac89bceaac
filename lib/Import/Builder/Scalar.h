// The source's types of elements, and what is known of an integer's values.
#pragma once

#include "npu/Numerics/Format.h"

#include <algorithm>
#include <string>

namespace npu::frontend {

/// From `low` to `high`, both included. By default, all that i32 holds.
struct IntRange {
  int64_t low = INT32_MIN;
  int64_t high = INT32_MAX;

  bool contains(IntRange other) const {
    return low <= other.low && other.high <= high;
  }
  IntRange unitedWith(IntRange other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  int64_t magnitude() const { return std::max(-low, high); }
};

/// The source's type of an element. Floats are computed as f32 and the rest as
/// i32, where a constant too large for that is held as the nearest i32.
struct Scalar {
  enum Kind : uint8_t { Float, BrainFloat, Signed, Unsigned, Bool };
  Kind kind = Float;
  unsigned bits = 32;

  bool isFloat() const { return kind <= BrainFloat; }
  /// Whether it has whole values that i32 lacks.
  bool isWide() const {
    return !isFloat() && bits + (kind == Unsigned ? 1 : 0) > 32;
  }
  double lowest() const;
  double highest() const;
  /// Those of its whole values that i32 holds.
  IntRange range() const;
  Format format() const {
    return isFloat() ? Format::float32() : Format::int32();
  }
  std::string str() const;
  bool operator==(const Scalar &) const = default;
};
inline constexpr Scalar float32{Scalar::Float, 32},
    bfloat16{Scalar::BrainFloat, 16}, int32{Scalar::Signed, 32},
    int64{Scalar::Signed, 64}, boolean{Scalar::Bool, 1};

/// The word that holds a value, truncated and saturated for an integer.
Word toWord(double value, Scalar type);

} // namespace npu::frontend
