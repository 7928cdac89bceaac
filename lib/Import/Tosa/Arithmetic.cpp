// Elementwise operators and reductions.
#include "Tosa/Patterns.h"
#include "Tosa/Scaling.h"

using namespace mlir;

namespace npu::frontend {

/// The formula of an operator that is one operation of the vector unit.
template <VectorOp kind>
constexpr auto direct = [](auto op, const TosaValues &values) {
  if constexpr (arity(kind) == 1)
    return map(kind, {values[op->getOperand(0)]});
  else
    return map(kind, {values[op.getInput1()], values[op.getInput2()]});
};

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

void populateTosaArithmetic(TosaPatterns patterns) {
  using enum VectorOp;
  patterns.add<tosa::AbsOp>(direct<Abs>);
  patterns.add<tosa::AddOp>(direct<Add>);
  patterns.add<tosa::BitwiseAndOp, tosa::LogicalAndOp>(direct<And>);
  patterns.add<tosa::BitwiseOrOp, tosa::LogicalOrOp>(direct<Or>);
  patterns.add<tosa::BitwiseXorOp, tosa::LogicalXorOp>(direct<Xor>);
  patterns.add<tosa::CosOp>(direct<Cos>);
  patterns.add<tosa::ErfOp>(direct<Erf>);
  patterns.add<tosa::ExpOp>(direct<Exp>);
  patterns.add<tosa::IntDivOp>(direct<Div>);
  patterns.add<tosa::LogOp>(direct<Log>);
  patterns.add<tosa::MaximumOp>(direct<Max>);
  patterns.add<tosa::MinimumOp>(direct<Min>);
  patterns.add<tosa::SinOp>(direct<Sin>);
  patterns.add<tosa::SubOp>(direct<Sub>);
  patterns.add<tosa::TanhOp>(direct<Tanh>);

  patterns.add<tosa::ArgMaxOp>(argMax);
  patterns.add<tosa::ArithmeticRightShiftOp>(arithmeticShift);
  patterns.add<tosa::CastOp>(castTo);
  patterns.add<tosa::ClampOp>(clampTo);
  patterns.add<tosa::ClzOp>(leadingZeros);
  patterns.add<tosa::LogicalRightShiftOp>(logicalShift);
  patterns.add<tosa::MulOp>(multiply);
  patterns.add<tosa::NegateOp>(negate);
  patterns.add<tosa::ReduceAllOp, tosa::ReduceMinOp>(
      reduction<ReduceKind::Min>);
  patterns.add<tosa::ReduceAnyOp, tosa::ReduceMaxOp>(
      reduction<ReduceKind::Max>);
  patterns.add<tosa::ReduceSumOp>(reduction<ReduceKind::Sum>);
  patterns.add<tosa::RescaleOp>(rescale);
  patterns.add<tosa::TableOp>(lookUp);

  patterns.add<tosa::BitwiseNotOp>([](auto op, const TosaValues &values) {
    return values[op.getInput1()] ^ -1;
  });
  patterns.add<tosa::CeilOp>([](auto op, const TosaValues &values) {
    return ceil(roundedToType(values[op.getInput1()]));
  });
  patterns.add<tosa::EqualOp>([](auto op, const TosaValues &values) {
    return equal(roundedToType(values[op.getInput1()]),
                 roundedToType(values[op.getInput2()]));
  });
  patterns.add<tosa::FloorOp>([](auto op, const TosaValues &values) {
    return floor(roundedToType(values[op.getInput1()]));
  });
  patterns.add<tosa::GreaterOp>([](auto op, const TosaValues &values) {
    return roundedToType(values[op.getInput1()]) >
           roundedToType(values[op.getInput2()]);
  });
  patterns.add<tosa::GreaterEqualOp>([](auto op, const TosaValues &values) {
    return roundedToType(values[op.getInput1()]) >=
           roundedToType(values[op.getInput2()]);
  });
  patterns.add<tosa::LogicalLeftShiftOp>([](auto op, const TosaValues &values) {
    return wrapped(values[op.getInput1()] << values[op.getInput2()]);
  });
  patterns.add<tosa::LogicalNotOp>([](auto op, const TosaValues &values) {
    return values[op.getInput1()] ^ 1;
  });
  patterns.add<tosa::PowOp>([](auto op, const TosaValues &values) {
    return pow(values[op.getInput1()], values[op.getInput2()]);
  });
  patterns.add<tosa::ReciprocalOp>([](auto op, const TosaValues &values) {
    return 1 / values[op.getInput1()];
  });
  patterns.add<tosa::ReduceProductOp>([](auto op, const TosaValues &values) {
    return product(values[op.getInput()], op.getAxisAttr().getInt());
  });
  patterns.add<tosa::RsqrtOp>([](auto op, const TosaValues &values) {
    return 1 / sqrt(values[op.getInput1()]);
  });
  patterns.add<tosa::SelectOp>([](auto op, const TosaValues &values) {
    return where(values[op.getPred()], values[op.getOnTrue()],
                 values[op.getOnFalse()]);
  });
  patterns.add<tosa::SigmoidOp>([](auto op, const TosaValues &values) {
    return sigmoid(values[op.getInput()]);
  });
}

} // namespace npu::frontend
