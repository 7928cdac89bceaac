// Refuses a model that is too large for a program or for the target's memories,
// before time is spent on it.
#include "TileWriter.h"
#include "npu/Transforms/Backend.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"

namespace npu {
#define GEN_PASS_DEF_CHECKPROGRAMSIZE
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::tile;

LogicalResult tile::reportInstructions(Operation *op) {
  return emitError(op->getLoc())
         << "the program would have more than " << maxInstructions
         << " instructions, which is the limit; use a larger array or buffers";
}

/// A tensor's bytes in the narrowest format, `power3`.
static int64_t leastBytes(Value tensor) {
  return elementCount(shapeOf(tensor)) * 3 / 8;
}

static int64_t leastInstructions(Operation *op, const Target &target) {
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  auto product = dyn_cast<ProductOpInterface>(op);
  if (!product)
    return isa<ElementwiseOp, PoolOp>(op)
               ? leastBytes(op->getResult(0)) / target.neuronBuffer
               : 0;
  // For each data block and channel group, its runs of weight blocks and a
  // drain.
  int64_t run = 8 * int64_t{sizeof(Matrix::skip)} * target.units;
  return ceilDiv(elementCount(shape.drop_back()), target.accumulatorRows) *
         ceilDiv(shape.back(), target.lanes) *
         (ceilDiv(product.getDepth(), run) + 1);
}

static LogicalResult checkProgramSize(func::FuncOp model,
                                      const Target &target) {
  SetVector<Value> inDram;
  inDram.insert_range(model.getArguments());
  inDram.insert_range(model.front().getTerminator()->getOperands());
  int64_t instructions = 0;
  for (Operation &op : model.front().without_terminator()) {
    instructions += leastInstructions(&op, target);
    if (instructions > maxInstructions)
      return reportInstructions(&op);
    // Uniform weights take next to no room, as equal runs are stored once.
    if (auto product = dyn_cast<ProductOpInterface>(op))
      if (auto weights = product.getWeights().getDefiningOp<ConstantOp>();
          weights && !weights.getValue().isSplat())
        inDram.insert(weights);
  }
  int64_t bytes = llvm::sum_of(llvm::map_range(inDram, leastBytes), int64_t{0});
  if (bytes > target.dramSize * (target.dramOf(target.devices - 1) + 1))
    return model->getParentOp()->emitError()
           << "the inputs, outputs and weights need over " << bytes
           << " bytes in any format, but the dram_size is " << target.dramSize;
  return success();
}

namespace {
struct CheckSizePass : npu::impl::CheckProgramSizeBase<CheckSizePass> {
  void runOnOperation() override {
    if (failed(withModel(getOperation(), checkProgramSize)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace

static LogicalResult reportSize(Operation *op, StringRef key, int64_t has,
                                int64_t needs) {
  return emitError(op->getLoc()) << "no tile fits in a " << key << " of " << has
                                 << " bytes; the least that works is " << needs;
}

LogicalResult tile::checkWeightBuffer(const GroupedModel &model) {
  std::pair<int64_t, Operation *> worst = {model.target.weightBuffer, nullptr};
  for (const FusedGroup &group : model.groups)
    if (auto product = dyn_cast<ProductOpInterface>(group.head()))
      if (int64_t least = leastWeightBuffer(product, model.target);
          least > worst.first)
        worst = {least, product};
  if (!worst.second)
    return success();
  return reportSize(worst.second, "weight_buffer", model.target.weightBuffer,
                    worst.first);
}

LogicalResult tile::reportNeuronBuffer(const GroupedModel &model) {
  constexpr int64_t most = 1 << extentBits;
  std::pair<int64_t, Operation *> worst = {model.target.neuronBuffer, nullptr};
  for (const FusedGroup &group : model.groups) {
    auto fails = [&](int64_t bytes) { return !planGroup(model, group, bytes); };
    if (!fails(worst.first))
      continue;
    if (fails(most))
      return emitError(group.head()->getLoc())
             << "one window needs more than the " << most / 2
             << " bytes that a tile may have";
    worst = {*llvm::partition_point(llvm::seq(worst.first, most), fails),
             group.head()};
  }
  return reportSize(worst.second, "neuron_buffer", model.target.neuronBuffer,
                    worst.first);
}
