// Which operators share their tiles, so that what passes between them stays on
// chip however large it is.
#include "Graph.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

/// Beyond this a tile would be mostly temporaries.
static constexpr size_t maxGroupOps = 16;

/// Whether two of the smallest tiles fit in half the neuron buffer, even if
/// every operand is float32 and in DRAM.
static bool hasRoom(ArrayRef<Operation *> ops, Operation *next, int64_t row,
                    const Target &target) {
  int64_t rows = next->getNumOperands() + 1;
  for (Operation *op : ops)
    rows += op->getNumOperands() + 1;
  return 4 * rows * row * int64_t{sizeof(Word)} <= target.neuronBuffer;
}

/// Whether tiles can be runs of whole rows at little cost. A product must keep
/// all its weights for that, as attention does before its softmax.
static bool mayHaveWholeRows(Operation *head, const Target &target) {
  auto product = dyn_cast<MatMulOp>(head);
  if (!product)
    return isa<ElementwiseOp>(head);
  ArrayRef<int64_t> weights = shapeOf(product.getWeights());
  return weights[0] == shapeOf(product)[0] && weights[2] <= 4 * target.units &&
         4 * bytesOf(weights.drop_front(), formatOf(product.getWeights())) <=
             target.weightBuffer;
}

bool Graph::mayJoin(const Group &group, Operation *op) const {
  Operation *head = group.head();
  bool isReduce = isa<ReduceOp>(op);
  if (!(isReduce || isa<ElementwiseOp>(op)) || group.shape.empty() ||
      deviceOf(op) != deviceOf(head) || group.ops.size() == maxGroupOps)
    return false;

  bool isProduct = isa<ProductOpInterface>(head);
  bool isOpen =
      isReduce ? mayHaveWholeRows(head, target)
               : isProduct || isa<ElementwiseOp, TransposeOp, PoolOp>(head);
  if (!group.wholeRows && !isOpen)
    return false;

  Shape rows = group.shape;
  rows.back() = 1;
  ArrayRef<int64_t> shape =
      shapeOf(isReduce ? op->getOperand(0) : op->getResult(0));
  if (shape != ArrayRef(group.shape) &&
      (isReduce || !group.wholeRows || shape != ArrayRef(rows)))
    return false;

  // A product's tiles start at multiples of `lanes`; packed runs, on a byte.
  auto isAligned = [&](Value value) {
    return target.lanes % alignmentOf(formatOf(value)) == 0;
  };
  if (isProduct && !(llvm::all_of(op->getOperands(), isAligned) &&
                     isAligned(op->getResult(0))))
    return false;

  int64_t row = group.shape.back();
  if (!isReduce && !group.wholeRows)
    row = std::min(row, std::max<int64_t>(target.lanes, 8));
  else if (isProduct)
    row = std::max(row, shapeOf(head->getOperand(0)).back());
  return hasRoom(group.ops, op, row, target);
}

void Graph::formGroups(func::FuncOp model) {
  // One more than the last group that a tensor waits for.
  DenseMap<Value, size_t> readyAfter;
  for (Operation &op : model.front().without_terminator()) {
    size_t after = 0;
    for (Value operand : op.getOperands())
      after = std::max(after, readyAfter.lookup(operand));
    if (isView(&op) || isa<ConstantOp>(op)) {
      readyAfter[op.getResult(0)] = after;
      continue;
    }

    // Through a view, a tile would need other tiles of its own group.
    bool seesView = llvm::any_of(op.getOperands(), [&](Value operand) {
      return readyAfter.lookup(operand) == after &&
             !groupOf.contains(operand.getDefiningOp());
    });
    if (after == 0 || seesView || !mayJoin(groups[after - 1], &op)) {
      Value space = isa<ReduceOp>(op) ? op.getOperand(0) : op.getResult(0);
      groups.push_back({{}, Shape(shapeOf(space))});
      after = groups.size();
    }
    Group &group = groups[after - 1];
    group.wholeRows |= isa<ReduceOp>(op) &&
                       hasRoom(group.ops, &op, group.shape.back(), target);
    group.ops.push_back(&op);
    groupOf[&op] = after - 1;
    readyAfter[op.getResult(0)] = after;
  }
}
