// The passes of the tiler.
#include "Expand.h"
#include "GroupOps.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Transforms/Backend.h"
#include "npu/Transforms/Legalize.h"

namespace npu {
#define GEN_PASS_DEF_LEGALIZE
#define GEN_PASS_DEF_PLANTILES
#define GEN_PASS_DEF_EXPANDTILES
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static LogicalResult planTiles(func::FuncOp function, const Target &target) {
  if (failed(verifyTileable(function, target)))
    return failure();
  GroupedModel model(function, findFusedGroups(function, target), target);
  FailureOr<std::vector<TilePlan>> plans = planModel(model);
  if (succeeded(plans))
    writeGroups(model, *plans);
  return plans;
}

static LogicalResult expandTiles(Expansion &expansion,
                                 const RecordedGroups &recorded,
                                 func::FuncOp function, const Target &target) {
  if (failed(verifyTileable(function, target)))
    return failure();
  FailureOr<GroupedModel> model = readGroups(function, recorded, target);
  if (failed(model) || failed(checkWeightBuffer(*model)) ||
      failed(verifyPlans(*model, recorded.plans)) ||
      failed(expansion.expand(*model, recorded.plans)))
    return failure();
  function.erase();
  return success();
}

namespace {
struct LegalizePass : npu::impl::LegalizeBase<LegalizePass> {
  void runOnOperation() override {
    if (failed(withModel(getOperation(),
                         [](func::FuncOp model, const Target &target) {
                           legalize(model, target);
                           return success();
                         })))
      signalPassFailure();
  }
};

struct PlanPass : npu::impl::PlanTilesBase<PlanPass> {
  void runOnOperation() override {
    if (failed(withModel(getOperation(), planTiles)))
      signalPassFailure();
  }
};

struct ExpandPass : npu::impl::ExpandTilesBase<ExpandPass> {
  void runOnOperation() override {
    Expansion expansion;
    for (ModuleOp entry : entriesOf(getOperation()))
      if (failed(
              withModel(entry, std::bind_front(expandTiles, std::ref(expansion),
                                               inlineGroups(entry)))))
        return signalPassFailure();
    expansion.addConstants();
  }
};
} // namespace
