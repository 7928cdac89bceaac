// Which tensors stay in the neuron buffer between groups. What they leave free
// while a group runs is that group's scratch.
#include "TilePlan.h"

#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

using Interval = std::array<int64_t, 2>;

/// A tensor is long-lived if it waits for more than `longLife` groups, and at
/// most `mostLongLived` of those are on chip at once. An unrolled loop may
/// leave thousands, and planning would take time cubic in their number. The
/// skip connections of ordinary networks stay within both limits.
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
class ResidencePlanner {
public:
  explicit ResidencePlanner(GroupedModel &model)
      : model(model), size(model.target.neuronBuffer),
        residents(model.groups.size()), longLived(model.groups.size()) {}

  FailureOr<std::vector<TilePlan>> run() {
    if (failed(checkWeightBuffer(model)))
      return failure();
    for (const FusedGroup &group : model.groups) {
      std::optional<TilePlan> plan = planGroup(model, group, size);
      if (!plan)
        return reportNeuronBuffer(model);
      plans.push_back(*plan);
    }

    // Large tensors save the most, and are the hardest to fit in later.
    auto order = llvm::to_vector(llvm::seq(model.storages.size()));
    llvm::sort(order, [&](size_t a, size_t b) {
      return std::pair(-model.storages[a].bytes, a) <
             std::pair(-model.storages[b].bytes, b);
    });
    for (size_t storage : order)
      if (!model.storages[storage].needsDram &&
          !model.storages[storage].users.empty())
        tryOnChip(model.storages[storage]);

    double instructions = 0;
    for (auto [group, plan, storages] :
         llvm::zip(model.groups, plans, residents)) {
      instructions += plan.instructions;
      if (instructions > maxInstructions)
        return reportInstructions(group.head());
      // Scratch is the top of the largest gap, where the tensors of
      // neighbouring groups are least in the way. It is half of the gap, or
      // room for eight tiles if that is more, so that frames are reused late.
      auto [begin, end] = largestGap(takenBy(storages), size);
      int64_t wanted = std::max(4 * plan.frames.scratch(), (end - begin) / 2);
      plan.scratch = {std::max(begin, end - wanted), end};
    }
    return plans;
  }

private:
  static Interval placeOf(const Storage &storage) {
    return {*storage.address, *storage.address + storage.bytes};
  }

  static SmallVector<Interval> takenBy(ArrayRef<const Storage *> storages) {
    return llvm::map_to_vector(
        storages, [](const Storage *storage) { return placeOf(*storage); });
  }

  static Interval largestGap(SmallVector<Interval> taken, int64_t size) {
    Interval largest = {0, 0};
    for (Interval gap : gapsBetween(std::move(taken), size))
      if (lengthOf(gap) >= lengthOf(largest))
        largest = gap;
    return largest;
  }

  bool mayOverwrite(const Storage &late, const Storage &early) const {
    return late.overwrites && &model.storages[*late.overwrites] == &early;
  }

  /// The address of a storage that it may share one with, or else the lowest
  /// free.
  std::optional<int64_t> findAddress(const Storage &storage,
                                     ArrayRef<const Storage *> others) const {
    auto mayShare = [&](const Storage *other) {
      return mayOverwrite(storage, *other) || mayOverwrite(*other, storage);
    };
    for (const Storage *partner : llvm::make_filter_range(others, mayShare)) {
      Interval place = placeOf(*partner);
      if (llvm::all_of(others, [&](const Storage *other) {
            auto [begin, end] = placeOf(*other);
            return end <= place[0] || begin >= place[1] ||
                   (mayShare(other) && begin == place[0]);
          }))
        return place[0];
    }
    for (Interval gap : gapsBetween(takenBy(others), size))
      if (lengthOf(gap) >= storage.bytes)
        return gap[0];
    return std::nullopt;
  }

  /// Keeps a storage on chip if the groups that run meanwhile are no slower for
  /// it.
  void tryOnChip(Storage &storage) {
    bool livesLong = storage.users.back() - storage.users.front() > longLife;
    MutableArrayRef<uint8_t> crowding = MutableArrayRef(longLived).slice(
        storage.users.front(),
        livesLong ? storage.users.back() - storage.users.front() : 0);
    if (llvm::is_contained(crowding, mostLongLived))
      return;
    SmallVector<size_t> meanwhile;
    llvm::SetVector<const Storage *> others;
    for (size_t index = storage.users.front(); index <= storage.users.back();
         ++index)
      if (deviceOf(model.groups[index].head()) == storage.device) {
        meanwhile.push_back(index);
        others.insert_range(residents[index]);
      }
    // A group cannot overlap with the one before if it overwrites what that one
    // reads. Avoiding those addresses takes room, so only tensors of up to a
    // sixteenth of the buffer do.
    if (size_t first = storage.users.front();
        first > 0 && storage.bytes <= size / 16 &&
        deviceOf(model.groups[first - 1].head()) == storage.device) {
      llvm::SetVector<const Storage *> lately = others;
      lately.insert_range(residents[first - 1]);
      storage.address = findAddress(storage, lately.getArrayRef());
    }
    if (!storage.address)
      storage.address = findAddress(storage, others.getArrayRef());
    if (!storage.address)
      return;
    std::optional<std::vector<TilePlan>> changed = replan(storage, meanwhile);
    if (!changed) {
      storage.address.reset();
      return;
    }
    for (auto [index, plan] : llvm::zip(meanwhile, *changed)) {
      plans[index] = plan;
      residents[index].push_back(&storage);
    }
    for (uint8_t &count : crowding)
      ++count;
  }

  std::optional<std::vector<TilePlan>>
  replan(const Storage &storage, ArrayRef<size_t> meanwhile) const {
    std::vector<TilePlan> changed;
    double gain = 0;
    for (size_t index : meanwhile) {
      SmallVector<Interval> taken = takenBy(residents[index]);
      taken.push_back(placeOf(storage));
      int64_t scratch = lengthOf(largestGap(taken, size));
      std::optional<TilePlan> plan = plans[index];
      if (llvm::binary_search(storage.users, index) ||
          plan->frames.scratch() > scratch)
        plan = planGroup(model, model.groups[index], scratch);
      if (!plan)
        return std::nullopt;
      gain += plans[index].cycles - plan->cycles;
      changed.push_back(*plan);
    }
    return gain >= 0 ? std::optional(changed) : std::nullopt;
  }

  GroupedModel &model;
  int64_t size;
  /// For each group, what is on chip while it runs.
  std::vector<SmallVector<const Storage *>> residents;
  std::vector<uint8_t> longLived;
  std::vector<TilePlan> plans;
};
} // namespace

FailureOr<std::vector<TilePlan>> tile::planModel(GroupedModel &model) {
  return ResidencePlanner(model).run();
}
