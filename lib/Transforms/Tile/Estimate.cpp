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

bool npu::canShareTerm(ProductOpInterface op, const ProductFormats &formats,
                       const Target &target) {
  Product product(op, formats, target);
  if (!product.mayShare(formats.sharers))
    return false;
  // One data block drains while the next fills, and each must have as many
  // positions as a weight block takes cycles to pass the port.
  int64_t positions = product.images * product.window.positions();
  int64_t block =
      std::min(positions, target.accumulatorRows / 2 / product.sumsPerGroup());
  int64_t bytes = bytesOf({target.lanes, target.units}, product.weightFormat);
  if (block < positions && block * target.weightPortBytes < 2 * bytes)
    return false;
  // Weights that do not stay on chip cross the bus again for each data block.
  int64_t kept =
      product.sumsPerGroup() * ceilDiv(op.getDepth(), target.units) * bytes;
  return block == positions || 2 * kept <= target.weightBuffer ||
         2 * bytes <= block * target.dramBytesPerCycle;
}
