// Allocates terms and bits by Lagrangian relaxation. The multiplier is the
// noise that one pass a MAC is worth, its "price". At a given price each choice
// is made alone, and the price is bisected until the plan meets its bound.
#include "AssignFormats/Planner.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Prices at which every choice is at its most accurate, and at its cheapest.
static constexpr double lowestPrice = 1e-20, highestPrice = 1e30;
/// These leave the price within 0.01%.
static constexpr int bisections = 20;

Planner::Planner(const Target &target, ArrayRef<FormatGroup> groups,
                 ArrayRef<PlannedLayer> layers)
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
  double perByte = static_cast<double>(target.units * target.lanes) /
                   static_cast<double>(target.dramBytesPerCycle);
  for (const FormatGroup &group : groups) {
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
double Planner::tensorCost(const FormatPlan &plan, size_t layer) const {
  double cost = macShares[layer];
  for (std::optional<size_t> group :
       {std::optional(layers[layer].input), layers[layer].weights})
    if (group)
      cost *=
          groups[*group].precisions[plan.precisions[*group]].format.passes();
  return cost;
}

/// Gives the layer's noise plus the price of its passes.
double Planner::chooseBlocks(FormatPlan &plan, size_t layer,
                             double price) const {
  price *= tensorCost(plan, layer);
  const std::optional<WeightChoices> &filters = layers[layer].filters;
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

void Planner::choosePrecision(FormatPlan &plan, size_t group,
                              double price) const {
  double least = INFINITY;
  uint8_t best = 0;
  for (auto [n, precision] : llvm::enumerate(groups[group].precisions)) {
    plan.precisions[group] = n;
    double value = precision.noise +
                   price * bitCosts[group] * precision.format.elementBits();
    for (size_t layer : readers[group])
      value += chooseBlocks(plan, layer, price);
    if (value < least) {
      least = value;
      best = n;
    }
  }
  plan.precisions[group] = best;
}

FormatAssignment Planner::assignmentOf(const FormatPlan &plan) const {
  FormatAssignment assignment{.predictedNoise = plan.noise};
  for (auto [group, precision] : llvm::zip(groups, plan.precisions))
    for (Value value : group.values)
      assignment.tensors[value] = group.precisions[precision].format;
  for (auto [layer, blocks] : llvm::zip(layers, plan.blocks))
    if (const std::optional<WeightChoices> &filters = layer.filters)
      assignment.weights.insert({layer.op,
                                 {filters->grid, filters->formats, blocks,
                                  filters->exact.has_value()}});
  return assignment;
}

double Planner::noiseOf(const FormatPlan &plan, size_t layer) const {
  auto ofGroup = [&](size_t group) {
    return groups[group].precisions[plan.precisions[group]].noise;
  };
  const PlannedLayer &own = layers[layer];
  double noise = ofGroup(own.input) + (own.weights ? ofGroup(*own.weights) : 0);
  if (own.filters)
    for (auto [choice, block] :
         llvm::zip(plan.blocks[layer], own.filters->noise))
      noise += block[choice];
  return noise;
}

void Planner::total(FormatPlan &plan) const {
  plan.noise = plan.passesPerMac = 0;
  for (auto [group, precision] : llvm::zip(groups, plan.precisions))
    plan.noise += group.precisions[precision].noise;
  for (auto [index, layer] : llvm::enumerate(layers)) {
    double passes = layer.filters ? 0 : 1;
    if (const std::optional<WeightChoices> &filters = layer.filters)
      for (auto [choice, noise, share] :
           llvm::zip(plan.blocks[index], filters->noise, filters->shares)) {
        plan.noise += noise[choice];
        passes += share * filters->formats[choice].passes();
      }
    plan.passesPerMac += passes * tensorCost(plan, index);
  }
}

FormatPlan Planner::cheapest() const {
  FormatPlan plan{std::vector<uint8_t>(groups.size()), {}};
  for (const PlannedLayer &layer : layers)
    plan.blocks.emplace_back(layer.filters ? layer.filters->shares.size() : 0);
  total(plan);
  return plan;
}

FormatPlan Planner::widest() const {
  FormatPlan plan = cheapest();
  for (auto [group, precision] : llvm::zip(groups, plan.precisions))
    precision = group.precisions.size() - 1;
  for (auto [layer, blocks] : llvm::zip(layers, plan.blocks))
    if (layer.filters)
      llvm::fill(blocks, layer.filters->formats.size() - 1);
  total(plan);
  return plan;
}

FormatPlan Planner::atPrice(double price) const {
  FormatPlan plan = cheapest();
  // The second round settles products whose operands are both in groups.
  for (int round = 0; round < 2; ++round)
    for (size_t group = 0; group < groups.size(); ++group)
      choosePrecision(plan, group, price);
  for (size_t layer = 0; layer < layers.size(); ++layer)
    chooseBlocks(plan, layer, price);
  total(plan);
  return plan;
}

FormatPlan Planner::bisect(double good, double bad,
                           function_ref<bool(const FormatPlan &)> holds) const {
  for (int step = 0; step < bisections; ++step) {
    double middle = std::sqrt(good * bad);
    (holds(atPrice(middle)) ? good : bad) = middle;
  }
  return atPrice(good);
}

FormatPlan Planner::withinNoise(double noise) const {
  auto holds = [&](const FormatPlan &plan) { return plan.noise <= noise; };
  FormatPlan plan = bisect(lowestPrice, highestPrice, holds);
  return holds(plan) ? plan : widest();
}

/// Where blocks are few, the next at the price may not fit while others do.
void Planner::spendRest(FormatPlan &plan, double passesPerMac) const {
  struct Step {
    double worth, cost;
    uint8_t *choice;
  };
  std::vector<Step> steps;
  for (auto [index, layer] : llvm::enumerate(layers))
    if (const std::optional<WeightChoices> &filters = layer.filters)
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

FormatPlan Planner::withinPasses(double passesPerMac) const {
  // The margin is for sums of shares that others add up in another order.
  double bound = std::max(passesPerMac - 1e-9, cheapest().passesPerMac);
  FormatPlan plan =
      bisect(highestPrice, lowestPrice, [&](const FormatPlan &each) {
        return each.passesPerMac <= bound;
      });
  spendRest(plan, bound);
  return plan;
}
