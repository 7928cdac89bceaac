#include "npu/Transforms/Estimate.h"

#include "Product.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static void assumeOnChip(GroupedModel &model) {
  for (Storage &storage : model.storages)
    if (!storage.value.getDefiningOp<ConstantOp>())
      storage.address = 0;
}

FailureOr<std::vector<GroupEstimate>>
npu::estimateGroups(func::FuncOp function, ArrayRef<FusedGroup> groups,
                    const Target &target) {
  if (failed(verifyTileable(function, target)))
    return failure();
  GroupedModel model(function, groups, target);
  FailureOr<std::vector<TilePlan>> plans = planModel(model);
  if (failed(plans))
    return failure();
  std::vector<GroupEstimate> estimates;
  for (auto [group, plan] : llvm::zip(groups, *plans)) {
    const Storage &result =
        model.storages[model.placeOf(group.lastResult())->buffer];
    estimates.push_back({plan.cycles, plan.busCycles, plan.cycles,
                         !result.address && !result.needsDram});
  }

  assumeOnChip(model);
  for (auto [group, estimate] : llvm::zip(groups, estimates))
    if (std::optional<TilePlan> plan =
            planGroup(model, group, target.neuronBuffer))
      estimate.cyclesOnChip = plan->cycles;
  return estimates;
}

std::optional<double> npu::estimateComputeCycles(func::FuncOp function,
                                                 const Target &target) {
  GroupedModel model(function, findFusedGroups(function, target), target);
  assumeOnChip(model);
  if (auto product = dyn_cast<ProductOpInterface>(model.groups[0].head());
      product && leastWeightBuffer(product, target) > target.weightBuffer)
    return std::nullopt;
  std::optional<TilePlan> plan =
      planGroup(model, model.groups[0], target.neuronBuffer);
  return plan ? std::optional(plan->computeCycles) : std::nullopt;
}

ProductEstimate npu::estimateProduct(ProductOpInterface op,
                                     const ProductFormats &formats,
                                     const Target &target) {
  Product product(op, formats, target);
  product.chooseFold();
  return product.estimate();
}
