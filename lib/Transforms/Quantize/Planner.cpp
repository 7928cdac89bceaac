// At a given price of a pass, each choice is made alone; the price is then
// bisected until the plan meets its bound.
#include "Planner.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Prices at which every choice is at its most accurate, and at its cheapest.
static constexpr double lowestPrice = 1e-20, highestPrice = 1e30;
/// These leave the price within 0.01%.
static constexpr int bisections = 20;

Planner::Planner(const Job &job, ArrayRef<Group> groups, ArrayRef<Layer> layers)
    : groups(groups), layers(layers), readers(groups.size()) {
  double macs = 0;
  for (auto [index, layer] : llvm::enumerate(layers)) {
    ProductOpInterface op = layer.op;
    macs += macShares.emplace_back(std::max<int64_t>(op.getMacs(), 1));
    readers[layer.input].push_back(index);
    if (layer.weights && layer.weights != layer.input)
      readers[*layer.weights].push_back(index);
  }
  for (double &share : macShares)
    share /= macs;
  // A byte that leaves the chip keeps the bus as long as this many passes keep
  // the array.
  const Target &target = job.target;
  double perByte = static_cast<double>(target.units * target.lanes) /
                   static_cast<double>(target.dramBytesPerCycle);
  for (const Group &group : groups) {
    int64_t elements = 0;
    for (Value value : group.values)
      elements = std::max(elements, sizeOf(value));
    // Many tensors stay on chip, and most operands move while the array works.
    double traffic = group.requirement ? 0.1 : 0.5;
    bitCosts.push_back(traffic * perByte * static_cast<double>(elements) / 8 /
                       macs);
  }
}

/// A layer's cost for each pass of its filters.
double Planner::tensorCost(const Plan &plan, size_t layer) const {
  double cost = macShares[layer];
  for (std::optional<size_t> group :
       {std::optional(layers[layer].input), layers[layer].weights})
    if (group)
      cost *= groups[*group].levels[plan.levels[*group]].format.passes();
  return cost;
}

/// Gives the layer's noise plus the price of its passes.
double Planner::chooseBlocks(Plan &plan, size_t layer, double price) const {
  price *= tensorCost(plan, layer);
  const std::optional<Filters> &filters = layers[layer].filters;
  if (!filters)
    return price;
  auto passes = llvm::map_to_vector(
      filters->formats, [](const Format &format) { return format.passes(); });
  double sum = 0;
  for (auto [choice, noise, share] :
       llvm::zip(plan.blocks[layer], filters->noise, filters->shares)) {
    double least = INFINITY;
    for (size_t n = 0; n < passes.size(); ++n)
      if (double value = noise[n] + price * share * passes[n]; value < least) {
        least = value;
        choice = n;
      }
    sum += least;
  }
  return sum;
}

void Planner::chooseLevel(Plan &plan, size_t group, double price) const {
  double least = INFINITY;
  uint8_t best = 0;
  for (auto [n, level] : llvm::enumerate(groups[group].levels)) {
    plan.levels[group] = n;
    double value =
        level.noise + price * bitCosts[group] * level.format.elementBits();
    for (size_t layer : readers[group])
      value += chooseBlocks(plan, layer, price);
    if (value < least) {
      least = value;
      best = n;
    }
  }
  plan.levels[group] = best;
}

double Planner::noiseOf(const Plan &plan, size_t layer) const {
  auto ofGroup = [&](size_t group) {
    return groups[group].levels[plan.levels[group]].noise;
  };
  const Layer &own = layers[layer];
  double noise = ofGroup(own.input) + (own.weights ? ofGroup(*own.weights) : 0);
  if (own.filters)
    for (auto [choice, block] :
         llvm::zip(plan.blocks[layer], own.filters->noise))
      noise += block[choice];
  return noise;
}

void Planner::total(Plan &plan) const {
  plan.noise = plan.passesPerMac = 0;
  for (auto [group, level] : llvm::zip(groups, plan.levels))
    plan.noise += group.levels[level].noise;
  for (auto [index, layer] : llvm::enumerate(layers)) {
    double passes = layer.filters ? 0 : 1;
    if (const std::optional<Filters> &filters = layer.filters)
      for (auto [choice, noise, share] :
           llvm::zip(plan.blocks[index], filters->noise, filters->shares)) {
        plan.noise += noise[choice];
        passes += share * filters->formats[choice].passes();
      }
    plan.passesPerMac += passes * tensorCost(plan, index);
  }
}

Plan Planner::cheapest() const {
  Plan plan{std::vector<uint8_t>(groups.size()), {}};
  for (const Layer &layer : layers)
    plan.blocks.emplace_back(layer.filters ? layer.filters->shares.size() : 0);
  total(plan);
  return plan;
}

Plan Planner::widest() const {
  Plan plan = cheapest();
  for (auto [group, level] : llvm::zip(groups, plan.levels))
    level = group.levels.size() - 1;
  for (auto [layer, blocks] : llvm::zip(layers, plan.blocks))
    if (layer.filters)
      llvm::fill(blocks, layer.filters->formats.size() - 1);
  total(plan);
  return plan;
}

Plan Planner::atPrice(double price) const {
  Plan plan = cheapest();
  // The second round settles products whose operands are both in groups.
  for (int round = 0; round < 2; ++round)
    for (size_t group = 0; group < groups.size(); ++group)
      chooseLevel(plan, group, price);
  for (size_t layer = 0; layer < layers.size(); ++layer)
    chooseBlocks(plan, layer, price);
  total(plan);
  return plan;
}

Plan Planner::bisect(double good, double bad,
                     function_ref<bool(const Plan &)> holds) const {
  for (int step = 0; step < bisections; ++step) {
    double middle = std::sqrt(good * bad);
    (holds(atPrice(middle)) ? good : bad) = middle;
  }
  return atPrice(good);
}

Plan Planner::withinNoise(double noise) const {
  auto holds = [&](const Plan &plan) { return plan.noise <= noise; };
  Plan plan = bisect(lowestPrice, highestPrice, holds);
  return holds(plan) ? plan : widest();
}

/// Where blocks are few, the next at the price may not fit while others do.
void Planner::spendRest(Plan &plan, double passesPerMac) const {
  struct Step {
    double worth, cost;
    uint8_t *choice;
  };
  std::vector<Step> steps;
  for (auto [index, layer] : llvm::enumerate(layers))
    if (const std::optional<Filters> &filters = layer.filters)
      for (auto [choice, noise, share] :
           llvm::zip(plan.blocks[index], filters->noise, filters->shares))
        if (share > 0 && choice + 1U < filters->formats.size()) {
          double cost = share * tensorCost(plan, index);
          steps.push_back(
              {(noise[choice] - noise[choice + 1]) / cost, cost, &choice});
        }
  llvm::sort(steps,
             [](const Step &a, const Step &b) { return a.worth > b.worth; });
  double rest = passesPerMac - plan.passesPerMac;
  for (const Step &step : steps)
    if (step.worth > 0 && step.cost <= rest) {
      rest -= step.cost;
      ++*step.choice;
    }
  total(plan);
}

Plan Planner::withinPasses(double passesPerMac) const {
  // The margin is for sums of shares that others add up in another order.
  double bound = std::max(passesPerMac - 1e-9, cheapest().passesPerMac);
  Plan plan = bisect(highestPrice, lowestPrice, [&](const Plan &each) {
    return each.passesPerMac <= bound;
  });
  spendRest(plan, bound);
  return plan;
}
