// Common subexpression elimination that disregards the names of layers.
#include "npu/Dialect/Npu/Layer.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

namespace npu {
#define GEN_PASS_DEF_MERGEDUPLICATES
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;

namespace {
struct MergeDuplicates : npu::impl::MergeDuplicatesBase<MergeDuplicates> {
  /// MLIR's CSE compares every attribute, so the names are off while it runs.
  void runOnOperation() override {
    DenseMap<Operation *, Attribute> layers;
    auto key = StringAttr::get(&getContext(), layerAttrName);
    getOperation().walk([&](Operation *op) {
      if (Attribute layer = op->removeDiscardableAttr(key))
        layers[op] = layer;
    });
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  getOperation());
    getOperation().walk([&](Operation *op) {
      if (Attribute layer = layers.lookup(op))
        op->setDiscardableAttr(key, layer);
    });
  }
};
} // namespace
