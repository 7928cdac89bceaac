// Elementwise operators and reductions.
#include "Tosa/Operator.h"
#include "Tosa/Scaling.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;

namespace npu::frontend {

using T = const TosaOperator &;

template <VectorOp op>
static Expr unary(T t) {
  return map(op, {t[0]});
}

template <VectorOp op>
static Expr binary(T t) {
  return map(op, {t[0], t[1]});
}

static Expr clampTo(T t) {
  auto bound = [&](StringRef name) {
    if (auto real = dyn_cast<FloatAttr>(t.get<Attribute>(name)))
      return real.getValueAsDouble();
    return t.get<IntegerAttr>(name).getValue().roundToDouble(
        t.resultType().kind == Scalar::Signed);
  };
  return clamp(t.operands[0], bound("min_val"), bound("max_val"));
}

static Expr multiply(T t) {
  if (t.ints(2, 1)[0] == 0)
    return t[0] * t[1];
  Expr shift = requireWithin(t[2], {0, 63}, "shifts").reshape({});
  return Scaling{t[1], shift}.apply(t[0], int32);
}

static Expr negate(T t) {
  if (t.resultType().bits >= 32)
    return -t[0];
  return saturate(t.real(2).reshape({}) - t.centred(0, 1), t.resultType());
}

static Expr arithmeticShift(T t) {
  Expr x = t[0], bits = t[1], y = x >> bits;
  if (!t.getFlag("round"))
    return y;
  return y + where(bits > 0, (x >> (bits - 1)) & 1, 0);
}

static Expr logicalShift(T t) {
  Expr x = t[0], bits = t[1];
  double highest = Scalar{Scalar::Signed, x.type().bits}.highest();
  return where(bits > 0, ((x >> 1) & highest) >> (bits - 1), x);
}

static Expr leadingZeros(T t) {
  Expr x = t[0], count = where(x < 1, 1, t.graph.full({}, 0, x.type()));
  for (int bit = 1; bit < 31; ++bit)
    count = count + (x < std::exp2(bit)).retyped(x.type());
  return where(x < 0, 0, count + 1);
}

/// A table of bytes has an entry for each. One of 16 bits is interpolated.
static Expr lookUp(T t) {
  Expr x = t[0], table = t[1].retyped(int32);
  int64_t entries = x.type().bits == 8 ? 256 : 513;
  if (table.count() != entries)
    refuse("expected a table of {0} entries, got {1}", entries, table.count());
  if (x.type().bits == 8)
    return take(table, 0, x + 128);
  Expr index = (x + 32768) >> 7, base = take(table, 0, index);
  return base * 128 + (take(table, 0, index + 1) - base) * (x & 127);
}

/// An operand of `rescale`, whose flags say whether its bits are unsigned.
static Expr flagged(T t, size_t operand, StringRef isUnsigned) {
  if (!t.getFlag(isUnsigned))
    return t.operands[operand];
  Expr x = t[operand];
  return convert(x, {Scalar::Unsigned, x.type().bits});
}

static Expr rescale(T t) {
  Scalar from = scalarOf(t.op->getOperand(0).getType()), to = t.resultType();
  if (t.getFlag("output_unsigned"))
    to.kind = Scalar::Unsigned;
  if (from.isWide())
    refuse("the device cannot rescale {0}", from.str());
  Expr x = flagged(t, 0, "input_unsigned");
  Scalar held = from.bits < 32 || x.type().isFloat() ? float32 : int32;
  x = convert(x, held);
  // Only narrow types have a zero point.
  if (from.bits < 32)
    x = x - convert(flagged(t, 3, "input_unsigned"), held).reshape({});
  Scaling scaling{along(t[1], x, -1),
                  along(requireWithin(t[2], {0, 63}, "shifts"), x, -1),
                  cast<tosa::RescaleOp>(t.op).getRoundingMode() ==
                      tosa::RoundingMode::DOUBLE_ROUND};
  Expr y = scaling.apply(x, to);
  if (to.bits < 32)
    y = saturate(
        y + convert(flagged(t, 4, "output_unsigned"), y.type()).reshape({}),
        to);
  return to == t.resultType() ? y : convert(inType(y, to), t.resultType());
}

/// Floats round to the nearest integer, and saturate.
static Expr castTo(T t) {
  Expr x = settled(t[0]);
  Scalar type = t.resultType();
  if (!x.type().isFloat() || type.isFloat() || type == boolean)
    return convert(x, type);
  return type.bits < 32 ? saturate(round(x), type) : convert(round(x), type);
}

template <ReduceKind kind>
static Expr reduction(T t) {
  return reduce(kind, t[0], t.getInt("axis"));
}

/// A NaN counts as the largest.
static Expr argMax(T t) {
  Expr x = t[0];
  int64_t axis = t.getInt("axis");
  Expr index = argReduce(ReduceKind::Max, x, axis, /*last=*/false);
  if (x.type().isFloat()) {
    Expr isNumber = equal(x, x);
    index = where(reduce(ReduceKind::Min, isNumber, axis), index,
                  argReduce(ReduceKind::Min, isNumber, axis, /*last=*/false));
  }
  return squeeze(index, axis);
}

TosaFamily tosaArithmetic() {
  using enum VectorOp;
  return {
      {"abs", unary<Abs>},
      {"add", binary<Add>},
      {"argmax", argMax},
      {"arithmetic_right_shift", arithmeticShift},
      {"bitwise_and", binary<And>},
      {"bitwise_not", [](T t) { return t[0] ^ -1; }},
      {"bitwise_or", binary<Or>},
      {"bitwise_xor", binary<Xor>},
      {"cast", castTo},
      {"ceil", [](T t) { return ceil(settled(t[0])); }},
      {"clamp", clampTo},
      {"clz", leadingZeros},
      {"cos", unary<Cos>},
      {"equal", [](T t) { return equal(settled(t[0]), settled(t[1])); }},
      {"erf", unary<Erf>},
      {"exp", unary<Exp>},
      {"floor", [](T t) { return floor(settled(t[0])); }},
      {"greater", [](T t) { return settled(t[0]) > settled(t[1]); }},
      {"greater_equal", [](T t) { return settled(t[0]) >= settled(t[1]); }},
      {"intdiv", binary<Div>},
      {"log", unary<Log>},
      {"logical_and", binary<And>},
      {"logical_left_shift", [](T t) { return wrapped(t[0] << t[1]); }},
      {"logical_not", [](T t) { return t[0] ^ 1; }},
      {"logical_or", binary<Or>},
      {"logical_right_shift", logicalShift},
      {"logical_xor", binary<Xor>},
      {"maximum", binary<Max>},
      {"minimum", binary<Min>},
      {"mul", multiply},
      {"negate", negate},
      {"pow", [](T t) { return pow(t[0], t[1]); }},
      {"reciprocal", [](T t) { return 1 / t[0]; }},
      {"reduce_all", reduction<ReduceKind::Min>},
      {"reduce_any", reduction<ReduceKind::Max>},
      {"reduce_max", reduction<ReduceKind::Max>},
      {"reduce_min", reduction<ReduceKind::Min>},
      {"reduce_product", [](T t) { return product(t[0], t.getInt("axis")); }},
      {"reduce_sum", reduction<ReduceKind::Sum>},
      {"rescale", rescale},
      {"rsqrt", [](T t) { return 1 / sqrt(t[0]); }},
      {"select", [](T t) { return where(t[0], t[1], t[2]); }},
      {"sigmoid", [](T t) { return sigmoid(t[0]); }},
      {"sin", unary<Sin>},
      {"sub", binary<Sub>},
      {"table", lookUp},
      {"tanh", unary<Tanh>}};
}

} // namespace npu::frontend
