// Ranges of integer results, and run-time checks where the range does not rule
// out an error.
#include "Builder/Integers.h"

#include "Builder/Builder.h"

namespace npu::frontend {

using enum VectorOp;

Expr requireWithin(const Expr &x, IntRange allowed, StringRef what) {
  if (x.type().isFloat())
    refuse("expected integers as {0}, got {1}", what, x.type().str());
  IntRange range = x.range();
  if (x.count() == 0 || allowed.contains(range))
    return x;
  std::string rule = llvm::formatv("{0} must lie from {1} to {2}", what,
                                   allowed.low, allowed.high);
  if (x.isSaturated())
    refuse("{0}, and one does not fit 32 bits", rule);
  if (x.isConstant())
    refuse("{0}, and one is {1}", rule,
           range.low < allowed.low ? range.low : range.high);
  Expr plain = x.retyped(int32);
  Expr isInside = (plain >= allowed.low) & (plain <= allowed.high);
  return x.graph().require(x, isInside, rule).within(allowed);
}

/// A constant beyond i32 is held as the nearest i32. This accepts that value
/// for the operations in which it gives the same result.
static void useSaturatedAsInt32(VectorOp op, Expr &constant, Expr &other) {
  if (!constant.isSaturated() || other.isSaturated())
    return;
  bool isTooLow = constant.range().low == INT32_MIN;
  bool isTooHigh = constant.range().high == INT32_MAX;
  if (isComparison(op))
    other = requireWithin(
        other,
        {INT32_MIN + (isTooLow ? 1 : 0), INT32_MAX - (isTooHigh ? 1 : 0)},
        "values compared with a constant past 32 bits");
  if (isComparison(op) || (op == Min && !isTooLow) || (op == Max && !isTooHigh))
    constant = constant.retyped(int32);
}

void checkOperands(VectorOp op, llvm::MutableArrayRef<Expr> operands,
                   Scalar type) {
  if (operands.size() == 2) {
    useSaturatedAsInt32(op, operands[0], operands[1]);
    useSaturatedAsInt32(op, operands[1], operands[0]);
  }
  auto saturated = llvm::count_if(operands, std::mem_fn(&Expr::isSaturated));
  bool onlyOrders = op == Select || op == Min || op == Max;
  if (saturated > 0 && !onlyOrders)
    refuse("cannot compute with an {0} constant that does not fit 32 bits",
           type.str());
  if (op != Div || operands[0].count() == 0)
    return;
  Expr &divisor = operands[1];
  if (divisor.range().contains({0, 0}))
    divisor = divisor.graph().require(divisor, convert(divisor, boolean),
                                      "an integer is divided by zero");
}

/// The range of a function that is monotonic in each of its operands.
static IntRange atCorners(IntRange a, IntRange b, auto function) {
  auto [low, high] =
      std::minmax({function(a.low, b.low), function(a.low, b.high),
                   function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

static IntRange quotientRange(IntRange a, IntRange b) {
  if (b.low < 0)
    return {-a.magnitude(), a.magnitude()};
  return atCorners(
      a, b, [](int64_t x, int64_t y) { return x / std::max<int64_t>(y, 1); });
}

static IntRange bitwiseRange(VectorOp op, IntRange a, IntRange b) {
  if (op == And && (a.low >= 0 || b.low >= 0))
    return {0, a.low < 0   ? b.high
               : b.low < 0 ? a.high
                           : std::min(a.high, b.high)};
  if (a.low < 0 || b.low < 0)
    return {};
  return {0, static_cast<int64_t>(llvm::NextPowerOf2(a.high | b.high)) - 1};
}

/// The range that the result would have if nothing wrapped. Nothing is known
/// of the operations that no source applies to integers.
static IntRange exactRange(VectorOp op, ArrayRef<Expr> operands) {
  IntRange a = operands.front().range(), b = operands.back().range();
  switch (op) {
  case Abs:
    return {0, a.magnitude()};
  case Add:
    return atCorners(a, b, std::plus());
  case Sub:
    return atCorners(a, b, std::minus());
  case Mul:
    return atCorners(a, b, std::multiplies());
  case Div:
    return quotientRange(a, b);
  case Min:
    return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Max:
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Select:
    return operands[1].range().unitedWith(b);
  case And:
  case Or:
  case Xor:
    return bitwiseRange(op, a, b);
  case ShiftLeft:
    return atCorners(
        a, b.low < 0 ? IntRange{0, 32} : b,
        [](int64_t x, int64_t n) { return x << std::min<int64_t>(n, 32); });
  case ShiftRight:
    return a.unitedWith({0, 0});
  default:
    return {};
  }
}

Expr requireFit(const Expr &x, const Expr &fits) {
  Scalar type = x.type();
  Expr condition =
      type.kind == Scalar::Unsigned ? fits & (x.retyped(int32) >= 0) : fits;
  return x.graph()
      .require(x, condition,
               "a result of type " + type.str() +
                   " does not fit the device's signed 32 bits")
      .within(type.range());
}

/// Wrapping moves a result by a multiple of 2^32, which dwarfs the error of the
/// same arithmetic in floats.
static Expr isNear(const Expr &result, const Expr &estimate) {
  return abs(estimate - reformat(result, float32)) < 0x1p31;
}

/// A result with its range, checked by `fits` if it is wide and may not fit.
static Expr checked(const Expr &result, IntRange exact,
                    llvm::function_ref<Expr()> fits) {
  Scalar type = result.type();
  if (type.isWide() && !type.range().contains(exact))
    return requireFit(result, fits()).within(exact);
  return IntRange().contains(exact) ? result.within(exact) : result;
}

Expr checkedResult(VectorOp op, ArrayRef<Expr> operands, const Expr &result) {
  IntRange exact = exactRange(op, operands);
  if (op == ShiftLeft)
    return checked(result, exact, [&] {
      return equal(result.retyped(int32) >> operands[1], operands[0]);
    });
  if (!llvm::is_contained({Abs, Add, Sub, Mul, Div}, op))
    return result.within(exact);
  return checked(result, exact, [&] {
    SmallVector<ExprOrNumber> floats;
    for (const Expr &operand : operands)
      floats.push_back(reformat(operand, float32));
    return isNear(result, map(op, floats));
  });
}

Expr checkedSum(const Expr &x, ArrayRef<int64_t> axes, const Expr &result) {
  if (x.isSaturated())
    refuse("cannot sum an {0} constant that does not fit 32 bits",
           x.type().str());
  int64_t length = x.count() / std::max<int64_t>(result.count(), 1);
  return checked(
      result, {x.range().low * length, x.range().high * length},
      [&] { return isNear(result, sum(reformat(x, float32), axes)); });
}

} // namespace npu::frontend
