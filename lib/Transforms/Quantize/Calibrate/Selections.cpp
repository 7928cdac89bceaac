// Recognises picks, and follows them to the outputs.
#include "Calibrate/Selections.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static Value beforeMovement(Value value) {
  while (isMovement(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static bool isExtreme(Value value) {
  value = beforeMovement(value);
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

/// A ranking may fetch rows of another tensor, as a detector's scores fetch its
/// boxes. Two that nearly tie are then nothing alike, so another pick is
/// another answer.
static void markFetchedRows(Block &body, DenseMap<Value, Selected> &selected) {
  DenseSet<Value> scores, fetched;
  for (Operation &op : body.without_terminator()) {
    Value result = op.getResult(0);
    if (isa<ReduceOp, PoolOp>(op) && isExtreme(result))
      scores.insert(beforeMovement(op.getOperand(0)));
    auto gather = dyn_cast<GatherOp>(op);
    bool fetches = gather && holdsFloats(result) &&
                   selected.lookup(gather.getIndices()) == Selected::Ranked &&
                   !scores.contains(beforeMovement(gather.getInput()));
    if (fetches || llvm::any_of(op.getOperands(), [&](Value operand) {
          return fetched.contains(operand);
        }))
      fetched.insert(result);
  }
  for (Value value : fetched)
    if (holdsFloats(value))
      selected[value] = Selected::Picked;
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
  markFetchedRows(body, selected);
  return selected;
}
