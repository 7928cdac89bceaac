// Which of the chains that promise a gain really have one, once compiled.
#include "Strategies.h"
#include "Trial.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

using Chains = std::vector<Chain>;

static double charged(int64_t cycles, int64_t busCycles) {
  return static_cast<double>(cycles) +
         trafficCharge * static_cast<double>(busCycles);
}

/// From the end of the group before a chain to the end of its own last.
static double costOf(Chain chain, const Outcome &outcome) {
  auto groupAt = [&](size_t index) {
    return outcome.layers.lookup(std::to_string(index));
  };
  int64_t start = chain.begin > 0 ? groupAt(chain.begin - 1).finish : 0;
  int64_t finish = start, busCycles = 0;
  for (size_t index = chain.begin; index < chain.end; ++index) {
    finish = std::max(finish, groupAt(index).finish);
    busCycles += groupAt(index).busCycles;
  }
  return charged(finish - start, busCycles);
}

namespace {
class BandChoice {
public:
  BandChoice(func::FuncOp model, ArrayRef<GroupEstimate> groups,
             const Target &target)
      : model(model), groups(groups), target(target) {}

  FailureOr<Chains> run() {
    SmallVector<Chains, 2> proposals;
    for (int64_t share : {2, 3})
      if (Chains chains =
              findChains(groups, target, target.neuronBuffer / share);
          !chains.empty())
        proposals.push_back(chains);
    if (proposals.empty())
      return Chains();
    if (failed(attempt({})))
      return failure();
    for (const Chains &chains : proposals)
      if (failed(attempt(chains)))
        return failure();
    if (failed(attempt(bestOfEach())))
      return failure();
    return llvm::min_element(
               trials,
               [](const Trial &a, const Trial &b) {
                 return charged(a.outcome.cycles, a.outcome.busCycles) <
                        charged(b.outcome.cycles, b.outcome.busCycles);
               })
        ->chains;
  }

private:
  struct Trial {
    Chains chains;
    Outcome outcome;
  };

  /// In the copy each group is a layer, named by its number.
  LogicalResult attempt(const Chains &chains) {
    if (llvm::any_of(
            trials, [&](const Trial &trial) { return trial.chains == chains; }))
      return success();
    FailureOr<Outcome> outcome = tryOut(
        model->getParentOfType<ModuleOp>(), target,
        [&](func::FuncOp copy, const IRMapping &copies) {
          std::vector<GroupEstimate> copied = groups;
          for (auto [index, group] : llvm::enumerate(copied))
            for (Operation *&op : group.ops) {
              op = copies.lookup(op);
              op->setAttr(layerAttrName,
                          StringAttr::get(op->getContext(), Twine(index)));
            }
          fuseInBands(copy, copied, chains);
          return success();
        });
    if (failed(outcome))
      return failure();
    trials.push_back({chains, std::move(*outcome)});
    return success();
  }

  /// The chains that gained most over no bands at all, as far as they are
  /// apart.
  Chains bestOfEach() const {
    std::vector<std::pair<double, Chain>> losses;
    for (const Trial &trial : trials)
      for (Chain chain : trial.chains)
        losses.emplace_back(costOf(chain, trial.outcome) -
                                costOf(chain, trials.front().outcome),
                            chain);
    llvm::sort(losses);
    Chains chosen;
    for (auto [loss, chain] : losses)
      if (loss < 0 && llvm::all_of(
                          chosen,
                          [&](Chain other) {
                            return other.end <= chain.begin ||
                                   chain.end <= other.begin;
                          }))
        chosen.push_back(chain);
    llvm::sort(chosen);
    return chosen;
  }

  func::FuncOp model;
  ArrayRef<GroupEstimate> groups;
  const Target &target;
  std::vector<Trial> trials;
};
} // namespace

LogicalResult partition::fuseBands(func::FuncOp model, const Target &target) {
  FailureOr<std::vector<GroupEstimate>> groups = estimateGroups(model, target);
  if (failed(groups))
    return failure();
  FailureOr<Chains> chains = BandChoice(model, *groups, target).run();
  if (succeeded(chains) && !chains->empty())
    fuseInBands(model, *groups, *chains);
  return chains;
}
