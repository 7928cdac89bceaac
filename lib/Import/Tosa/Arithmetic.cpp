// Elementwise operators and reductions.
#include "Tosa/Patterns.h"
#include "Tosa/Scaling.h"

using namespace mlir;

namespace npu::frontend {

/// The formula of an operator that is one operation of the vector unit.
template <VectorOp kind>
constexpr auto direct = [](const auto &...x) { return map(kind, {x...}); };

static Expr clampTo(tosa::ClampOp op, const TosaValues &values) {
  auto bound = [&](Attribute limit) {
    if (auto real = dyn_cast<FloatAttr>(limit))
      return real.getValueAsDouble();
    return cast<IntegerAttr>(limit).getValue().roundToDouble(
        scalarOf(op.getOutput()).kind == Scalar::Signed);
  };
  return clamp(values.held(op.getInput()), bound(op.getMinVal()),
               bound(op.getMaxVal()));
}

static Expr multiply(tosa::MulOp op, const TosaValues &values) {
  if (values.ints(op.getShiftMutable(), 1)[0] == 0)
    return values[op.getInput1()] * values[op.getInput2()];
  Expr shift =
      requireWithin(values[op.getShift()], {0, 63}, "shifts").reshape({});
  return Scaling{values[op.getInput2()], shift}.apply(values[op.getInput1()],
                                                      int32);
}

static Expr negate(tosa::NegateOp op, const TosaValues &values) {
  if (scalarOf(op.getOutput()).bits >= 32)
    return -values[op.getInput1()];
  return saturate(values.real(op.getOutputZp()).reshape({}) -
                      values.centred(op.getInput1(), op.getInput1Zp()),
                  scalarOf(op.getOutput()));
}

static Expr arithmeticShift(tosa::ArithmeticRightShiftOp op,
                            const TosaValues &values) {
  Expr x = values[op.getInput1()], bits = values[op.getInput2()], y = x >> bits;
  if (!op.getRound())
    return y;
  return y + where(bits > 0, (x >> (bits - 1)) & 1, 0);
}

static Expr logicalShift(tosa::LogicalRightShiftOp op,
                         const TosaValues &values) {
  Expr x = values[op.getInput1()], bits = values[op.getInput2()];
  double highest = Scalar{Scalar::Signed, x.type().bits}.highest();
  return where(bits > 0, ((x >> 1) & highest) >> (bits - 1), x);
}

static Expr leadingZeros(tosa::ClzOp op, const TosaValues &values) {
  Expr x = values[op.getInput1()],
       count = where(x < 1, 1, values.graph.full({}, 0, x.type()));
  for (int bit = 1; bit < 31; ++bit)
    count = count + (x < std::exp2(bit)).retyped(x.type());
  return where(x < 0, 0, count + 1);
}

/// A table of bytes has an entry for each. One of 16 bits is interpolated.
static Expr lookUp(tosa::TableOp op, const TosaValues &values) {
  Expr x = values[op.getInput1()], table = values[op.getTable()].retyped(int32);
  int64_t entries = x.type().bits == 8 ? 256 : 513;
  if (table.count() != entries)
    refuse("expected a table of {0} entries, got {1}", entries, table.count());
  if (x.type().bits == 8)
    return take(table, 0, x + 128);
  Expr index = (x + 32768) >> 7, base = take(table, 0, index);
  return base * 128 + (take(table, 0, index + 1) - base) * (x & 127);
}

/// An operand of `rescale`, whose flags say whether its bits are unsigned.
static Expr withSign(const TosaValues &values, Value operand, bool isUnsigned) {
  if (!isUnsigned)
    return values.held(operand);
  Expr x = values[operand];
  return convert(x, {Scalar::Unsigned, x.type().bits});
}

static Expr rescale(tosa::RescaleOp op, const TosaValues &values) {
  Scalar from = scalarOf(op.getInput()), to = scalarOf(op.getOutput());
  if (op.getOutputUnsigned())
    to.kind = Scalar::Unsigned;
  if (from.isWide())
    refuse("the device cannot rescale {0}", from.str());
  Expr x = withSign(values, op.getInput(), op.getInputUnsigned());
  Scalar held = from.bits < 32 || x.type().isFloat() ? float32 : int32;
  x = convert(x, held);
  // Only narrow types have a zero point.
  if (from.bits < 32)
    x = x -
        convert(withSign(values, op.getInputZp(), op.getInputUnsigned()), held)
            .reshape({});
  Scaling scaling{
      along(values[op.getMultiplier()], x, -1),
      along(requireWithin(values[op.getShift()], {0, 63}, "shifts"), x, -1),
      op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND};
  Expr y = scaling.apply(x, to);
  if (to.bits < 32)
    y = saturate(
        y + convert(withSign(values, op.getOutputZp(), op.getOutputUnsigned()),
                    y.type())
                .reshape({}),
        to);
  return to == scalarOf(op.getOutput())
             ? y
             : convert(inType(y, to), scalarOf(op.getOutput()));
}

/// Floats round to the nearest integer, and saturate.
static Expr castTo(tosa::CastOp op, const TosaValues &values) {
  Expr x = roundedToType(values[op.getInput()]);
  Scalar type = scalarOf(op.getOutput());
  if (!x.type().isFloat() || type.isFloat() || type == boolean)
    return convert(x, type);
  return type.bits < 32 ? saturate(round(x), type) : convert(round(x), type);
}

template <ReduceKind kind>
constexpr auto reduction = [](auto op, const TosaValues &values) {
  return reduce(kind, values[op.getInput()], op.getAxisAttr().getInt());
};

/// A NaN counts as the largest.
static Expr argMax(tosa::ArgMaxOp op, const TosaValues &values) {
  Expr x = values[op.getInput()];
  int64_t axis = op.getAxisAttr().getInt();
  Expr index = argReduce(ReduceKind::Max, x, axis, /*last=*/false);
  if (x.type().isFloat()) {
    Expr isNumber = equal(x, x);
    index = where(reduce(ReduceKind::Min, isNumber, axis), index,
                  argReduce(ReduceKind::Min, isNumber, axis, /*last=*/false));
  }
  return squeeze(index, axis);
}

void populateTosaArithmetic(TosaConversion &conversion) {
  using enum VectorOp;
  conversion.addElementwise<tosa::AbsOp>(direct<Abs>);
  conversion.addElementwise<tosa::AddOp>(direct<Add>);
  conversion.addElementwise<tosa::BitwiseAndOp, tosa::LogicalAndOp>(
      direct<And>);
  conversion.addElementwise<tosa::BitwiseOrOp, tosa::LogicalOrOp>(direct<Or>);
  conversion.addElementwise<tosa::BitwiseXorOp, tosa::LogicalXorOp>(
      direct<Xor>);
  conversion.addElementwise<tosa::CosOp>(direct<Cos>);
  conversion.addElementwise<tosa::ErfOp>(direct<Erf>);
  conversion.addElementwise<tosa::ExpOp>(direct<Exp>);
  conversion.addElementwise<tosa::IntDivOp>(direct<Div>);
  conversion.addElementwise<tosa::LogOp>(direct<Log>);
  conversion.addElementwise<tosa::MaximumOp>(direct<Max>);
  conversion.addElementwise<tosa::MinimumOp>(direct<Min>);
  conversion.addElementwise<tosa::SinOp>(direct<Sin>);
  conversion.addElementwise<tosa::SubOp>(direct<Sub>);
  conversion.addElementwise<tosa::TanhOp>(direct<Tanh>);

  conversion.add<tosa::ArgMaxOp>(argMax);
  conversion.add<tosa::ArithmeticRightShiftOp>(arithmeticShift);
  conversion.add<tosa::CastOp>(castTo);
  conversion.add<tosa::ClampOp>(clampTo);
  conversion.add<tosa::ClzOp>(leadingZeros);
  conversion.add<tosa::LogicalRightShiftOp>(logicalShift);
  conversion.add<tosa::MulOp>(multiply);
  conversion.add<tosa::NegateOp>(negate);
  conversion.add<tosa::ReduceAllOp, tosa::ReduceMinOp>(
      reduction<ReduceKind::Min>);
  conversion.add<tosa::ReduceAnyOp, tosa::ReduceMaxOp>(
      reduction<ReduceKind::Max>);
  conversion.add<tosa::ReduceSumOp>(reduction<ReduceKind::Sum>);
  conversion.add<tosa::RescaleOp>(rescale);
  conversion.add<tosa::TableOp>(lookUp);

  conversion.addElementwise<tosa::BitwiseNotOp>(
      [](const Expr &x) { return x ^ -1; });
  conversion.addElementwise<tosa::CeilOp>(
      [](const Expr &x) { return ceil(roundedToType(x)); });
  conversion.addElementwise<tosa::EqualOp>([](const Expr &x, const Expr &y) {
    return equal(roundedToType(x), roundedToType(y));
  });
  conversion.addElementwise<tosa::FloorOp>(
      [](const Expr &x) { return floor(roundedToType(x)); });
  conversion.addElementwise<tosa::GreaterOp>([](const Expr &x, const Expr &y) {
    return roundedToType(x) > roundedToType(y);
  });
  conversion.addElementwise<tosa::GreaterEqualOp>(
      [](const Expr &x, const Expr &y) {
        return roundedToType(x) >= roundedToType(y);
      });
  conversion.addElementwise<tosa::LogicalLeftShiftOp>(
      [](const Expr &x, const Expr &y) { return wrapped(x << y); });
  conversion.addElementwise<tosa::LogicalNotOp>(
      [](const Expr &x) { return x ^ 1; });
  conversion.addElementwise<tosa::PowOp>(
      [](const Expr &x, const Expr &y) { return pow(x, y); });
  conversion.addElementwise<tosa::ReciprocalOp>(
      [](const Expr &x) { return 1 / x; });
  conversion.addElementwise<tosa::RsqrtOp>(
      [](const Expr &x) { return 1 / sqrt(x); });
  conversion.addElementwise<tosa::SigmoidOp>(sigmoid);
  conversion.add<tosa::SelectOp>([](auto op, const TosaValues &values) {
    return where(values[op.getPred()], values[op.getOnTrue()],
                 values[op.getOnFalse()]);
  });
  conversion.add<tosa::ReduceProductOp>([](auto op, const TosaValues &values) {
    return product(values[op.getInput()], op.getAxisAttr().getInt());
  });
}

} // namespace npu::frontend
