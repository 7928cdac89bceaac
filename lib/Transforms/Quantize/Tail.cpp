// Finds where a model's tail begins.
#include "Tail.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static bool isNonlinear(Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() != ReduceKind::Sum;
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  return elementwise && isFloatOnly(elementwise.getKind());
}

Tail::Tail(Block &body) {
  DenseSet<Value> feedsProduct;
  for (Operation &op : llvm::reverse(body.without_terminator()))
    if (isa<ProductOpInterface>(op) || feedsProduct.contains(op.getResult(0)))
      feedsProduct.insert_range(op.getOperands());

  auto isInside = [&](Value value) {
    return ops.contains(value.getDefiningOp());
  };
  for (Operation &op : body.without_terminator()) {
    if (isa<ProductOpInterface>(op) || feedsProduct.contains(op.getResult(0)) ||
        !(isNonlinear(&op) || llvm::any_of(op.getOperands(), isInside)))
      continue;
    for (Value operand : op.getOperands())
      if (!isInside(operand) && !isConstant(operand))
        inputs.insert(operand);
    ops.insert(&op);
  }
}
