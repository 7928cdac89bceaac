// Conversions between the source's types, with only f32 and i32 to hold them.
#include "Builder/Builder.h"
#include "Builder/Integers.h"

#include "llvm/ADT/APFloat.h"

namespace npu::frontend {

Expr wrapped(const Expr &x) {
  Scalar type = x.type();
  if (type.isFloat() || type.bits >= 32 || type.range().contains(x.range()))
    return x;
  double mask = type.highest() - type.lowest();
  if (type.kind == Scalar::Signed)
    return ((x - type.lowest()) & mask) + type.lowest();
  return x & mask;
}

/// Rounds to so many significant bits, ties to even, by Veltkamp's splitting.
static Expr keepBits(const Expr &x, int bits) {
  // Large values are scaled down meanwhile, so that the product stays finite.
  Expr scale = where(abs(x) < 0x1p64, 1, 0x1p-32);
  Expr scaled = x * scale;
  Expr spread = scaled * (std::exp2(24 - bits) + 1);
  return (spread - (spread - scaled)) / scale;
}

Expr roundedToType(const Expr &x) {
  if (!x.hasPendingRounding())
    return x;
  using llvm::APFloat;
  const llvm::fltSemantics &format =
      x.type() == bfloat16 ? APFloat::BFloat() : APFloat::IEEEhalf();
  auto bits = static_cast<int>(APFloat::semanticsPrecision(format));
  double leastNormal = std::exp2(APFloat::semanticsMinExponent(format));
  double leastStep = std::ldexp(leastNormal, 1 - bits);
  double overflow =
      std::ldexp(2 - std::exp2(-bits), APFloat::semanticsMaxExponent(format));
  Expr size = abs(x);
  Expr finite = where(size < leastNormal, round(x / leastStep) * leastStep,
                      keepBits(x, bits));
  return where(size < overflow, finite, x * infinity).retyped(x.type());
}

/// A float's whole part, as a signed integer that is wide if `type` is.
static Expr truncated(const Expr &x, Scalar type) {
  Expr whole = reformat(x, type.isWide() ? int64 : int32);
  // A constant that does not fit saturates, as a stored one does.
  if (!type.isWide() || x.isConstant())
    return whole;
  return requireFit(whole, (x >= -0x1p31) & (x < 0x1p31));
}

Expr convert(const Expr &x, Scalar type) {
  Scalar from = x.type();
  if (from == type)
    return x;
  Expr source = roundedToType(x);
  if (type == boolean)
    return equal(source, 0) ^ 1;
  if (x.isSaturated() && !type.isWide())
    refuse("cannot convert an {0} constant that does not fit 32 bits",
           from.str());
  if (type.isFloat()) {
    Expr real = from.isFloat() ? source.retyped(type) : reformat(source, type);
    return type.bits == 16 ? real.withPendingRounding() : real;
  }
  Expr whole =
      from.isFloat() ? truncated(source, type) : source.within(from.range());
  if (type.isWide() && type.kind == Scalar::Unsigned)
    whole = requireWithin(whole, type.range(), "values cast to " + type.str());
  return wrapped(whole.retyped(type));
}

} // namespace npu::frontend
