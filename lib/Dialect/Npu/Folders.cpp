// Folders and canonicalization of the npu dialect's operators.
#include "npu/Dialect/Npu/Model.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace npu;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

/// Evaluates an operator whose operands are all constant. This is a pattern and
/// not a folder, so that it runs only when asked for: the back end copies
/// constants on purpose, and any pass that applies patterns also folds.
LogicalResult ElementwiseOp::canonicalize(ElementwiseOp op,
                                          PatternRewriter &rewriter) {
  SmallVector<Tensor, 3> operands;
  int64_t stored = 0;
  for (Value input : op.getInputs()) {
    if (!input.getDefiningOp<ConstantOp>())
      return failure();
    stored += elementCount(shapeOf(input));
  }
  if (op.getType().getNumElements() > stored)
    return rewriter.notifyMatchFailure(op, "the constants would grow");
  for (Value input : op.getInputs())
    operands.push_back(input.getDefiningOp<ConstantOp>().getTensor());
  Tensor result = Tensor::elementwise(
      op.getKind(),
      llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(operands)),
      shapeOf(op), formatOf(op), op.getClamp());
  rewriter.replaceOp(op, Origin(op).create<ConstantOp>(rewriter, result));
  return success();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  if (auto earlier = getInput().getDefiningOp<ReshapeOp>()) {
    getInputMutable().assign(earlier.getInput());
    return getResult();
  }
  return {};
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  if (auto earlier = getInput().getDefiningOp<TransposeOp>()) {
    setPermutation(llvm::map_to_vector(getPermutation(), [&](int64_t axis) {
      return earlier.getPermutation()[axis];
    }));
    getInputMutable().assign(earlier.getInput());
    return getResult();
  }
  return {};
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : OpFoldResult();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? getInputs().front() : OpFoldResult();
}
