// Recognises picks, and follows them to the outputs.
#include "Calibrate/Selections.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static bool isExtreme(Value value) {
  while (isMovement(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (auto reduce = value.getDefiningOp<ReduceOp>())
    return reduce.getKind() != ReduceKind::Sum;
  auto pool = value.getDefiningOp<PoolOp>();
  return pool && pool.getKind() != ReduceKind::Sum;
}

Value quantizer::candidatesOf(Operation *op) {
  auto compare = dyn_cast<ElementwiseOp>(op);
  if (!compare || compare.getKind() != VectorOp::Equal)
    return {};
  for (unsigned side : {0, 1})
    if (Value other = op->getOperand(1 - side);
        isExtreme(op->getOperand(side)) && !isConstant(other) &&
        shapeOf(other) == shapeOf(compare))
      return other;
  return {};
}

DenseMap<Value, Selected> quantizer::findSelected(Block &body) {
  DenseMap<Value, Selected> selected;
  DenseSet<Value> pickedAmong;
  for (Operation &op : body.without_terminator()) {
    Selected own = Selected::No;
    for (Value operand : op.getOperands())
      own = std::max(own, selected.lookup(operand));
    // Past a layer nothing shows whether rows are swapped, or really others.
    if (isa<ProductOpInterface>(op))
      own = std::min(own, Selected::Picked);
    // TopK picks among the same candidates again and again.
    if (Value candidates = candidatesOf(&op)) {
      bool isFirst = pickedAmong.insert(candidates).second;
      own = std::max(own, isFirst ? Selected::Picked : Selected::Ranked);
    }
    if (own != Selected::No)
      selected[op.getResult(0)] = own;
  }
  return selected;
}
