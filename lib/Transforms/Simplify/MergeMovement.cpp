// Lets concatenations and pads reuse the work of earlier ones.
#include "Rewriting.h"
#include "npu/Transforms/Simplify.h"

namespace npu {
#define GEN_PASS_DEF_MERGEMOVEMENT
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;

/// Replaces a run of parts by an earlier concatenation of just those. A tensor
/// can be computed into only one place, so they would otherwise be copied.
static LogicalResult reuseConcat(ConcatOp op, PatternRewriter &rewriter) {
  OperandRange parts = op.getInputs();
  for (auto [first, part] : llvm::enumerate(parts))
    for (OpOperand &use : part.getUses()) {
      auto earlier = dyn_cast<ConcatOp>(use.getOwner());
      size_t count = use.getOwner()->getNumOperands();
      if (!earlier || use.getOperandNumber() != 0 || count < 2 ||
          earlier.getAxis() != op.getAxis() ||
          !llvm::equal(earlier.getInputs(),
                       parts.drop_front(first).take_front(count)) ||
          !earlier->isBeforeInBlock(op))
        continue;
      rewriter.modifyOpInPlace(
          op, [&] { op->setOperands(first, count, earlier.getResult()); });
      return success();
    }
  return failure();
}

/// `pad(pad(x))`, with one value.
static LogicalResult mergePads(PadOp op, PatternRewriter &rewriter) {
  auto inner = op.getInput().getDefiningOp<PadOp>();
  if (!inner || inner.getValueAttr() != op.getValueAttr())
    return failure();
  auto sum = [](ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
    Shape result(a);
    for (auto [total, other] : llvm::zip(result, b))
      total += other;
    return result;
  };
  rewriter.modifyOpInPlace(op, [&] {
    op.setLow(sum(op.getLow(), inner.getLow()));
    op.setHigh(sum(op.getHigh(), inner.getHigh()));
    op.getInputMutable().assign(inner.getInput());
  });
  return success();
}

namespace {
struct MergeMovement : npu::impl::MergeMovementBase<MergeMovement> {
  void runOnOperation() override {
    auto merge = [&](func::FuncOp model, const Target &) {
      RewritePatternSet patterns(&getContext());
      patterns.add(reuseConcat).add(mergePads).add(transposeToReshape);
      applyTopDown(model, std::move(patterns));
      return success();
    };
    if (failed(withModel(getOperation(), merge)))
      signalPassFailure();
  }
};
} // namespace
