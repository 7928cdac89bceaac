// Plans are attributes, which people edit. These are the rules that the planner
// keeps, and without which expanding a plan would give other bits. What merely
// does not fit a memory is found later.
#include "Product.h"

#include <map>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

StringRef tile::faultOfProduct(const FusedGroup &group, const TilePlan &plan,
                               const Target &target) {
  Product product(group.head(), target, 1);
  const ProductLoops &loops = plan.loops;
  if (loops.fold > product.mostFold())
    return "only an ungrouped convolution folds, within its rows and the lanes";
  if (loops.sharers > 1 &&
      (loops.fold > 1 || !product.mayShare(loops.sharers) ||
       TermLayout(product.op, target).sharers % loops.sharers != 0))
    return "channel groups can share only a second term whose codes are equal";
  if (product.depthwise && loops.slice != 0)
    return "a depthwise product has no slices";
  if (loops.slice % product.alignment != 0)
    return "slices of power data must start on a byte (N1)";
  if (group.wholeRows &&
      std::min(loops.slab, loops.chunk) * loops.sharers * target.lanes <
          product.filters)
    return "a reduction needs all channels in one chunk";
  return {};
}

StringRef tile::faultOfVectorGroup(const FusedGroup &group,
                                   const TilePlan &plan, const Target &target) {
  ArrayRef<int64_t> tile = plan.tile;
  if (tile.size() != tileSpaceOf(group, target).size())
    return "a tile has a size for each axis";
  ArrayRef<int64_t> shape = group.shape;
  if (hasSegments(group) || shape.empty())
    return {};
  if (isa<PoolOp>(group.head()) && tile.front() != 1)
    return "a tile of a pooling is part of one image";
  if (int64_t run = tile[shape.size() - 1];
      run < shape.back() && run % tileAlignmentOf(group) != 0)
    return "tiles of power data must start on a byte (N1)";
  bool isWhole = true;
  for (size_t axis = shape.size(); group.wholeRows && axis-- > 0;) {
    bool wasWhole = isWhole;
    isWhole &= tile[axis] >= shape[axis];
    if (axis + 1 == shape.size()
            ? !isWhole
            : !wasWhole && std::min(tile[axis], shape[axis]) > 1)
      return "a reduction needs tiles that are runs of whole rows (U7)";
  }
  return {};
}

static LogicalResult verifyAddresses(const GroupedModel &model) {
  // By device and address: the tensors that have begun, and may not have ended.
  std::map<std::pair<int64_t, int64_t>, const Storage *> placed;
  SmallVector<const Storage *> storages;
  for (const Storage &storage : model.storages)
    if (storage.address && !storage.users.empty())
      storages.push_back(&storage);
  std::ranges::sort(storages, {}, [](const Storage *storage) {
    return std::pair(storage->users.front(), storage);
  });

  for (const Storage *storage : storages) {
    Operation *op = storage->value.getDefiningOp();
    int64_t begin = *storage->address;
    if (begin > model.target.neuronBuffer - storage->bytes)
      return op->emitOpError("has an address outside the neuron buffer");
    auto below = placed.lower_bound({storage->device, begin + storage->bytes});
    while (below != placed.begin()) {
      const Storage &other = *(--below)->second;
      if (other.device != storage->device ||
          *other.address + other.bytes <= begin)
        break;
      bool isOverwritten = storage->overwrites &&
                           &model.storages[*storage->overwrites] == &other &&
                           *other.address == begin;
      if (other.users.back() >= storage->users.front() && !isOverwritten)
        return op->emitOpError()
               << "has an address that overlaps the result of '"
               << layerName(other.value.getDefiningOp())
               << "', which is still needed";
      below = placed.erase(below);
    }
    placed[{storage->device, begin}] = storage;
  }
  return success();
}

LogicalResult tile::verifyPlans(const GroupedModel &model,
                                ArrayRef<TilePlan> plans) {
  for (auto [group, plan] : llvm::zip(model.groups, plans)) {
    Lowering::Check *check = loweringOf(group).check;
    StringRef fault = check ? check(group, plan, model.target) : "";
    if (!fault.empty())
      return group.head()->emitOpError() << "has an invalid plan: " << fault;
  }
  return verifyAddresses(model);
}
