// TOSA's 64-bit scaling on a 32-bit device. It is done in floats where they are
// exact, by one product where the factor is whole, and else on pairs of words.
#include "Tosa/Scaling.h"

#include "Tosa/Values.h"

namespace npu::frontend {

namespace {
/// An integer of 64 bits, as two of int32. The low word's bits are unsigned.
struct WordPair {
  Expr high, low;
};
} // namespace

/// Long multiplication in digits of 16 bits, none of whose sums overflows.
static WordPair product(const Expr &a, const Expr &b) {
  constexpr double digit = 0xffff;
  Expr aHigh = a >> 16, aLow = a & digit, bHigh = b >> 16, bLow = b & digit;
  Expr first = mulAdd(aHigh, bLow, ((aLow * bLow) >> 16) & digit);
  Expr second = mulAdd(aLow, bHigh, first & digit);
  return {mulAdd(aHigh, bHigh, first >> 16) + (second >> 16), a * b};
}

static WordPair add(const WordPair &a, const WordPair &b) {
  Expr low = a.low + b.low;
  // Flipping the sign bits makes the comparison unsigned.
  Expr carry = (low ^ INT32_MIN) < (b.low ^ INT32_MIN);
  return {a.high + b.high + carry, low};
}

/// The low word of `x >> count`. A device's shift by a count outside 0 to 31
/// shifts every bit out, here and in `roundingTerm`.
static Expr shiftDown(const WordPair &x, const Expr &count) {
  Expr fromLow = (x.low >> count) & ((-1 << (32 - count)) ^ -1);
  return where(count < 32, (x.high << (32 - count)) | fromLow,
               x.high >> (count - 32));
}

/// What is added to the product before the shift.
static WordPair roundingTerm(const Scaling &scaling, const Expr &x,
                             const Expr &shift) {
  WordPair half{1 << (shift - 33), 1 << (shift - 1)};
  if (!scaling.roundsTwice || shift.range().high <= 31)
    return half;
  Expr more = (shift > 31).retyped(int32) << 30, less = -more;
  WordPair up = add(half, {more >> 31, more}),
           down = add(half, {less >> 31, less});
  Expr isNegative = x < 0;
  return {where(isNegative, down.high, up.high),
          where(isNegative, down.low, up.low)};
}

/// The constant `multiplier / 2^shift`, with some function applied in doubles.
static Expr tabulateFactors(const Scaling &scaling, Scalar type,
                            llvm::function_ref<double(double)> function) {
  Shape shape =
      broadcastShapes(scaling.multiplier.shape(), scaling.shift.shape());
  std::vector<double> multipliers =
      broadcast(scaling.multiplier, shape).values();
  std::vector<double> shifts = broadcast(scaling.shift, shape).values();
  return scaling.shift.graph().tabulate(shape, type, [&](int64_t index) {
    return function(multipliers[index] * std::exp2(-shifts[index]));
  });
}

/// The result is `below` or one more, as the exact product lies under the point
/// where rounding turns or not. The factor has 31 bits, so it comes in two
/// parts. Near that point the first fused multiply-add cancels to a difference
/// that a float holds exactly, and so the second has the right sign.
static Expr scaleInFloats(const Scaling &scaling, const Expr &x) {
  Expr leading = tabulateFactors(scaling, float32, std::identity());
  Expr trailing = tabulateFactors(scaling, float32, [](double factor) {
    return factor - static_cast<float>(factor);
  });
  Expr below = floor(x * leading), turn = x.graph().full({}, -0.5);
  if (scaling.roundsTwice && scaling.shift.range().high > 31) {
    Expr shift = scaling.shift.retyped(int32);
    Expr nudge = where(shift > 31, pow(x.graph().full({}, 2), 30 - shift), 0);
    turn = where(x < 0, turn - nudge, turn + nudge);
  }
  Expr excess = mulAdd(x, trailing, mulAdd(x, leading, turn - below));
  return below + convert(excess >= 0, float32);
}

Expr Scaling::apply(const Expr &x, Scalar meantFor) const {
  if (multiplier.isConstant() && shift.isConstant()) {
    if (x.type().isFloat() && meantFor.bits <= 16)
      return scaleInFloats(*this, round(x));
    // This is how converters widen the operands of a sum or a product.
    Expr hasFraction = tabulateFactors(*this, boolean, [](double factor) {
      return factor == std::floor(factor) ? 0 : 1;
    });
    if (hasFraction.range().high == 0)
      return inType(x, int32) * tabulateFactors(*this, int32, std::identity());
  }
  Expr whole = inType(x, int32), count = shift.retyped(int32);
  return shiftDown(add(product(whole, multiplier.retyped(int32)),
                       roundingTerm(*this, whole, count)),
                   count);
}

} // namespace npu::frontend
