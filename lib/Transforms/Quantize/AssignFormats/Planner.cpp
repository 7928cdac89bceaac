// Solves a knapsack problem by Lagrangian relaxation. The multiplier is the
// noise that a unit of cost is worth, its "price". At a given price each choice
// is made alone, and the price is bisected until the plan meets its bound.
// Single moves then use up what is left.
#include "AssignFormats/Planner.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Prices at which every choice is at its most accurate, and at its cheapest.
static constexpr double lowestPrice = 1e-30, highestPrice = 1e30;
/// These leave the price within 0.02%.
static constexpr int bisections = 20;

FormatPlan Planner::planOf(Picked picked) const {
  Totals sum;
  for (size_t item = 0; item < choices.size(); ++item)
    sum = sum + choices.totalsOf(picked, item);
  return {sum, std::move(picked)};
}

/// All that depends on an item's option.
Totals Planner::around(const Picked &picked, size_t item) const {
  Totals sum = choices.totalsOf(picked, item);
  for (size_t reader : choices.readersOf(item))
    sum = sum + choices.totalsOf(picked, reader);
  return sum;
}

FormatPlan Planner::atPrice(Measure cost, double price) const {
  Picked picked(choices.size());
  // Gives an item its best option, with the best of its readers for that.
  auto choose = [&](size_t item, auto &self) -> double {
    auto valueWith = [&](size_t option) {
      picked[item] = option;
      Totals own = choices.totalsOf(picked, item);
      // Where passes are the cost, cycles only break ties.
      constexpr double tieBreak = 1e-12;
      double value = own.noise + price * (own.*cost + tieBreak * own.cycles);
      for (size_t reader : choices.readersOf(item))
        value += self(reader, self);
      return value;
    };
    auto values =
        llvm::map_to_vector<64>(llvm::seq(choices.optionsOf(item)), valueWith);
    return valueWith(llvm::min_element(values) - values.begin());
  };
  // The second round settles products whose operands are both in groups.
  for (int round = 0; round < 2; ++round)
    for (size_t item = 0; item < choices.size(); ++item)
      choose(item, choose);
  return planOf(std::move(picked));
}

FormatPlan Planner::cheapest(Measure cost) const {
  return atPrice(cost, highestPrice);
}

FormatPlan Planner::widest() const {
  Picked picked;
  for (size_t item = 0; item < choices.size(); ++item)
    picked.push_back(choices.optionsOf(item) - 1);
  return planOf(std::move(picked));
}

/// Changes one item at a time. While the plan is past its bound, it takes the
/// move that gets nearer at the best rate. Within it, it takes the largest gain
/// that fits.
void Planner::makeMoves(FormatPlan &plan, const Problem &problem) const {
  // A plan with more items than this has steps too fine to matter.
  constexpr int mostMoves = 64;
  const auto &[objective, bounded, most] = problem;
  for (int move = 0; move < mostMoves; ++move) {
    double excess = plan.*bounded - most, bestWorth = 0;
    std::pair<size_t, uint8_t> best;
    for (auto [item, option] : llvm::enumerate(plan.picked)) {
      Totals before = around(plan.picked, item);
      uint8_t own = option;
      for (option = 0; option < choices.optionsOf(item); ++option) {
        Totals change = around(plan.picked, item) - before;
        double worth = change.*bounded <= -excess ? -(change.*objective) : 0;
        if (excess > 0)
          worth = std::min(-(change.*bounded), excess) /
                  std::max(change.*objective, 1e-30);
        if (worth > bestWorth)
          std::tie(bestWorth, best) = std::pair(worth, std::pair(item, option));
      }
      option = own;
    }
    if (bestWorth == 0)
      return;
    plan.picked[best.first] = best.second;
    plan = planOf(std::move(plan.picked));
  }
}

FormatPlan Planner::solve(const Problem &problem) const {
  bool boundsNoise = problem.bounded == &Totals::noise;
  Measure cost = boundsNoise ? problem.objective : problem.bounded;
  auto holds = [&](const FormatPlan &plan) {
    return plan.*problem.bounded <= problem.most;
  };
  double good = boundsNoise ? lowestPrice : highestPrice,
         bad = boundsNoise ? highestPrice : lowestPrice;
  for (int step = 0; step < bisections; ++step) {
    double middle = std::sqrt(good * bad);
    (holds(atPrice(cost, middle)) ? good : bad) = middle;
  }
  // One large choice may lie between the two prices, so both are finished.
  FormatPlan inside = atPrice(cost, good), outside = atPrice(cost, bad);
  if (!holds(inside))
    return boundsNoise ? widest() : inside;
  makeMoves(inside, problem);
  makeMoves(outside, problem);
  return holds(outside) &&
                 outside.*problem.objective < inside.*problem.objective
             ? outside
             : inside;
}

FormatPlan Planner::withinNoise(double noise) const {
  return solve({&Totals::cycles, &Totals::noise, noise});
}

FormatPlan Planner::withinCost(Measure cost, double most) const {
  // The margin is for sums of shares that others add up in another order.
  return solve({&Totals::noise, cost,
                std::max(most * (1 + 1e-12), cheapest(cost).*cost)});
}
