// The two passes, and the choice of how many devices to use.
#include "npu/Transforms/Partition.h"

#include "Strategies.h"
#include "Trial.h"
#include "npu/Dialect/Isa/Isa.h"

namespace npu {
#define GEN_PASS_DEF_FUSEBANDS
#define GEN_PASS_DEF_PARTITION
#include "npu/Passes/Partition.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::partition;

static LogicalResult spread(func::FuncOp model, const Target &target,
                            Split split, int64_t devices) {
  if (devices == 1)
    return success();
  if (split == Split::Pipeline)
    return splitIntoStages(model, target, devices);
  splitEachLayer(model, target, devices);
  return success();
}

/// Compiles for one device, all of them, and the powers of two between, and
/// gives the quickest number.
static FailureOr<int64_t> bestCount(ModuleOp module, const Target &target,
                                    Split split) {
  std::pair<int64_t, int64_t> best = {INT64_MAX, 1};
  for (int64_t power = 1; power < 2 * target.devices; power *= 2) {
    int64_t count = std::min(power, target.devices);
    FailureOr<TrialResult> outcome =
        compileTrial(module, target, [&](func::FuncOp copy) {
          return failure(failed(spread(copy, target, split, count)) ||
                         failed(fuseBands(copy, target)));
        });
    if (failed(outcome))
      return failure();
    best = std::min(
        best,
        {split == Split::Latency ? outcome->cycles : outcome->interval, count});
  }
  return best.second;
}

namespace {
struct PartitionPass : npu::impl::PartitionBase<PartitionPass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](func::FuncOp model, const Target &target) {
      // A model that names its devices has been partitioned already.
      if (target.devices == 1 || !model.getOps<TransferOp>().empty())
        return success();
      FailureOr<int64_t> count =
          devices
              ? std::min<int64_t>(devices, target.devices)
              : bestCount(model->getParentOfType<ModuleOp>(), target, split);
      return failed(count) ? failure() : spread(model, target, split, *count);
    };
    if (failed(withModel(getOperation(), run)))
      signalPassFailure();
  }
};

struct FuseBandsPass : npu::impl::FuseBandsBase<FuseBandsPass> {
  void runOnOperation() override {
    if (failed(withModel(getOperation(), fuseBands)))
      signalPassFailure();
  }
};
} // namespace
