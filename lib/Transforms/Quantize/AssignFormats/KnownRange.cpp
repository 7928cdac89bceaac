// Follows a tensor back to a clamp or to an input's type.
#include "AssignFormats/KnownRange.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static Clamp rangeOf(HostType type) {
  switch (type) {
  case HostType::Int8:
    return {INT8_MIN, INT8_MAX};
  case HostType::UInt8:
    return {0, UINT8_MAX};
  default:
    return {};
  }
}

Clamp quantizer::knownRange(const QuantizeContext &context, Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return rangeOf(getInputPorts(context.model)[argument.getArgNumber()].type);
  Operation *op = value.getDefiningOp();
  if (isa<ReshapeOp, TransposeOp, SliceOp>(op))
    return knownRange(context, op->getOperand(0));
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  if (!elementwise)
    return {};
  Clamp range;
  VectorOp kind = elementwise.getKind();
  if (kind == VectorOp::Copy) {
    range = knownRange(context, op->getOperand(0));
  } else if (kind == VectorOp::Sub) {
    // As in a softmax.
    auto reduce = op->getOperand(1).getDefiningOp<ReduceOp>();
    if (reduce && reduce.getKind() == ReduceKind::Max &&
        reduce.getInput() == op->getOperand(0))
      range.high = 0;
  } else if (kind == VectorOp::Add && isConstant(op->getOperand(1))) {
    auto [least, most] =
        std::ranges::minmax(tensorOf(op->getOperand(1)).toFloats());
    range = knownRange(context, op->getOperand(0));
    range = {range.low + least, range.high + most};
  }
  Clamp clamp = elementwise.getClamp();
  return {clamp(range.low), clamp(range.high)};
}
