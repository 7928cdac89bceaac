// A pipeline: each device has a run of layers, and the slowest sets the pace.
#include "Strategies.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

/// For each group, how long after it a stage that ends there is still sending.
/// A tensor can start to leave about halfway through the group that makes it.
static std::vector<double> cutCycles(func::FuncOp model,
                                     ArrayRef<GroupEstimate> groups,
                                     DenseMap<Operation *, size_t> groupOf,
                                     const Target &target) {
  auto groupOfValue = [&](Value value) {
    return groupOf.lookup(value.getDefiningOp());
  };
  // A view belongs with the last of what it looks at.
  for (Operation &op : model.front().without_terminator())
    if (!groupOf.contains(&op))
      for (Value operand : op.getOperands()) {
        size_t latest = std::max(groupOf.lookup(&op), groupOfValue(operand));
        groupOf[&op] = latest;
      }

  auto bandwidth = static_cast<double>(target.dram == Sharing::Shared
                                           ? target.dramBytesPerCycle
                                           : target.linkBytesPerCycle);
  struct Crossing {
    size_t first, last;
    double cycles;
  };
  std::vector<std::vector<Crossing>> born(groups.size());
  auto addTensor = [&](Value value) {
    size_t first = groupOfValue(value), last = first;
    for (Operation *user : value.getUsers())
      last = std::max(last, groupOf.lookup(user));
    born[first].push_back(
        {first, last,
         static_cast<double>(sharedBytes(value, {}, {})) / bandwidth});
  };
  llvm::for_each(model.getArguments(), addTensor);
  for (Operation &op : model.front().without_terminator())
    if (!isa<ConstantOp>(op))
      addTensor(op.getResult(0));

  std::vector<double> halfway, cycles;
  std::vector<Crossing> live;
  double now = 0;
  for (size_t index = 0; index < groups.size(); ++index) {
    halfway.push_back(now + groups[index].unchargedCycles() / 2);
    now += groups[index].unchargedCycles();
    llvm::append_range(live, born[index]);
    llvm::erase_if(
        live, [&](const Crossing &tensor) { return tensor.last <= index; });
    double sent = 0;
    for (const Crossing &tensor : live)
      sent = std::max(sent, halfway[tensor.first]) + tensor.cycles;
    cycles.push_back(std::max(sent - now, 0.0));
  }
  return cycles;
}

/// Where stages end if each takes as many groups as it can within `limit`.
/// Empty if some stage cannot take any.
static SmallVector<size_t>
cutWithin(double limit, ArrayRef<GroupEstimate> groups, ArrayRef<double> cuts) {
  SmallVector<size_t> ends;
  for (size_t begin = 0; begin < groups.size(); begin = ends.back()) {
    size_t end = begin;
    double cycles = 0;
    for (size_t index = begin; index < groups.size() && cycles <= limit;
         ++index) {
      cycles += groups[index].unchargedCycles();
      if (cycles + cuts[index] <= limit)
        end = index + 1;
    }
    if (end == begin)
      return {};
    ends.push_back(end);
  }
  return ends;
}

LogicalResult partition::splitIntoStages(func::FuncOp model,
                                         const Target &target,
                                         int64_t devices) {
  legalize(model, target);
  std::vector<FusedGroup> fused = findFusedGroups(model, target);
  auto estimates = estimateGroups(model, fused, target);
  if (failed(estimates))
    return failure();
  ArrayRef<GroupEstimate> groups = *estimates;
  DenseMap<Operation *, size_t> groupOf = numberByGroup(fused);
  std::vector<double> cuts = cutCycles(model, groups, groupOf, target);
  // Bisects for the least time per stage with which the devices are enough.
  double low = 0, high = 0;
  for (auto [group, cut] : llvm::zip(groups, cuts))
    high += group.cycles + cut;
  SmallVector<size_t> ends = {groups.size()};
  while (high - low > 1) {
    double limit = (low + high) / 2;
    SmallVector<size_t> tried = cutWithin(limit, groups, cuts);
    bool fits = !tried.empty() && std::ssize(tried) <= devices;
    (fits ? high : low) = limit;
    if (fits)
      ends = tried;
  }

  Splitter splitter(model);
  for (Operation *op : splitter.getOps()) {
    int64_t stage = 0;
    if (needsGroup(op))
      stage = llvm::upper_bound(ends, groupOf.lookup(op)) - ends.begin();
    for (Value operand : op->getOperands())
      stage = std::max(stage, splitter.homeOf(operand));
    splitter.compute(op, {}, stage);
  }
  splitter.finish();
  return success();
}
