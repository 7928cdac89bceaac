// Constants and data movement. Integers that are held as floats stay floats.
#include "Tosa/Patterns.h"

using namespace mlir;

namespace npu::frontend {

static Expr concatenate(tosa::ConcatOp op, const TosaValues &values) {
  bool anyReal = llvm::any_of(op.getInput1(), [&](Value part) {
    return values.held(part).type().isFloat();
  });
  // Floats hold integers of up to 16 bits exactly.
  bool inFloats = anyReal && scalarOf(op.getOutput()).bits <= 16;
  SmallVector<Expr> parts;
  for (Value part : op.getInput1())
    parts.push_back(inFloats ? values.real(part) : values[part]);
  return concat(parts, op.getAxisAttr().getInt());
}

static Expr padTo(tosa::PadOp op, const TosaValues &values) {
  Expr x = values.held(op.getInput1()),
       value = values[op.getPadConst()].reshape({});
  Shape pads = values.ints(op.getPaddingMutable(), 2 * x.rank()), low, high;
  if (!value.isConstant())
    refuse("expected a constant to pad with");
  for (auto [n, amount] : llvm::enumerate(pads))
    (n % 2 == 0 ? low : high).push_back(amount);
  return pad(x, low, high, value.values()[0]);
}

static Expr sliceBox(tosa::SliceOp op, const TosaValues &values) {
  Expr x = values.held(op.getInput1());
  SmallVector<Span> spans;
  for (auto [whole, first, size] :
       llvm::zip(x.shape(), values.ints(op.getStartMutable(), x.rank()),
                 values.ints(op.getSizeMutable(), x.rank())))
    spans.push_back({first, size < 0 ? whole - first : size});
  return slice(x, spans);
}

static Expr transposeAxes(tosa::TransposeOp op, const TosaValues &values) {
  return values.held(op.getInput1())
      .transpose(llvm::to_vector_of<int64_t>(op.getPerms()));
}

static Expr gatherRows(tosa::GatherOp op, const TosaValues &values) {
  Expr x = values.held(op.getValues());
  return take(
      x.reshape({-1, x.size(2)}), 0,
      requireWithin(values[op.getIndices()], {0, x.size(1) - 1}, "indices") +
          values.graph.iota(x.size(0), 0, 2) * x.size(1));
}

void populateTosaMovement(TosaConversion &conversion) {
  conversion.add<tosa::ConcatOp>(concatenate);
  conversion.add<tosa::GatherOp>(gatherRows);
  conversion.add<tosa::PadOp>(padTo);
  conversion.add<tosa::SliceOp>(sliceBox);
  conversion.add<tosa::TransposeOp>(transposeAxes);

  conversion.add<tosa::ConstOp, tosa::ConstShapeOp>(
      [](auto op, const TosaValues &values) {
        return readConstant(values.graph, op.getValues());
      });
  conversion.add<tosa::IdentityOp>([](auto op, const TosaValues &values) {
    return values.held(op.getInput1());
  });
  conversion.add<tosa::ReshapeOp>([](auto op, const TosaValues &values) {
    return values.held(op.getInput1())
        .reshape(values.ints(op.getShapeMutable(),
                             values.held(op.getShape()).count()));
  });
  conversion.add<tosa::ReverseOp>([](auto op, const TosaValues &values) {
    return reverse(values.held(op.getInput1()), op.getAxisAttr().getInt());
  });
  conversion.add<tosa::TileOp>([](auto op, const TosaValues &values) {
    const Expr &x = values.held(op.getInput1());
    return tile(x, values.ints(op.getMultiplesMutable(), x.rank()));
  });
}

} // namespace npu::frontend
