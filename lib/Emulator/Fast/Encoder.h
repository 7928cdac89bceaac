// Converts vectors to fixed point or float32, for use under withSimd.
#pragma once

#include "Fast.h"

#include <cfloat>
#include <cstring>

namespace npu::fast {

/// As FixedPoint::encode and encodeFloat do. T is the type that memory holds.
/// `IsScaled` promises values that are no NaNs, and in steps of the format.
template <typename T, bool IsScaled = false>
struct Encoder {
  const FixedPoint fixed;
  /// The squares of the steps that saturation has taken off. Two sums take
  /// turns, or each vector would wait for the one before.
  Floats lost = 0, lostBefore = 0;

  NPU_INLINE void write(const Floats &values, uint8_t *to) {
    VectorOf<T, vectorSize> elements;
    if constexpr (std::is_integral_v<T>) {
      Floats scaled = values;
      if constexpr (!IsScaled)
        scaled = values == values ? values * fixed.scale : 0;
      Floats held = scaled > fixed.least ? scaled : fixed.least;
      held = held < fixed.greatest ? held : fixed.greatest;
      Floats sum =
          __builtin_elementwise_fma(scaled - held, scaled - held, lostBefore);
      lostBefore = lost;
      lost = sum;
      elements = __builtin_convertvector(
          __builtin_bit_cast(VectorOf<Word, vectorSize>, held + 0x1.8p23F),
          VectorOf<T, vectorSize>);
    } else if constexpr (IsScaled) {
      elements = values;
    } else {
      elements = values == values ? values : __builtin_nanf("");
    }
    std::memcpy(to, &elements, sizeof(elements));
  }

  /// Fewer than a whole vector.
  NPU_INLINE void writeFirst(int64_t count, const Floats &values, uint8_t *to) {
    std::array<uint8_t, vectorSize * sizeof(T)> bytes;
    write(laneNumbers < static_cast<int32_t>(count) ? values : 0, bytes.data());
    const uint8_t *from = bytes.data();
#pragma unroll
    for (size_t part = vectorSize / 2; part > 0; part /= 2)
      if (count & part) {
        std::memcpy(to, from, part * sizeof(T));
        to += part * sizeof(T);
        from += part * sizeof(T);
      }
  }

  /// After it has written `count` values.
  NPU_INLINE void addTo(Excess &excess, int64_t count) const {
    excess.high = fixed.greatest * fixed.unit;
    excess.count += static_cast<double>(count);
    Floats both = lost + lostBefore;
    if (__builtin_reduce_or(
            __builtin_bit_cast(VectorOf<Word, vectorSize>, both)) == 0)
      return;
    // An infinity would make a NaN of a harm of 0.
    for (int n = 0; n < vectorSize; ++n)
      excess.squares +=
          double{std::min<float>(both[n], FLT_MAX)} * fixed.unit * fixed.unit;
  }
};

} // namespace npu::fast
