// The three passes of the tiler.
#include "Expand.h"
#include "Legalize.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Transforms/Backend.h"

#include "mlir/IR/Builders.h"

namespace npu {
#define GEN_PASS_DEF_LEGALIZE
#define GEN_PASS_DEF_PLANTILES
#define GEN_PASS_DEF_EXPANDTILES
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static LogicalResult writePlans(func::FuncOp model, const Target &target) {
  FailureOr<Graph> graph = Graph::build(model, target);
  if (failed(graph))
    return failure();
  FailureOr<std::vector<Plan>> plans = planModel(*graph);
  if (failed(plans))
    return failure();
  Builder builder(model);
  for (Operation &op : model.front())
    op.removeAttr(addressAttrName);
  for (const Root &root : graph->roots)
    if (root.address)
      root.value.getDefiningOp()->setAttr(
          addressAttrName, builder.getI64IntegerAttr(*root.address));
  for (auto [group, plan] : llvm::zip(graph->groups, *plans))
    group.head()->setAttr(planAttrName, plan.toAttribute(model.getContext()));
  return success();
}

static LogicalResult expandPlans(func::FuncOp model, const Target &target) {
  FailureOr<Graph> graph = Graph::build(model, target);
  if (failed(graph))
    return failure();
  for (Root &root : graph->roots)
    if (!root.needsDram)
      if (auto address = root.value.getDefiningOp()->getAttrOfType<IntegerAttr>(
              addressAttrName))
        root.address = address.getValue().getSExtValue();

  std::vector<Plan> plans;
  for (const Group &group : graph->groups) {
    std::optional<Plan> plan =
        Plan::fromAttribute(group.head()->getAttr(planAttrName));
    if (!plan)
      return group.head()->emitOpError("has no plan; run --npu-plan first");
    plans.push_back(*plan);
  }
  if (failed(checkWeightBuffer(*graph)) || failed(verifyPlans(*graph, plans)) ||
      failed(expand(model, *graph, plans)))
    return failure();
  model.erase();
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
    if (failed(withModel(getOperation(), writePlans)))
      signalPassFailure();
  }
};

struct ExpandPass : npu::impl::ExpandTilesBase<ExpandPass> {
  void runOnOperation() override {
    if (failed(withModel(getOperation(), expandPlans)))
      signalPassFailure();
  }
};
} // namespace
