// Elementwise arithmetic, comparison and logic.
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

namespace npu::frontend {

template <VectorOp op>
static Expr rounding(Node &n) {
  return map(op, {roundedToType(n[0])});
}

/// Compares input `first` with the other one.
template <VectorOp op, size_t first = 0>
static Expr comparison(Node &n) {
  return map(op, {roundedToType(n[first]), roundedToType(n[1 - first])});
}

template <VectorOp op>
static Expr binary(Node &n) {
  return map(op, {n[0], n[1]});
}

template <VectorOp op>
static Expr wrapping(Node &n) {
  return wrapped(binary<op>(n));
}

template <VectorOp op>
static Expr variadic(Node &n) {
  Expr result = n[0];
  for (const Expr &next : n.inputsFrom(1))
    result = map(op, {result, next});
  return result;
}

/// The remainder with the sign of `x`. A fused multiply-add makes each step
/// exact, and each takes away 24 bits of the quotient.
static Expr floatRemainder(const Expr &x, const Expr &y) {
  Expr size = abs(x), step = abs(y), rest = size;
  for (int round = 0; round < 2; ++round)
    rest = mulAdd(floor(rest / step), -step, rest);
  rest = where(rest < 0, rest + step, rest);
  // An infinite `x` or a zero `y` gives NaN, as it should.
  Expr isInexact = (size > step * 0x1p48) & (size < infinity) & (step > 0);
  Expr isSmall = x.graph().require(
      size < step, isInexact ^ 1,
      "a quotient is past 2^48, where the device's remainder is not exact");
  return where(isSmall, x, withSignOf(x, rest));
}

static Expr mod(Node &n) {
  // No remainder passes 32 bits, so the steps of a wide one need no checks.
  Scalar type = n[0].type(), inner = type.isFloat() ? type : int32;
  Expr x = convert(roundedToType(n[0]), inner),
       y = convert(roundedToType(n[1]), inner);
  Expr rest = type.isFloat() ? floatRemainder(x, y) : x - x / y * y;
  if (!n.getFlag("fmod"))
    rest =
        where(((rest < 0) & (y > 0)) | ((rest > 0) & (y < 0)), rest + y, rest);
  int64_t divisor = y.range().magnitude();
  return rest.retyped(type).within(type.range()).within({-divisor, divisor});
}

static Expr isInf(Node &n) {
  bool negative = n.getFlag("detect_negative", true);
  bool positive = n.getFlag("detect_positive", true);
  Expr x = roundedToType(n[0]);
  if (negative && positive)
    return equal(abs(x), infinity);
  return equal(x, positive ? infinity : negative ? -infinity : std::nan(""));
}

namespace {
enum class ShiftDirection : uint8_t { Left, Right };
constexpr auto enumNames(ShiftDirection) { return std::array{"LEFT", "RIGHT"}; }
} // namespace

static Expr bitShift(Node &n) {
  Expr x = n[0], count = n[1];
  if (n.getEnum<ShiftDirection>("direction") == ShiftDirection::Right)
    return x >> count;
  return wrapped(where(count < x.type().bits, x, 0) << count);
}

static Expr bitwiseNot(Node &n) {
  Scalar type = n[0].type();
  return n[0] ^ (type.kind == Scalar::Signed ? -1 : type.highest());
}

static Expr castTo(Node &n, Scalar type) {
  // These apply only to floats of 8 bits.
  n.ignore({"saturate", "round_mode"});
  return convert(n[0], type);
}

Family arithmeticOperators() {
  using enum VectorOp;
  return {
      "Arithmetic, comparison and logic",
      {{"Abs", [](Node &n) { return wrapped(abs(n[0])); }},
       {"Add", wrapping<Add>},
       {"And", binary<And>},
       {"BitShift", bitShift},
       {"BitwiseAnd", binary<And>},
       {"BitwiseNot", bitwiseNot},
       {"BitwiseOr", binary<Or>},
       {"BitwiseXor", binary<Xor>},
       {"Cast", [](Node &n) { return castTo(n, scalarOf(n.getInt("to"))); }},
       {"CastLike", [](Node &n) { return castTo(n, n[1].type()); }},
       {"Ceil", rounding<Ceil>},
       {"Div", wrapping<Div>},
       {"Equal", comparison<Equal>},
       {"Floor", rounding<Floor>},
       {"Greater", comparison<Less, 1>},
       {"GreaterOrEqual", comparison<LessEqual, 1>},
       {"IsInf", isInf},
       {"IsNaN", [](Node &n) { return equal(n[0], n[0]) ^ 1; }},
       {"Less", comparison<Less>},
       {"LessOrEqual", comparison<LessEqual>},
       {"Max", variadic<Max>},
       {"Mean", [](Node &n) { return variadic<Add>(n) / n.inputCount(); }},
       {"Min", variadic<Min>},
       {"Mod", mod, "Floats whose quotient is past 2^48 are an error."},
       {"Mul", wrapping<Mul>},
       {"Neg", [](Node &n) { return wrapped(-n[0]); }},
       {"Not", [](Node &n) { return n[0] ^ 1; }},
       {"Or", binary<Or>},
       {"Reciprocal", [](Node &n) { return 1 / n[0]; }},
       {"Round", rounding<Round>},
       {"Sign",
        [](Node &n) { return where(n[0] > 0, 1, where(n[0] < 0, -1, n[0])); }},
       {"Sub", wrapping<Sub>},
       {"Sum", variadic<Add>},
       {"Where", [](Node &n) { return where(n[0], n[1], n[2]); }},
       {"Xor", binary<Xor>}}};
}

} // namespace npu::frontend
