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
    DenseMap<Operation *, DictionaryAttr> original;
    getOperation().walk([&](Operation *op) {
      NamedAttrList others(op->getRawDictionaryAttrs());
      if (!others.erase(layerAttrName))
        return;
      original[op] = op->getRawDictionaryAttrs();
      op->setDiscardableAttrs(others.getDictionary(&getContext()));
    });
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  getOperation());
    getOperation().walk([&](Operation *op) {
      if (DictionaryAttr attributes = original.lookup(op))
        op->setDiscardableAttrs(attributes);
    });
  }
};
} // namespace
