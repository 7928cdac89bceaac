// Which tensors stay in the neuron buffer between groups. What they leave free
// while a group runs is that group's scratch.
#include "Plan.h"

#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

using Interval = std::array<int64_t, 2>;

/// Only so many tensors that outlive so many groups are on chip at once. An
/// unrolled loop may leave thousands, and time would grow with their cube.
static constexpr size_t longLife = 128;
static constexpr uint8_t mostLongLived = 16;

/// The parts of 0 to `size` that no interval covers.
static SmallVector<Interval> gapsBetween(SmallVector<Interval> taken,
                                         int64_t size) {
  taken.push_back({size, size});
  llvm::sort(taken);
  SmallVector<Interval> gaps;
  int64_t free = 0;
  for (auto [begin, end] : taken) {
    if (begin > free)
      gaps.push_back({free, begin});
    free = std::max(free, end);
  }
  return gaps;
}

static int64_t lengthOf(Interval interval) { return interval[1] - interval[0]; }

namespace {
class Planner {
public:
  explicit Planner(Graph &graph)
      : graph(graph), size(graph.target.neuronBuffer),
        residents(graph.groups.size()), longLived(graph.groups.size()) {}

  FailureOr<std::vector<Plan>> run() {
    if (failed(checkWeightBuffer(graph)))
      return failure();
    for (const Group &group : graph.groups) {
      std::optional<Plan> plan = planGroup(graph, group, size);
      if (!plan)
        return reportNeuronBuffer(graph);
      plans.push_back(*plan);
    }

    // Large tensors save the most, and are the hardest to fit in later.
    auto order = llvm::to_vector(llvm::seq(graph.roots.size()));
    llvm::sort(order, [&](size_t a, size_t b) {
      return std::pair(-graph.roots[a].bytes, a) <
             std::pair(-graph.roots[b].bytes, b);
    });
    for (size_t root : order)
      if (!graph.roots[root].needsDram && !graph.roots[root].users.empty())
        tryOnChip(graph.roots[root]);

    double instructions = 0;
    for (auto [group, plan, roots] :
         llvm::zip(graph.groups, plans, residents)) {
      instructions += plan.instructions;
      if (instructions > maxInstructions)
        return reportInstructions(group.head());
      // Tensors fill the buffer from below, so neighbouring groups are least in
      // the way at the top.
      auto [begin, end] = largestGap(takenBy(roots), size);
      int64_t wanted = std::max(4 * plan.frames.scratch(), (end - begin) / 2);
      plan.scratch = {std::max(begin, end - wanted), end};
    }
    return plans;
  }

private:
  static Interval placeOf(const Root &root) {
    return {*root.address, *root.address + root.bytes};
  }

  static SmallVector<Interval> takenBy(ArrayRef<const Root *> roots) {
    return llvm::map_to_vector(roots,
                               [](const Root *root) { return placeOf(*root); });
  }

  static Interval largestGap(SmallVector<Interval> taken, int64_t size) {
    Interval largest = {0, 0};
    for (Interval gap : gapsBetween(std::move(taken), size))
      if (lengthOf(gap) >= lengthOf(largest))
        largest = gap;
    return largest;
  }

  bool mayOverwrite(const Root &late, const Root &early) const {
    return late.overwrites && &graph.roots[*late.overwrites] == &early;
  }

  /// The address of a root that it may share one with, or else the lowest free.
  std::optional<int64_t> findAddress(const Root &root,
                                     ArrayRef<const Root *> others) const {
    auto mayShare = [&](const Root *other) {
      return mayOverwrite(root, *other) || mayOverwrite(*other, root);
    };
    for (const Root *partner : llvm::make_filter_range(others, mayShare)) {
      Interval place = placeOf(*partner);
      if (llvm::all_of(others, [&](const Root *other) {
            auto [begin, end] = placeOf(*other);
            return end <= place[0] || begin >= place[1] ||
                   (mayShare(other) && begin == place[0]);
          }))
        return place[0];
    }
    for (Interval gap : gapsBetween(takenBy(others), size))
      if (lengthOf(gap) >= root.bytes)
        return gap[0];
    return std::nullopt;
  }

  /// Keeps a root on chip if the groups that run meanwhile are no slower for
  /// it.
  void tryOnChip(Root &root) {
    bool livesLong = root.users.back() - root.users.front() > longLife;
    MutableArrayRef<uint8_t> crowding = MutableArrayRef(longLived).slice(
        root.users.front(),
        livesLong ? root.users.back() - root.users.front() : 0);
    if (llvm::is_contained(crowding, mostLongLived))
      return;
    SmallVector<size_t> meanwhile;
    llvm::SetVector<const Root *> others;
    for (size_t index = root.users.front(); index <= root.users.back(); ++index)
      if (deviceOf(graph.groups[index].head()) == root.device) {
        meanwhile.push_back(index);
        others.insert_range(residents[index]);
      }
    // Groups overlap at their ends unless one overwrites what the one before
    // reads. Only small tensors keep clear of that, since it takes room.
    if (size_t first = root.users.front();
        first > 0 && root.bytes <= size / 16 &&
        deviceOf(graph.groups[first - 1].head()) == root.device) {
      llvm::SetVector<const Root *> lately = others;
      lately.insert_range(residents[first - 1]);
      root.address = findAddress(root, lately.getArrayRef());
    }
    if (!root.address)
      root.address = findAddress(root, others.getArrayRef());
    if (!root.address)
      return;
    std::optional<std::vector<Plan>> changed = replan(root, meanwhile);
    if (!changed) {
      root.address.reset();
      return;
    }
    for (auto [index, plan] : llvm::zip(meanwhile, *changed)) {
      plans[index] = plan;
      residents[index].push_back(&root);
    }
    for (uint8_t &count : crowding)
      ++count;
  }

  std::optional<std::vector<Plan>> replan(const Root &root,
                                          ArrayRef<size_t> meanwhile) const {
    std::vector<Plan> changed;
    double gain = 0;
    for (size_t index : meanwhile) {
      SmallVector<Interval> taken = takenBy(residents[index]);
      taken.push_back(placeOf(root));
      int64_t scratch = lengthOf(largestGap(taken, size));
      std::optional<Plan> plan = plans[index];
      if (llvm::binary_search(root.users, index) ||
          plan->frames.scratch() > scratch)
        plan = planGroup(graph, graph.groups[index], scratch);
      if (!plan)
        return std::nullopt;
      gain += plans[index].cycles - plan->cycles;
      changed.push_back(*plan);
    }
    return gain >= 0 ? std::optional(changed) : std::nullopt;
  }

  Graph &graph;
  int64_t size;
  /// For each group, what is on chip while it runs.
  std::vector<SmallVector<const Root *>> residents;
  std::vector<uint8_t> longLived;
  std::vector<Plan> plans;
};
} // namespace

FailureOr<std::vector<Plan>> tile::planModel(Graph &graph) {
  return Planner(graph).run();
}
