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
static double costOf(Chain chain, const TrialResult &outcome) {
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
  /// For a legal model, which it does not change.
  BandChoice(func::FuncOp model, const Target &target)
      : model(model), target(target) {}

  FailureOr<Chains> run() {
    std::vector<FusedGroup> groups = findFusedGroups(model, target);
    // Bands get a half or a third of the neuron buffer. The rest is scratch,
    // and only compiling shows how much of that the groups need.
    std::array candidates = {
        findCandidateChains(groups, target.neuronBuffer / 2),
        findCandidateChains(groups, target.neuronBuffer / 3)};
    if (candidates[0].empty() && candidates[1].empty())
      return Chains();
    auto estimates = estimateGroups(model, groups, target);
    if (failed(estimates))
      return failure();
    SmallVector<Chains, 2> proposals;
    for (const Chains &some : candidates)
      if (Chains chains = chooseChains(some, groups, *estimates, target);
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
    TrialResult outcome;
  };

  /// Compiles a copy with these chains. Each of its groups is made a layer of
  /// its own, named by its number, so that the result has a timing for each.
  LogicalResult attempt(const Chains &chains) {
    if (llvm::any_of(
            trials, [&](const Trial &trial) { return trial.chains == chains; }))
      return success();
    FailureOr<TrialResult> outcome = compileTrial(
        model->getParentOfType<ModuleOp>(), target, [&](func::FuncOp copy) {
          std::vector<FusedGroup> groups = findFusedGroups(copy, target);
          for (auto [index, group] : llvm::enumerate(groups))
            for (Operation *op : group.ops)
              op->setAttr(layerAttrName,
                          StringAttr::get(op->getContext(), Twine(index)));
          fuseInBands(copy, groups, chains);
          return success();
        });
    if (failed(outcome))
      return failure();
    trials.push_back({chains, std::move(*outcome)});
    return success();
  }

  /// Mixes the trials: takes the chains that gained most over no bands at all,
  /// and skips any that overlaps one already taken.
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
  const Target &target;
  std::vector<Trial> trials;
};
} // namespace

LogicalResult partition::fuseBands(func::FuncOp model, const Target &target) {
  OwningOpRef<ModuleOp> copy = model->getParentOfType<ModuleOp>().clone();
  func::FuncOp legal = *copy->getOps<func::FuncOp>().begin();
  legalize(legal, target);
  FailureOr<Chains> chains = BandChoice(legal, target).run();
  if (succeeded(chains) && !chains->empty()) {
    legalize(model, target);
    fuseInBands(model, findFusedGroups(model, target), *chains);
  }
  return chains;
}
