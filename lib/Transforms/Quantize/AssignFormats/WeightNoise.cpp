// Predicts the noise of rounding each weight block.
#include "AssignFormats/WeightNoise.h"

#include "Common/Overflow.h"
#include "Common/PowerFormats.h"
#include "Common/TensorBatch.h"
#include "Fit/ErrorMetric.h"
#include "Fit/Filters.h"
#include "Fit/Rounder.h"
#include "npu/Transforms/Estimate.h"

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
  std::vector<WeightOption> options() const;

private:
  std::vector<double> blockNoise(const WeightFormat &format,
                                 const BlockGrid &grid,
                                 int64_t channelStep = 1) const;
  WeightOption whole(const WeightFormat &format) const;
  Format term() const {
    return narrowed(unitFormat(context, requirement.name, 1, {}), limit);
  }
  ProductEstimate estimateWith(const WeightFormat &format) const {
    return estimateProduct(op, format.after(Format::fixed(8, true, 0)),
                           context.target);
  }
  Format widened(unsigned terms) const;
  WeightFormat bestFormat(unsigned terms) const;
  std::optional<WeightFormat> sideBySide(unsigned terms) const;
  std::optional<Format> exactFormat(const ShortWeights &exact) const;
  std::vector<WeightOption> exactOptions(const ShortWeights &exact) const;
  /// The terms of the first format that would take as many passes.
  unsigned termsIn(const Format &format) const {
    return format.isPower() ? format.terms()
                            : format.elementBits() / requirement.name.bits;
  }
  std::vector<WeightOption> mixedOptions(ArrayRef<WeightFormat> formats) const;

  const QuantizeContext &context;
  mutable ProductOpInterface op;
  Requirement requirement;
  /// On the largestInteger() of a format.
  double limit;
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
      limit(operandLimits(context, op).weights), shape(op),
      sensitivity(result.sumSensitivity), tensor(tensorOf(op.getWeights())),
      weights(tensor.toFloats()), costs(shape.groups * shape.depth, 1) {
  if (inputs.empty())
    return;
  bool fitted = isFitted(context, op);
  bool hasChoice = !requirement.terms;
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

std::vector<double> NoisePredictor::blockNoise(const WeightFormat &format,
                                               const BlockGrid &grid,
                                               int64_t channelStep) const {
  Codebook codebook(format);
  int64_t depth = shape.depth;
  // The fewer the weights, the better the luckiest scale suits them.
  constexpr double luckyWeights = 14;
  double luck = 1 + luckyWeights / static_cast<double>(depth);
  // A uniform grid of few steps depends on its scale too much to try only one.
  int trials = format.format.isFixed() && format.format.bits == 4 ? 4 : 1;
  luck = trials > 1 ? std::sqrt(luck) : luck;
  auto [least, most] = PeakRange::of(format);
  std::vector<double> noise(grid.size()), tried(grid.columns()), best;
  std::vector<float> scaled(depth), rounded;
  std::vector<Word> words(depth);
  for (int64_t channel = 0; channel < shape.channels; channel += channelStep) {
    ArrayRef<float> filter = ArrayRef(weights).slice(channel * depth, depth);
    const float *cost = &costs[channel / shape.filters() * depth];
    float peak = scaledPeak(filter, format.format) / topOf(format.format);
    for (int trial = 0; trial < trials; ++trial) {
      float scale =
          peak / least / std::pow(most / least, (trial + 0.5F) / trials);
      for (auto [to, weight] : llvm::zip(scaled, filter))
        to = weight / scale;
      codebook.round(rounded = scaled, words);
      for (int64_t first = 0; first < depth; first += grid.units) {
        double sum = 0;
        for (int64_t k = first; k < std::min(first + grid.units, depth); ++k)
          sum += cost[k] * (scaled[k] - rounded[k]) * (scaled[k] - rounded[k]);
        tried[first / grid.units] = sum * scale * scale;
      }
      if (trial == 0 || llvm::sum_of(tried) < llvm::sum_of(best))
        best = tried;
    }
    for (auto [column, sum] : llvm::enumerate(best))
      noise[grid.of(channel, 0) + column] += sum * sensitivity[channel] / luck;
  }
  for (double &own : noise)
    own = std::isfinite(own) ? own : 0;
  return noise;
}

/// With all of a format's terms in every block.
WeightOption NoisePredictor::whole(const WeightFormat &format) const {
  BlockGrid grid(shape);
  bool decidesNothing = !context.hasSamples() && requirement.terms;
  return {{grid, format, {static_cast<uint8_t>(format.terms())}},
          decidesNothing ? 0 : blockNoise(format, grid)[0]};
}

/// The widest plain fixed point that takes no more passes than so many terms,
/// and suits the accumulators.
Format NoisePredictor::widened(unsigned terms) const {
  Format format = term();
  for (unsigned parts = 2; parts <= terms; parts *= 2)
    if (Format wider = Format::fixed(2 * format.bits, true, 0);
        largestInteger(wider) <= limit)
      format = wider;
  return format;
}

WeightFormat NoisePredictor::bestFormat(unsigned terms) const {
  Format one = term();
  if (allowsTermScales(context, one))
    return repeatTerm(one, terms, evenRatios(one));
  if (one.isFixed())
    return {widened(terms)};
  // So many weights rank the tables as all of them would.
  constexpr int64_t enoughWeights = 1 << 16;
  int64_t step = 1 + shape.channels * shape.depth / enoughWeights;
  WeightFormat best;
  std::optional<double> least;
  for (const Shifts &shifts : shiftsFor(terms)) {
    WeightFormat format{
        narrowed(unitFormat(context, requirement.name, terms, shifts), limit)};
    double noise = blockNoise(format, BlockGrid(shape), step)[0];
    if (!least || noise < clearlyLess * *least)
      std::tie(best, least) = std::pair(format, noise);
  }
  return best;
}

/// Terms with one table, if the back end would put them side by side (U10).
std::optional<WeightFormat> NoisePredictor::sideBySide(unsigned terms) const {
  Format one = term();
  if (!Codebook::canSearch(one) || context.options.rounding)
    return std::nullopt;
  auto ifSideBySide = [&](const Format &each) {
    WeightFormat format = repeatTerm(each, terms);
    return estimateWith(format).isSideBySide ? std::optional(format)
                                             : std::nullopt;
  };
  if (one.isFixed())
    return terms * largestInteger(one) <= limit ? ifSideBySide(one)
                                                : std::nullopt;
  // Terms can cancel, and a depthwise filter has no other need of a zero code.
  // That code then makes a further exponent.
  Format wider = one;
  llvm::replace(wider.tables[0].exponents, CodingTable::zero,
                static_cast<int8_t>(one.unitExponent() + one.point - 1));
  if (shape.isDepthwise() && context.options.table == TableChoice() &&
      terms * largestInteger(wider) <= limit &&
      wider.spans(context.target.exponentSpan) == 1 &&
      !context.requirementsOf(op).input.isPower())
    one = wider;
  return ifSideBySide(one);
}

std::optional<Format>
NoisePredictor::exactFormat(const ShortWeights &exact) const {
  if (requirement.isPower())
    return exact.cheapestFormat(context, requirement.name,
                                requirement.terms.value_or(1));
  std::optional<Format> format = exact.narrowestFixed(requirement.name.bits);
  Format widest = widened(requirement.terms.value_or(requirement.mostTerms()));
  return format && format->bits <= widest.bits ? format : std::nullopt;
}

/// The formats that hold the weights with no error, if the user allows any.
std::vector<WeightOption>
NoisePredictor::exactOptions(const ShortWeights &exact) const {
  std::optional<Format> format = exactFormat(exact);
  if (!format)
    return {};
  std::vector<WeightOption> options;
  auto add = [&](const WeightFormat &own) {
    if (own.terms() == requirement.terms.value_or(own.terms()) ||
        !requirement.isPower())
      options.push_back({{BlockGrid(shape),
                          own,
                          {static_cast<uint8_t>(own.terms())},
                          /*isExact=*/true}});
  };
  if (format->terms() > integerRatios.size() &&
      allowsTermScales(context, term()))
    if (WeightFormat three =
            repeatTerm(term(), integerRatios.size(), integerRatios);
        exact.convert(three))
      add(three);
  if (std::optional<WeightFormat> packed = sideBySide(format->terms());
      packed && exact.convert(*packed))
    add(*packed);
  add({*format});
  return options;
}

/// From all blocks in the first format to all in the last. Each option gives
/// one more term to the blocks where that removes the most noise.
static std::vector<WeightOption> ladderOf(ArrayRef<WeightFormat> formats,
                                          const BlockGrid &grid,
                                          ArrayRef<std::vector<double>> noise,
                                          ArrayRef<double> shares) {
  // Options lie this far apart, in terms for each weight. Few plans go past
  // two.
  double sharers = formats.back().sharers, fineStep = 0.04 * sharers,
         coarseStep = 0.12;
  double liveShare = llvm::sum_of(shares);

  std::vector<std::pair<double, size_t>> steps;
  for (auto [block, share] : llvm::enumerate(shares)) {
    double worth = INFINITY;
    for (size_t n = 1; n < formats.size() && share > 0; ++n) {
      worth = std::min(worth, (noise[n - 1][block] - noise[n][block]) / share);
      // A tie goes to the earlier term.
      steps.emplace_back(worth, (n - 1) * shares.size() + block);
    }
  }
  std::ranges::sort(steps, {}, [](const auto &step) {
    return std::pair(-step.first, step.second);
  });

  std::vector<WeightOption> options;
  std::vector<uint8_t> terms(shares.size(), 1);
  double mean = 1, last = 1;
  unsigned most = 1;
  auto add = [&] {
    double sum = 0;
    for (auto [block, count] : llvm::enumerate(terms))
      sum += noise[count - 1][block];
    options.push_back(
        {{grid, formats[most - 1], terms},
         sum,
         (1 + (mean - 1) / sharers) / (1 + (most - 1) / sharers)});
    last = mean;
  };
  add();
  for (size_t block : llvm::make_second_range(steps)) {
    block %= shares.size();
    // The most that can be had without a further term.
    if (terms[block] == most && mean > last)
      add();
    most = std::max<unsigned>(most, ++terms[block]);
    mean += shares[block] / liveShare;
    if (mean - last >= (mean <= 2 ? fineStep : coarseStep))
      add();
  }
  if (mean > last)
    add();
  return options;
}

std::vector<WeightOption>
NoisePredictor::mixedOptions(ArrayRef<WeightFormat> formats) const {
  BlockGrid grid(shape, context.target);
  std::vector<std::vector<double>> noise(formats.size());
  inParallel(std::ssize(formats),
             [&](int64_t n) { noise[n] = blockNoise(formats[n], grid); });
  // Blocks of zeros cost nothing, and the model's MACs are all in the others.
  std::vector<double> shares = grid.shares();
  for (auto [share, live] : llvm::zip(shares, liveTerms(tensor, grid)))
    share = live == 0 ? 0 : share;
  std::vector<WeightOption> options = ladderOf(formats, grid, noise, shares);

  for (WeightFormat shared = formats[1]; shared.hasTermScales() &&
                                         !llvm::is_contained(shares, 0) &&
                                         shared.sharers < maxSharers;) {
    ++shared.sharers;
    if (!canShareTerm(op, shared.after(Format::fixed(8, true, 0)),
                      context.target))
      continue;
    // Each sharer gets its share of the decibels that a term of its own would
    // give.
    BlockGrid merged(shape, context.target, shared.sharers);
    std::vector<std::vector<double>> sums(2,
                                          std::vector<double>(merged.size()));
    for (auto [block, one, two] : llvm::enumerate(noise[0], noise[1])) {
      size_t place = block / grid.columns() / shared.sharers * grid.columns() +
                     block % grid.columns();
      sums[0][place] += one;
      sums[1][place] +=
          one > two ? one * std::pow(two / one, 1.0 / shared.sharers) : one;
    }
    std::vector<WeightOption> ladder =
        ladderOf({formats[0], shared}, merged, sums, merged.shares());
    options.insert(options.begin() + 1, ladder.begin() + 1, ladder.end());
  }
  return options;
}

std::vector<WeightOption> NoisePredictor::options() const {
  std::optional<ShortWeights> found = ShortWeights::find(tensor, shape.depth);
  std::vector<WeightOption> exact;
  if (found)
    exact = exactOptions(*found);
  unsigned most = requirement.terms.value_or(requirement.mostTerms());
  if (!exact.empty()) {
    most = termsIn(exact[0].formats.format.format) - 1;
    if (requirement.terms || most == 0 ||
        (!context.options.hasBudget() &&
         found->areWorthKeeping(context, requirement.name)))
      return exact;
  }
  std::vector<WeightFormat> formats;
  for (unsigned terms = requirement.terms.value_or(1); terms <= most; ++terms)
    formats.push_back(bestFormat(terms));

  // Blocks may differ in their terms only where a term left out can be zero.
  bool mayMix = formats.size() > 1 && op.getWeights().hasOneUse() &&
                !context.options.rounding &&
                formats.back().terms() == formats.size() &&
                llvm::all_of(formats, [&](const WeightFormat &own) {
                  return own.format.hasZero() && estimateWith(own).keepsBlocks;
                });
  std::vector<WeightOption> options;
  if (mayMix)
    options = mixedOptions(formats);
  else
    for (const WeightFormat &format : formats)
      options.push_back(whole(format));
  for (unsigned terms = requirement.mostTerms();
       terms > 1 && !requirement.terms; --terms) {
    // A wider integer needs one set of accumulators, where terms need one each.
    if (!requirement.isPower() && terms <= most && llvm::has_single_bit(terms))
      options.insert(options.begin() + 1, whole({widened(terms)}));
    if (std::optional<WeightFormat> format = sideBySide(terms))
      options.insert(options.begin() + 1, whole(*format));
  }
  llvm::append_range(options, exact);
  return options;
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
        layer.options =
            NoisePredictor(context, product, batch.of(product.getInput()),
                           profile.tensors.at(op.getResult(0)))
                .options();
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
