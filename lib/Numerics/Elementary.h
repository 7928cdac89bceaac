// The elementary functions of the vector unit (U6). This file is their
// definition: each step is one IEEE 754 operation, rounded to nearest even.
// They have no branches, so that loops over them vectorize.
#pragma once

#include "npu/Numerics/VectorOp.h"

#include <numbers>

namespace npu::elementary {

/// c0 + x * (c1 + x * (...)), with a fused multiply-add for each step.
template <typename T, typename... Rest>
NPU_INLINE inline T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return first;
  else
    return __builtin_elementwise_fma(polynomial(x, rest...), x, first);
}

/// ln 2 is the sum of these.
inline constexpr float ln2High = 0x1.62e430p-1F, ln2Low = -0x1.05c610p-29F;

NPU_INLINE inline float powerOfTwo(int32_t exponent) {
  return llvm::bit_cast<float>(static_cast<Word>(exponent + 127) << 23);
}

/// e^x as 2^exponent * (1 + fraction).
struct Exponential {
  int32_t exponent;
  float fraction;
};

NPU_INLINE inline Exponential exponential(float x) {
  constexpr float rounder = 0x1.8p23F;
  float rounded = __builtin_fmaf(x, std::numbers::log2e_v<float>, rounder);
  float n = rounded - rounder;
  float r = __builtin_fmaf(n, -ln2Low, __builtin_fmaf(n, -ln2High, x));
  float series = polynomial(r, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120,
                            1.0F / 720, 1.0F / 5040);
  return {static_cast<int16_t>(llvm::bit_cast<Word>(rounded)),
          __builtin_fmaf(r * r, series, r)};
}

NPU_INLINE inline float exp(float x) {
  // Below this the result rounds to zero. Not computing it spares masked
  // attention the slow path that processors have for underflow.
  bool vanishes = x < -104;
  auto [n, fraction] = exponential(vanishes ? 0 : Clamp{.high = 89}(x));
  // Two factors reach the subnormals and infinity.
  float result = (1 + fraction) * powerOfTwo(n >> 1) * powerOfTwo(n - (n >> 1));
  return vanishes ? 0 : result;
}

NPU_INLINE inline float tanh(float x) {
  auto [n, fraction] = exponential(2 * Clamp{.high = 10}(__builtin_fabsf(x)));
  float scale = powerOfTwo(n);
  float lessOne = __builtin_fmaf(scale, fraction, scale - 1);
  return __builtin_copysignf(lessOne / (lessOne + 2), x);
}

NPU_INLINE inline float log(float x) {
  using Limits = std::numeric_limits<float>;
  // x = 2^n * m, with m between the square roots of 1/2 and of 2.
  bool subnormal = x < Limits::min();
  auto bits = llvm::bit_cast<Word>(subnormal ? x * 0x1p23F : x);
  int32_t exponent = static_cast<int32_t>(bits - 0x3f3504f3) >> 23;
  auto m = llvm::bit_cast<float>(bits - (static_cast<Word>(exponent) << 23));
  auto n = static_cast<float>(subnormal ? exponent - 23 : exponent);

  // ln m = 2 atanh s, and 2s = f - sf.
  float f = m - 1;
  float s = f / (m + 1);
  float series = polynomial(s * s, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
  float lnM = __builtin_fmaf(s, __builtin_fmaf(s * s, series, -f), f);
  float result = __builtin_fmaf(n, ln2High, __builtin_fmaf(n, ln2Low, lnM));
  result = x == Limits::infinity() ? x : result;
  result = x == 0 ? -Limits::infinity() : result;
  return x >= 0 ? result : Limits::quiet_NaN();
}

NPU_INLINE inline float erf(float x) {
  float a = Clamp{.high = 4}(__builtin_fabsf(x));
  // Taylor's series below 1. The first coefficient lacks 1, added last.
  constexpr auto term = [](double divisor) {
    return static_cast<float>(2 * std::numbers::inv_sqrtpi / divisor);
  };
  float series = polynomial(a * a, 0.128379167F, term(-3), term(10), term(-42),
                            term(216), term(-1320), term(9360), term(-75600),
                            term(685440), term(-6894720), term(76204800));
  // A least-squares fit to ln erfc from 1 to 4, weighted by erfc.
  float lnErfc = polynomial(a - 1, -1.84960556F, -2.63896322F, -0.843154669F,
                            -0.0413666181F, 0.00967517495F, -0.00167405989F,
                            0.000147521772F);
  return __builtin_copysignf(
      a < 1 ? __builtin_fmaf(a, series, a) : 1 - exp(lnErfc), x);
}

/// sin(a + quarters * pi / 2) for a >= 0, in float64.
NPU_INLINE inline float turnedSine(double a, double quarters) {
  // 2 / pi in pieces whose products with a float32 are exact, so that whole
  // turns drop out of any argument without error.
  static constexpr std::array pieces = {
      0xa2f9836p-28,  0xe4e4415p-56,  0x29fc275p-84,  0x7d1f534p-112,
      0xddc0db6p-140, 0x295993cp-168, 0x439041fp-196, 0xe5163abp-224};
  double rest = 0;
#pragma unroll
  for (double piece : pieces) {
    double product = a * piece;
    rest += product - 4 * __builtin_rint(product / 4);
    quarters += __builtin_rint(rest);
    rest -= __builtin_rint(rest);
  }
  quarters -= 4 * __builtin_floor(quarters / 4);

  double r = rest * (std::numbers::pi / 2);
  double sine = r * polynomial(r * r, 1.0, -1.0 / 6, 1.0 / 120, -1.0 / 5040,
                               1.0 / 362880);
  double cosine = polynomial(r * r, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720,
                             1.0 / 40320, -1.0 / 3628800);
  double result = quarters == 0 || quarters == 2 ? sine : cosine;
  return static_cast<float>(quarters >= 2 ? -result : result);
}

NPU_INLINE inline float sin(float x) {
  return turnedSine(__builtin_fabsf(x), 0) * __builtin_copysignf(1, x);
}

NPU_INLINE inline float cos(float x) {
  return turnedSine(__builtin_fabsf(x), 1);
}

} // namespace npu::elementary
