// Predicts the noise of rounding each weight block.
#include "AssignFormats/WeightNoise.h"

#include "Common/Overflow.h"
#include "Common/PowerFormats.h"
#include "Common/TensorBatch.h"
#include "Fit/ErrorMetric.h"
#include "Fit/Filters.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
/// Prices the plain rounding of one layer's weights as compensation would leave
/// it.
class NoisePredictor {
public:
  NoisePredictor(const QuantizeContext &context, ProductOpInterface op,
                 ArrayRef<const Tensor *> inputs, const TensorProfile &result);
  WeightChoices filters() const;

private:
  std::vector<double> blockNoise(const Format &format, const BlockGrid &grid,
                                 int64_t channelStep = 1) const;
  Format bestFormat(unsigned terms) const;
  void listFormats(WeightChoices &filters) const;

  const QuantizeContext &context;
  mutable ProductOpInterface op;
  Requirement requirement;
  ProductShape shape;
  ArrayRef<double> sensitivity;
  Tensor tensor;
  std::vector<float> weights;
  /// [groups, depth]: what an error of 1 in a weight adds to its sum's noise.
  std::vector<float> costs;
};
} // namespace

NoisePredictor::NoisePredictor(const QuantizeContext &context,
                               ProductOpInterface op,
                               ArrayRef<const Tensor *> inputs,
                               const TensorProfile &result)
    : context(context), op(op), requirement(context.requirementsOf(op).weights),
      shape(op), sensitivity(result.sumSensitivity),
      tensor(tensorOf(op.getWeights())), weights(tensor.toFloats()),
      costs(shape.groups * shape.depth) {
  bool fitted = isFitted(context, op);
  bool hasChoice = requirement.isPower() && !requirement.terms;
  LayerInputs windows(shape, inputs);
  inParallel(shape.groups, [&](int64_t group) {
    double coherence =
        result.coherence(group * shape.filters(), shape.filters());
    Moments moments =
        measureMoments({windows, group, coherence}, fitted && hasChoice);
    ErrorMetric metric =
        ErrorMetric::fromMoments(moments, std::vector<float>(shape.depth, 1));
    // A fit also moves the mean error into the bias.
    for (auto [place, k] : llvm::enumerate(metric.order))
      costs[group * shape.depth + k] =
          metric.residualCost(static_cast<int64_t>(place)) +
          (fitted ? 0
                  : static_cast<float>(1 + coherence) * moments.means[k] *
                        moments.means[k]);
  });
}

std::vector<double> NoisePredictor::blockNoise(const Format &format,
                                               const BlockGrid &grid,
                                               int64_t channelStep) const {
  Codec codec(format);
  int64_t depth = shape.depth;
  // The fewer the weights, the better the luckiest scale suits them.
  constexpr double luckyWeights = 14;
  double luck = 1 + luckyWeights / static_cast<double>(depth);
  // The peak itself would be exact at the top, which flatters a short filter.
  float offTop = format.isPower() ? 1.17F : 0.99F;
  std::vector<double> noise(grid.size());
  std::vector<float> scaled(depth);
  for (int64_t channel = 0; channel < shape.channels; channel += channelStep) {
    ArrayRef<float> filter = ArrayRef(weights).slice(channel * depth, depth);
    float scale = std::max(peakOf(filter), leastPeak) / topOf(format) / offTop;
    for (auto [to, weight] : llvm::zip(scaled, filter))
      to = weight / scale;
    std::vector<float> rounded = roundTrip(codec, scaled);
    const float *cost = &costs[channel / shape.filters() * depth];
    for (int64_t first = 0; first < depth; first += grid.units) {
      double sum = 0;
      for (int64_t k = first; k < std::min(first + grid.units, depth); ++k)
        sum += cost[k] * (scaled[k] - rounded[k]) * (scaled[k] - rounded[k]);
      noise[grid.of(channel, first)] +=
          sum * scale * scale * sensitivity[channel] / luck;
    }
  }
  return noise;
}

Format NoisePredictor::bestFormat(unsigned terms) const {
  // So many weights rank the tables as all of them would.
  constexpr int64_t enoughWeights = 1 << 16;
  int64_t step = 1 + shape.channels * shape.depth / enoughWeights;
  double limit = operandLimits(context, op).weights;
  Format best;
  std::optional<double> least;
  for (const Shifts &shifts : shiftsFor(terms)) {
    Format format =
        narrowed(unitFormat(context, requirement.name, terms, shifts), limit);
    double noise = blockNoise(format, BlockGrid(shape), step)[0];
    if (!least || noise < clearlyLess * *least)
      std::tie(best, least) = std::pair(format, noise);
  }
  return best;
}

/// Where the weights can be exact, the last format is the one that holds them.
void NoisePredictor::listFormats(WeightChoices &filters) const {
  unsigned fewest = requirement.terms.value_or(1);
  unsigned most =
      requirement.isPower() ? requirement.terms.value_or(maxTerms) : 1;
  filters.exact = ShortWeights::find(tensor, shape.depth);
  std::optional<Format> exact;
  if (filters.exact)
    exact = filters.exact->cheapestFormat(context, requirement.name, fewest);
  if (exact && exact->terms() <= most) {
    most = exact->terms();
    if (most <= shortSumTerms && !context.options.maxPasses)
      fewest = most;
  } else {
    filters.exact.reset();
  }
  for (unsigned terms = fewest; terms <= most; ++terms)
    filters.formats.push_back(
        filters.exact && terms == most ? *exact : bestFormat(terms));
}

WeightChoices NoisePredictor::filters() const {
  WeightChoices filters{BlockGrid(shape)};
  listFormats(filters);
  // Blocks may differ in their terms only where a term left out can be zero.
  if (!filters.exact && filters.formats.size() > 1 &&
      op.getWeights().hasOneUse() && !context.options.rounding &&
      llvm::all_of(filters.formats, hasZeroCodes))
    filters.grid = BlockGrid(shape, context.target);
  filters.shares = filters.grid.shares();
  // Blocks of zeros cost nothing, and the model's MACs are all in the others.
  std::vector<uint8_t> live = liveTerms(tensor, filters.grid);
  double liveShare = std::transform_reduce(live.begin(), live.end(),
                                           filters.shares.begin(), 0.0);
  for (auto [share, isLive] : llvm::zip(filters.shares, live))
    share = isLive == 0 ? 0 : share / liveShare;
  filters.noise.resize(filters.shares.size());
  int64_t inexact = std::ssize(filters.formats) - (filters.exact ? 1 : 0);
  inParallel(inexact, [&](int64_t n) {
    for (auto [block, noise] :
         llvm::zip(filters.noise, blockNoise(filters.formats[n], filters.grid)))
      block[n] = std::isfinite(noise) ? noise : 0;
  });
  return filters;
}

std::vector<PlannedLayer>
quantizer::predictWeightNoise(const QuantizeContext &context,
                              const Interpreter &interpreter,
                              ArrayRef<Inputs> inputs, const Profile &profile,
                              ArrayRef<FormatGroup> groups) {
  DenseMap<Value, size_t> groupOf;
  for (auto [index, group] : llvm::enumerate(groups))
    for (Value value : group.values)
      groupOf[value] = index;

  size_t total = context.products().size();
  std::vector<PlannedLayer> layers;
  TensorBatch batch(context, interpreter, inputs);
  for (Operation &op : context.body().without_terminator()) {
    auto product = dyn_cast<ProductOpInterface>(op);
    if (product && holdsFloats(product.getWeights())) {
      context.report("Surveying layers", layers.size(), total);
      PlannedLayer layer{product, groupOf.at(product.getInput())};
      if (hasFilters(product))
        layer.filters =
            NoisePredictor(context, product, batch.of(product.getInput()),
                           profile.tensors.at(op.getResult(0)))
                .filters();
      else
        layer.weights = groupOf.at(product.getWeights());
      layers.push_back(std::move(layer));
    }
    if (layers.size() == total)
      break;
    if (!isa<ConstantOp>(op))
      batch.run(&op);
    batch.release(&op);
  }
  context.report("Surveying layers", total, total);
  return layers;
}
