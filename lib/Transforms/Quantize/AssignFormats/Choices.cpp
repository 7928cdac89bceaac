// Prices each choice in cycles, by the back end's own estimates.
#include "AssignFormats/Choices.h"

#include "Fit/Rescale.h"
#include "npu/Support/Arithmetic.h"
#include "npu/Transforms/Entries.h"
#include "npu/Transforms/Estimate.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// A unit's time counts this much where a busier one hides it, so that of two
/// choices with equal cycles the one with less work and energy wins.
static constexpr double hiddenShare = 0.05;

CountedRuns::CountedRuns(func::FuncOp model, const Target &target)
    : target(target) {
  auto module = model->getParentOfType<ModuleOp>();
  std::vector<EntryPoint> entries = getPlannedEntries(module);
  if (entries.empty() || !entries[0].cache)
    return;
  // Those with the fewest tokens come first, by their contexts.
  int64_t tokens = entries[0].cache->tokens;
  size_t middle =
      llvm::count_if(entries,
                     [&](const EntryPoint &entry) {
                       return entry.cache && entry.cache->tokens == tokens;
                     }) /
      2;
  decoding = makeEntry(module, middle, inDecoding);
  if (decoding)
    ownShare =
        static_cast<double>(tokens) / static_cast<double>(newTokensOf(model));
}

/// Of moving and converting a group's tensors.
static double cyclesOf(const FormatGroup &group, const Precision &precision,
                       const Target &target, const IRMapping &copies) {
  const Format &format = precision.format;
  double cycles = 0;
  for (Value original : group.values) {
    // Constants are mostly tables, of which few rows are read.
    if (isConstant(original))
      continue;
    Value value = copies.lookupOrDefault(original);
    cycles += precision.rescaling ? cyclesToRescale(value, target) : 0;
    if (precision.scalesRows && isReadByProduct(value))
      cycles += cyclesToScaleRows(value, target);
    Operation *op = value.getDefiningOp();
    if (isa_and_present<ReshapeOp, SliceOp, ConcatOp>(op))
      continue;
    auto bytes = static_cast<int64_t>(format.bytesFor(sizeOf(value)));
    // An input crosses the bus once. A tensor too large for the chip does
    // twice, unless it is cut into bands, and most of that overlaps with
    // compute.
    bool crossesBus = !op || bytes > target.neuronBuffer / 3;
    cycles += (crossesBus ? 0.5 : hiddenShare) * static_cast<double>(bytes) /
              static_cast<double>(target.dramBytesPerCycle);
    if (op && format.isPower())
      cycles += static_cast<double>(format.terms() *
                                    ceilDiv(sizeOf(value), target.vectorLanes));
  }
  return cycles;
}

/// For a layer that runs all its block terms.
static double cyclesOf(const ProductEstimate &estimate) {
  return std::max({estimate.matrix, estimate.output, estimate.bus}) +
         trafficCharge * estimate.bus + hiddenShare * estimate.matrix;
}

Choices::Choices(const CountedRuns &runs, ArrayRef<FormatGroup> groups,
                 ArrayRef<PlannedLayer> layers, ArrayRef<TableOption> tables)
    : groups(groups), layers(layers), tables(tables) {
  const Target &target = runs.target;
  for (const FormatGroup &group : groups) {
    Item &item = items.emplace_back(group.precisions.size());
    for (const Precision &precision : group.precisions)
      item.totals.push_back(
          {precision.noise, runs.sum([&](const IRMapping &copies) {
             return cyclesOf(group, precision, target, copies);
           })});
  }

  auto macsOf = [](const PlannedLayer &layer) {
    return static_cast<double>(
        std::max<int64_t>(ProductOpInterface(layer.op).getMacs(), 1));
  };
  double macs = llvm::sum_of(llvm::map_range(layers, macsOf), 0.0);
  for (const PlannedLayer &layer : layers) {
    items[layer.input].readers.push_back(items.size());
    if (layer.weights && layer.weights != layer.input)
      items[*layer.weights].readers.push_back(items.size());
    Item &item = items.emplace_back(std::max<size_t>(layer.options.size(), 1));
    for (const Precision &input : groups[layer.input].precisions) {
      std::optional<WeightFormat> estimated;
      Totals whole;
      auto add = [&](const WeightFormat &weights, double noise, double share) {
        if (std::exchange(estimated, weights) != weights)
          whole.cycles = runs.sum([&](const IRMapping &copies) {
            ProductEstimate estimate = estimateProduct(
                cast<ProductOpInterface>(copies.lookupOrDefault(
                    ProductOpInterface(layer.op).getOperation())),
                weights.after(input.scalesRows ? rowFormat() : input.format),
                target);
            whole.passesPerMac = estimate.passes;
            return cyclesOf(estimate);
          });
        item.totals.push_back(
            {noise, share * whole.cycles,
             share * whole.passesPerMac * macsOf(layer) / macs});
      };
      for (const WeightOption &option : layer.options)
        add(option.formats.format, option.noise, option.share);
      if (layer.weights)
        for (const Precision &weights : groups[*layer.weights].precisions)
          add({weights.format}, 0, 1);
    }
  }

  for (const TableOption &table : tables) {
    Value input = table.table.activation.input;
    double share = runs.sum([&](const IRMapping &copies) {
      return static_cast<double>(sizeOf(copies.lookupOrDefault(input))) /
             static_cast<double>(sizeOf(input));
    });
    items.push_back({2, {{table.noise, 0}, {0, share * table.savedCycles}}});
  }
}

Totals Choices::totalsOf(const Picked &picked, size_t item) const {
  if (item < groups.size() || item >= groups.size() + layers.size())
    return items[item].totals[picked[item]];
  const PlannedLayer &layer = layers[item - groups.size()];
  size_t weights = layer.weights.value_or(item);
  return items[item]
      .totals[picked[layer.input] * optionsOf(weights) + picked[weights]];
}

FormatAssignment Choices::assignmentOf(const Picked &picked) const {
  FormatAssignment assignment;
  ArrayRef<uint8_t> rest = picked;
  for (const FormatGroup &group : groups)
    for (const Precision &precision = group.precisions[rest.consume_front()];
         Value value : group.values) {
      assignment.formats[value] = precision.format;
      if (precision.scalesRows && isReadByProduct(value))
        assignment.rowScaled.insert(value);
      if (precision.rescaling)
        assignment.rescalings[value] = *precision.rescaling;
    }
  for (const PlannedLayer &layer : layers)
    if (uint8_t option = rest.consume_front(); !layer.weights)
      assignment.weights.insert({layer.op, layer.options[option].formats});
  for (const TableOption &option : tables)
    if (rest.consume_front() == 0)
      assignment.tables[option.table.activation.ops.front()] = option.table;
  for (size_t item = 0; item < size(); ++item)
    assignment.predictedNoise += totalsOf(picked, item).noise;
  return assignment;
}

double Choices::noiseOf(const Picked &picked, size_t layer) const {
  const PlannedLayer &own = layers[layer];
  return totalsOf(picked, own.input).noise +
         totalsOf(picked, own.weights.value_or(groups.size() + layer)).noise;
}
