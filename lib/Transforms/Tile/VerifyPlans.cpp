// Plans are attributes, which people edit. These are the rules that the planner
// keeps, and without which expanding a plan would give other bits. What merely
// does not fit a memory is found later.
#include "Product.h"

#include <map>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

/// Each gives the rule that a plan breaks, or nothing.
static StringRef faultOfProduct(const Group &group, const Plan &plan,
                                const Target &target) {
  Product product(group.head(), target);
  const Loops &loops = plan.loops;
  if (plan.tile.size() != 2)
    return "a data block has rows and columns";
  if (product.depthwise && loops.slice != 0)
    return "a depthwise product has no slices";
  if (loops.slice % product.alignment != 0)
    return "slices of power data must start on a byte (N1)";
  if (group.wholeRows &&
      std::min(loops.pass, loops.chunk) * target.lanes < product.filters)
    return "a reduction needs all channels in one chunk";
  return {};
}

static StringRef faultOfVectorGroup(const Group &group,
                                    ArrayRef<int64_t> tile) {
  if (tile.size() != spaceOf(group).size())
    return "a tile has a size for each axis";
  ArrayRef<int64_t> shape = group.shape;
  if (hasSegments(group) || shape.empty())
    return {};
  if (isa<PoolOp>(group.head()) && tile.front() != 1)
    return "a tile of a pooling is part of one image";
  if (int64_t run = tile[shape.size() - 1];
      run < shape.back() && run % alignmentOf(group) != 0)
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

static LogicalResult verifyAddresses(const Graph &graph) {
  // By device and address: the tensors that have begun, and may not have ended.
  std::map<std::pair<int64_t, int64_t>, const Root *> placed;
  SmallVector<const Root *> roots;
  for (const Root &root : graph.roots)
    if (root.address && !root.users.empty())
      roots.push_back(&root);
  std::ranges::sort(roots, {}, [](const Root *root) {
    return std::pair(root->users.front(), root);
  });

  for (const Root *root : roots) {
    Operation *op = root->value.getDefiningOp();
    int64_t begin = *root->address;
    if (begin < 0 || begin > graph.target.neuronBuffer - root->bytes)
      return op->emitOpError("has an address outside the neuron buffer");
    auto below = placed.lower_bound({root->device, begin + root->bytes});
    while (below != placed.begin()) {
      const Root &other = *(--below)->second;
      if (other.device != root->device || *other.address + other.bytes <= begin)
        break;
      bool isOverwritten = root->overwrites &&
                           &graph.roots[*root->overwrites] == &other &&
                           *other.address == begin;
      if (other.users.back() >= root->users.front() && !isOverwritten)
        return op->emitOpError()
               << "has an address that overlaps the result of '"
               << layerName(other.value.getDefiningOp())
               << "', which is still needed";
      below = placed.erase(below);
    }
    placed[{root->device, begin}] = root;
  }
  return success();
}

LogicalResult tile::verifyPlans(const Graph &graph, ArrayRef<Plan> plans) {
  for (auto [group, plan] : llvm::zip(graph.groups, plans)) {
    if (isa<TransferOp>(group.head()))
      continue;
    StringRef fault = isa<ProductOpInterface>(group.head())
                          ? faultOfProduct(group, plan, graph.target)
                          : faultOfVectorGroup(group, plan.tile);
    if (!fault.empty())
      return group.head()->emitOpError() << "has an invalid plan: " << fault;
  }
  return verifyAddresses(graph);
}
