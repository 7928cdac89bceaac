// Elementwise arithmetic, comparison and logic.
#include "Onnx/Node.h"
#include "Onnx/Tensors.h"

#include <numbers>

namespace npu::frontend {

template <VectorOp op>
static Expr unary(Node &n) {
  return map(op, {n[0]});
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

static Expr withSignOf(const Expr &x, const Expr &magnitude) {
  return where(x < 0, -magnitude, magnitude);
}

/// Abramowitz and Stegun's formula 4.4.49, which is good to 2e-8 from 0 to 1.
static Expr atan(const Expr &x) {
  Expr size = abs(x), reduced = min(size, 1 / size);
  Expr square = reduced * reduced, series = square * 0.0028662257;
  for (double term : {-0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393,
                      -0.1420889944, 0.1999355085, -0.3333314528})
    series = (series + term) * square;
  Expr angle = (series + 1) * reduced;
  return withSignOf(x, where(size > 1, std::numbers::pi / 2 - angle, angle));
}

static Expr asinh(Node &n) {
  Expr size = abs(n[0]), square = size * size;
  Expr moderate = log1p(size + square / (sqrt(square + 1) + 1));
  return withSignOf(n[0],
                    where(size > 1e9, log(size) + std::numbers::ln2, moderate));
}

/// The remainder with the sign of `x`. A fused multiply-add makes each step
/// exact, and each takes away 24 bits of the quotient.
static Expr floatRemainder(const Expr &x, const Expr &y) {
  Expr rest = abs(x), step = abs(y);
  for (int round = 0; round < 2; ++round)
    rest = map(VectorOp::MulAdd, {floor(rest / step), -step, rest});
  rest = where(rest < 0, rest + step, rest);
  return where(abs(x) < step, x, withSignOf(x, rest));
}

static Expr mod(Node &n) {
  Expr x = n[0], y = n[1];
  Expr rest = x.type().isFloat() ? floatRemainder(x, y) : x - x / y * y;
  if (n.getFlag("fmod"))
    return rest;
  return where(((rest < 0) & (y > 0)) | ((rest > 0) & (y < 0)), rest + y, rest);
}

static Expr isInf(Node &n) {
  bool negative = n.getFlag("detect_negative", true);
  bool positive = n.getFlag("detect_positive", true);
  if (negative && positive)
    return equal(abs(n[0]), infinity);
  return equal(n[0], positive ? infinity : negative ? -infinity : std::nan(""));
}

namespace {
enum class Direction : uint8_t { Left, Right };
constexpr auto enumNames(Direction) { return std::array{"LEFT", "RIGHT"}; }
} // namespace

static Expr bitShift(Node &n) {
  Expr x = n[0];
  unsigned bits = x.type().bits;
  if (n.getEnum<Direction>("direction") == Direction::Right)
    return map(VectorOp::ShiftRight, {x, min(n[1], 31)});
  if (x.type().isWide())
    refuse("the device cannot shift {0} to the left", x.type().str());
  return where(n[1] < bits, wrapped(map(VectorOp::ShiftLeft, {x, n[1]})), 0);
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
  constexpr StringRef casts = "Casts between floats keep float32's precision.";
  return {
      "Elementwise arithmetic",
      {{"Abs", [](Node &n) { return wrapped(abs(n[0])); }},
       {"Acos",
        [](Node &n) { return atan(sqrt((1 - n[0]) / (1 + n[0]))) * 2; }},
       {"Acosh",
        [](Node &n) { return log(n[0] + sqrt(n[0] - 1) * sqrt(n[0] + 1)); }},
       {"Add", wrapping<Add>},
       {"And", binary<And>},
       {"Asin",
        [](Node &n) { return atan(n[0] / sqrt((1 - n[0]) * (1 + n[0]))); }},
       {"Asinh", asinh},
       {"Atan", [](Node &n) { return atan(n[0]); }},
       {"Atanh", [](Node &n) { return (log1p(n[0]) - log1p(-n[0])) * 0.5; }},
       {"BitShift", bitShift, "To the left, up to `int32`."},
       {"BitwiseAnd", binary<And>},
       {"BitwiseNot", bitwiseNot},
       {"BitwiseOr", binary<Or>},
       {"BitwiseXor", binary<Xor>},
       {"Cast", [](Node &n) { return castTo(n, scalarOf(n.getInt("to"))); },
        casts},
       {"CastLike", [](Node &n) { return castTo(n, n[1].type()); }, casts},
       {"Ceil", unary<Ceil>},
       {"Cos", unary<Cos>},
       {"Cosh", [](Node &n) { return exp(n[0]) * 0.5 + exp(-n[0]) * 0.5; }},
       {"Div", wrapping<Div>},
       {"Equal", binary<Equal>},
       {"Erf", unary<Erf>},
       {"Exp", unary<Exp>},
       {"Expm1", [](Node &n) { return expm1(n[0]); }},
       {"Floor", unary<Floor>},
       {"Greater", [](Node &n) { return n[0] > n[1]; }},
       {"GreaterOrEqual", [](Node &n) { return n[0] >= n[1]; }},
       {"IsInf", isInf},
       {"IsNaN", [](Node &n) { return equal(n[0], n[0]) ^ 1; }},
       {"Less", binary<Less>},
       {"LessOrEqual", binary<LessEqual>},
       {"Log", unary<Log>},
       {"Log1p", [](Node &n) { return log1p(n[0]); }},
       {"Max", variadic<Max>},
       {"Mean", [](Node &n) { return variadic<Add>(n) / n.inputCount(); }},
       {"Min", variadic<Min>},
       {"Mod", mod, "Exact for floats whose quotient is below 2^48."},
       {"Mul", wrapping<Mul>},
       {"Neg", [](Node &n) { return wrapped(-n[0]); }},
       {"Not", [](Node &n) { return n[0] ^ 1; }},
       {"Or", binary<Or>},
       {"Pow", [](Node &n) { return pow(n[0], n[1]); },
        "An integer's exponent is one whole constant."},
       {"Reciprocal", [](Node &n) { return 1 / n[0]; }},
       {"Round", unary<Round>},
       {"Sign",
        [](Node &n) { return where(n[0] > 0, 1, where(n[0] < 0, -1, n[0])); }},
       {"Sin", unary<Sin>},
       {"Sinh", [](Node &n) { return (expm1(n[0]) - expm1(-n[0])) * 0.5; }},
       {"Sqrt", unary<Sqrt>},
       {"Sub", wrapping<Sub>},
       {"Sum", variadic<Add>},
       {"Tan", [](Node &n) { return sin(n[0]) / cos(n[0]); }},
       {"Where", [](Node &n) { return where(n[0], n[1], n[2]); }},
       {"Xor", binary<Xor>}}};
}

} // namespace npu::frontend
