// Tries a strategy on copies of the model, and keeps the quickest.
#include "npu/Transforms/Partition.h"

#include "Strategies.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Timeline.h"
#include "npu/Transforms/Backend.h"

namespace npu {
#define GEN_PASS_DEF_PARTITION
#include "npu/Passes/Partition.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::partition;

/// The cycles of one result, or between results, of a module once compiled.
static FailureOr<int64_t> timeOf(ModuleOp module, const Target &target,
                                 Split split) {
  OwningOpRef<ModuleOp> trial = module.clone();
  PassManager passes(module->getName());
  passes.enableVerifier(false);
  addBackendPasses(passes);
  if (failed(passes.run(*trial)))
    return failure();
  FailureOr<Isa::Listing> listing =
      Isa::getListing(*Isa::getProgram(*trial), target);
  if (failed(listing))
    return failure();
  llvm::Expected<Timeline> timeline = simulate(listing->instructions, target);
  llvm::Expected<int64_t> cycles =
      !timeline ? timeline.takeError()
      : split == Split::Latency
          ? llvm::Expected<int64_t>(timeline->cycles)
          : findInterval(listing->instructions, target, *timeline);
  if (!cycles)
    return emitError(module.getLoc(), toString(cycles.takeError()));
  return *cycles;
}

namespace {
struct PartitionPass : npu::impl::PartitionBase<PartitionPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model))
      return signalPassFailure();
    FailureOr<Target> target = getTarget(getOperation());
    if (failed(target) || failed(run(*model, *target)))
      signalPassFailure();
  }

  LogicalResult run(func::FuncOp model, const Target &target) {
    // A model that names its devices has been partitioned already.
    if (target.devices == 1 || !model.getOps<TransferOp>().empty())
      return success();
    FailureOr<int64_t> count = devices
                                   ? std::min<int64_t>(devices, target.devices)
                                   : bestCount(target);
    return failed(count) ? failure() : spread(model, target, *count);
  }

  LogicalResult spread(func::FuncOp model, const Target &target,
                       int64_t count) {
    if (count == 1)
      return success();
    if (split == Split::Latency) {
      splitEachLayer(model, target, count);
      return success();
    }
    FailureOr<std::vector<GroupEstimate>> groups =
        estimateGroups(model, target);
    if (succeeded(groups))
      splitIntoStages(model, *groups, target, count);
    return groups;
  }

  /// Of one device, all of them, and the powers of two between.
  FailureOr<int64_t> bestCount(const Target &target) {
    std::pair<int64_t, int64_t> best = {INT64_MAX, 1};
    for (int64_t power = 1; power < 2 * target.devices; power *= 2) {
      int64_t count = std::min(power, target.devices);
      OwningOpRef<ModuleOp> trial = getOperation().clone();
      if (failed(spread(*getModel(*trial), target, count)))
        return failure();
      FailureOr<int64_t> cycles = timeOf(*trial, target, split);
      if (failed(cycles))
        return failure();
      best = std::min(best, {*cycles, count});
    }
    return best.second;
  }
};
} // namespace
