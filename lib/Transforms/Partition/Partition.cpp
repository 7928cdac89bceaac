// The passes: each tries its choices on copies of the model, and keeps the
// best.
#include "npu/Transforms/Partition.h"

#include "Strategies.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Timeline.h"
#include "npu/Transforms/Backend.h"

#include "mlir/IR/IRMapping.h"

namespace npu {
#define GEN_PASS_DEF_FUSEBANDS
#define GEN_PASS_DEF_PARTITION
#include "npu/Passes/Partition.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::partition;

namespace {
/// What the timing model says of a compiled module.
struct Outcome {
  int64_t cycles = 0;
  int64_t interval = 0;
  int64_t busCycles = 0;

  double cost() const {
    return static_cast<double>(cycles) +
           trafficCharge * static_cast<double>(busCycles);
  }
};
} // namespace

static llvm::Expected<Outcome> outcomeOf(ArrayRef<Instruction> instructions,
                                         const Target &target) {
  llvm::Expected<Timeline> timeline = simulate(instructions, target);
  if (!timeline)
    return timeline.takeError();
  Outcome outcome{timeline->cycles};
  for (const Timing &timing : timeline->timings)
    outcome.busCycles += timing.cost.dramBytes > 0 ? timing.cost.cycles : 0;
  if (llvm::Error error = findInterval(instructions, target, *timeline)
                              .moveInto(outcome.interval))
    return error;
  return outcome;
}

/// Changes a copy of the module, compiles it, and times it.
static FailureOr<Outcome>
tryOut(ModuleOp module, const Target &target,
       function_ref<LogicalResult(func::FuncOp, IRMapping &)> change) {
  IRMapping copies;
  OwningOpRef<ModuleOp> trial = cast<ModuleOp>(module->clone(copies));
  PassManager passes(module->getName());
  passes.enableVerifier(false);
  addBackendPasses(passes);
  if (failed(change(*trial->getOps<func::FuncOp>().begin(), copies)) ||
      failed(passes.run(*trial)))
    return failure();
  FailureOr<Isa::Listing> listing =
      Isa::getListing(*trial->getOps<Isa::ProgramOp>().begin(), target);
  if (failed(listing))
    return failure();
  llvm::Expected<Outcome> outcome = outcomeOf(listing->instructions, target);
  if (!outcome)
    return emitError(module.getLoc(), toString(outcome.takeError()));
  return *outcome;
}

static LogicalResult fuseBands(func::FuncOp model, const Target &target) {
  FailureOr<std::vector<GroupEstimate>> groups = estimateGroups(model, target);
  if (failed(groups))
    return failure();
  std::vector<std::vector<Chain>> choices = {{}};
  for (int64_t share : {2, 3})
    if (auto chains = findChains(*groups, target, target.neuronBuffer / share);
        !llvm::is_contained(choices, chains))
      choices.push_back(chains);
  if (choices.size() == 1)
    return success();

  std::pair<double, size_t> best = {INFINITY, 0};
  for (auto [index, chains] : llvm::enumerate(choices)) {
    FailureOr<Outcome> outcome =
        tryOut(model->getParentOfType<ModuleOp>(), target,
               [&](func::FuncOp copy, IRMapping &copies) {
                 std::vector<GroupEstimate> copied = *groups;
                 for (GroupEstimate &group : copied)
                   for (Operation *&op : group.ops)
                     op = copies.lookup(op);
                 fuseInBands(copy, copied, chains);
                 return success();
               });
    if (failed(outcome))
      return failure();
    best = std::min(best, {outcome->cost(), index});
  }
  fuseInBands(model, *groups, choices[best.second]);
  return success();
}

static LogicalResult spread(func::FuncOp model, const Target &target,
                            Split split, int64_t devices) {
  if (devices == 1)
    return success();
  if (split == Split::Latency) {
    splitEachLayer(model, target, devices);
    return success();
  }
  FailureOr<std::vector<GroupEstimate>> groups = estimateGroups(model, target);
  if (succeeded(groups))
    splitIntoStages(model, *groups, target, devices);
  return groups;
}

/// Of one device, all of them, and the powers of two between.
static FailureOr<int64_t> bestCount(ModuleOp module, const Target &target,
                                    Split split) {
  std::pair<int64_t, int64_t> best = {INT64_MAX, 1};
  for (int64_t power = 1; power < 2 * target.devices; power *= 2) {
    int64_t count = std::min(power, target.devices);
    FailureOr<Outcome> outcome =
        tryOut(module, target, [&](func::FuncOp copy, IRMapping &) {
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
          devices ? std::min<int64_t>(devices, target.devices)
                  : bestCount(getOperation(), target, split);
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
