#include "npu/Transforms/Estimate.h"

#include "Legalize.h"
#include "Plan.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

FailureOr<std::vector<GroupEstimate>>
npu::estimateGroups(func::FuncOp model, const Target &target) {
  legalize(model, target);
  FailureOr<Graph> graph = Graph::build(model, target);
  if (failed(graph))
    return failure();
  FailureOr<std::vector<Plan>> plans = planModel(*graph);
  if (failed(plans))
    return failure();
  std::vector<GroupEstimate> estimates;
  for (auto [group, plan] : llvm::zip(graph->groups, *plans)) {
    const Root &root =
        graph->roots[graph->placeOf(group.ops.back()->getResult(0))->buffer];
    estimates.push_back({group.ops, plan.cycles, plan.busCycles, plan.cycles,
                         !root.address && !root.needsDram});
  }

  for (Root &root : graph->roots)
    if (!root.value.getDefiningOp<ConstantOp>())
      root.address = 0;
  for (auto [group, estimate] : llvm::zip(graph->groups, estimates))
    if (std::optional<Plan> plan =
            planGroup(*graph, group, target.neuronBuffer))
      estimate.cyclesOnChip = plan->cycles;
  return estimates;
}
