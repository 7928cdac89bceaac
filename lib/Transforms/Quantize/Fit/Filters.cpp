// Fits filters to the float layer's sums, from the quantized layers' inputs.
#include "Fit/Filters.h"

#include "Common/Overflow.h"
#include "Common/PowerFormats.h"
#include "Fit/Rounder.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
class FilterFitter {
public:
  FilterFitter(const QuantizeContext &context, ProductOpInterface op,
               const WeightFormats &assigned, const FitInputs &inputs)
      : context(context), shape(op), assigned(assigned), inputs(inputs),
        tensor(tensorOf(op.getWeights())), weights(tensor.toFloats()),
        grid(shape, context.target), live(liveTerms(tensor, grid)) {
    if (assigned.isExact)
      shortWeights = ShortWeights::find(tensor, shape.depth);
    if (inputs.quantized.empty())
      return;
    quantized.emplace(shape, inputs.quantized);
    reference.emplace(shape, inputs.reference);
  }

  FittedFilters fit(const WeightFormat &format) const;

private:
  /// Blocks that are zero in the model stay so, for the tiler to skip.
  uint8_t termsAt(int64_t channel, int64_t k) const {
    if (live[grid.of(channel, k)] == 0 && hasZero)
      return 0;
    return assigned.terms[assigned.grid.of(channel, k)];
  }
  MatrixView<const float> weightsOf(int64_t group) const {
    return {&weights[group * shape.filters() * shape.depth], shape.filters(),
            shape.depth};
  }
  int64_t trials() const;
  RoundedWeights convertPlainly(const Format &format) const;
  std::vector<float> urgency(int64_t group) const;
  std::vector<float> targets(int64_t group, const Moments &moments,
                             const ErrorMetric &metric) const;
  void roundGroup(int64_t group, const Rounder &rounder,
                  const ErrorMetric &metric, ArrayRef<float> targets,
                  RoundedWeights &result) const;
  void fitGroup(int64_t group, const Rounder &rounder,
                FittedFilters &result) const;

  const QuantizeContext &context;
  ProductShape shape;
  const WeightFormats &assigned;
  const FitInputs &inputs;
  Tensor tensor;
  std::vector<float> weights;
  BlockGrid grid;
  std::vector<uint8_t> live;
  bool hasZero = assigned.format.format.hasZero();
  std::optional<ShortWeights> shortWeights;
  std::optional<LayerInputs> quantized, reference;
};
} // namespace

/// Short filters gain the most from a lucky scale, and cost the least.
int64_t FilterFitter::trials() const {
  // About a tenth of a second a layer. Further scales gain next to nothing.
  constexpr int64_t affordable = int64_t{1} << 30, most = 64;
  // Rounding a weight takes as long as this many multiply-accumulates.
  constexpr int64_t roundingWork = 256;
  int64_t each = shape.channels * shape.depth * (shape.depth + roundingWork);
  return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(affordable / each), 1,
                             most);
}

/// Scales are powers of two, so each weight rounds as it would on its own (N3).
RoundedWeights FilterFitter::convertPlainly(const Format &format) const {
  std::vector<float> scaled = weights, scales;
  for (size_t first = 0; first < scaled.size(); first += shape.depth) {
    MutableArrayRef<float> filter(&scaled[first], shape.depth);
    float peak = peakOf(filter);
    float scale =
        peak > 0 ? std::ldexp(1.0F, -std::ilogb(topOf(format) / double{peak}))
                 : 1;
    for (float &weight : filter)
      weight /= scale;
    scales.push_back(scale);
  }
  return {Tensor::fromFloats(tensor.shape, scaled, format), scales};
}

/// How much rounding error each place of a group's filters will have.
std::vector<float> FilterFitter::urgency(int64_t group) const {
  // By the number of terms, as a share of what one leaves.
  const std::array errorLeft = {
      0.0, 1.0, std::pow(0.01, 1.0 / assigned.format.sharers), 1e-4, 1e-6};
  int64_t first = group * shape.filters(), units = grid.units;
  ArrayRef<double> sensitivity =
      ArrayRef(inputs.result.sumSensitivity).slice(first, shape.filters());
  double most = *llvm::max_element(sensitivity) + 1e-300;
  MatrixView<const float> own = weightsOf(group);
  std::vector<float> sums(shape.depth);
  for (int64_t filter = 0; filter < own.rows; ++filter)
    for (int64_t block = 0; block < shape.depth; block += units) {
      auto share =
          static_cast<float>((sensitivity[filter] / most + 1e-6) *
                             errorLeft[termsAt(first + filter, block)]);
      for (int64_t k = block; k < std::min(block + units, shape.depth); ++k)
        sums[k] += share * own(filter, k) * own(filter, k);
    }
  return sums;
}

/// The float weights that best give the float model's sums from the quantized
/// inputs, [filters, depth] in the metric's order.
std::vector<float> FilterFitter::targets(int64_t group, const Moments &moments,
                                         const ErrorMetric &metric) const {
  int64_t count = shape.filters(), depth = shape.depth;
  std::vector<float> changes(depth * count);
  if (!metric.factor.empty() && allFinite(moments.lossCovariance)) {
    for (auto [place, k] : llvm::enumerate(metric.order))
      std::copy_n(&moments.lossCovariance[k * count], count,
                  &changes[place * count]);
    metric.solve({changes.data(), depth, count});
  }
  MatrixView<const float> own = weightsOf(group);
  std::vector<float> result(count * depth);
  for (int64_t filter = 0; filter < count; ++filter)
    for (int64_t place = 0; place < depth; ++place)
      result[filter * depth + place] =
          own(filter, metric.order[place]) + changes[place * count + filter];
  return result;
}

void FilterFitter::roundGroup(int64_t group, const Rounder &rounder,
                              const ErrorMetric &metric,
                              ArrayRef<float> targets,
                              RoundedWeights &result) const {
  // A run stays within a row of blocks, and its tile within the cache.
  int64_t depth = shape.depth, base = group * shape.filters(),
          sharers = assigned.format.sharers;
  int64_t longest =
      sharers > 1 ? 128 / sharers : std::clamp<int64_t>(128 / trials(), 1, 64);
  std::vector<SmallVector<int64_t, 0>> runs;
  for (int64_t filter = 0; filter < shape.filters(); ++filter) {
    if (filter / grid.lanes % sharers != 0)
      continue;
    if (runs.empty() || std::ssize(runs.back()) == longest ||
        grid.of(base + filter, 0) != grid.of(base + runs.back().back(), 0))
      runs.emplace_back();
    runs.back().push_back(filter);
  }
  inParallel(std::ssize(runs), [&](int64_t task) {
    SmallVector<int64_t, 0> &filters = runs[task];
    for (size_t n = 0, own = filters.size(); n < (sharers - 1) * own; ++n)
      filters.push_back(filters[n] + grid.lanes);
    int64_t count = std::ssize(filters);
    std::vector<float> wanted, scales(count);
    std::vector<double> importance;
    for (int64_t filter : filters) {
      llvm::append_range(wanted, targets.slice(filter * depth, depth));
      importance.push_back(inputs.result.sumSensitivity[base + filter]);
    }
    auto terms = llvm::map_to_vector(
        metric.order, [&](int64_t k) { return termsAt(base + filters[0], k); });
    std::vector<Word> words(count * depth);
    rounder.round({{wanted.data(), count, depth},
                   terms,
                   {words.data(), count, depth},
                   scales,
                   importance},
                  metric);
    for (auto [n, filter] : llvm::enumerate(filters)) {
      result.scales[base + filter] = scales[n];
      for (int64_t place = 0; place < depth; ++place)
        result.tensor.words[(base + filter) * depth + metric.order[place]] =
            words[n * depth + place];
    }
  });
}

void FilterFitter::fitGroup(int64_t group, const Rounder &rounder,
                            FittedFilters &result) const {
  int64_t depth = shape.depth;
  MatrixView<const float> own = weightsOf(group);
  if (!quantized || !reference)
    return roundGroup(group, rounder, ErrorMetric::plain(depth),
                      ArrayRef(own.data, own.rows * depth), result.weights);

  double coherence = inputs.result.coherence(group * own.rows, own.rows);
  Moments moments =
      measureMoments({*quantized, group, coherence, &*reference, own},
                     /*withCovariance=*/true);
  ErrorMetric metric = ErrorMetric::fromMoments(moments, urgency(group));
  roundGroup(group, rounder, metric, targets(group, moments, metric),
             result.weights);

  // The mean error is left for the bias to make up.
  const auto &[rounded, scales] = result.weights;
  std::vector<float> all =
      Codebook(result.format)
          .decode(ArrayRef(rounded.words)
                      .slice(group * own.rows * depth, own.rows * depth));
  for (int64_t filter = 0; filter < own.rows; ++filter) {
    int64_t channel = group * own.rows + filter;
    const float *values = &all[filter * depth];
    double offset = moments.lossMeans[filter];
    for (int64_t k = 0; k < depth; ++k)
      offset += (own(filter, k) - double{values[k]} * scales[channel]) *
                moments.means[k];
    if (std::isfinite(offset))
      result.offsets[channel] = static_cast<float>(offset);
  }
}

FittedFilters FilterFitter::fit(const WeightFormat &format) const {
  std::vector<float> zeros(shape.channels);
  if (shortWeights)
    if (std::optional<RoundedWeights> exact = shortWeights->convert(format))
      return {format, std::move(*exact), zeros};
  if (context.options.rounding ||
      (!context.hasSamples() && format.terms() == 1))
    return {format, convertPlainly(format.format), zeros};
  FittedFilters result{
      format,
      {{tensor.shape, format.format, std::vector<Word>(weights.size())}, zeros},
      zeros};
  Rounder rounder(format, trials());
  inParallel(shape.groups,
             [&](int64_t group) { fitGroup(group, rounder, result); });
  return result;
}

FittedFilters quantizer::fitFilters(const QuantizeContext &context,
                                    ProductOpInterface op,
                                    const WeightFormats &formats,
                                    const FitInputs &inputs) {
  FilterFitter fitter(context, op, formats, inputs);
  WeightFormat format = formats.format;
  double room =
      accumulatorLimit(context.target) / largestInteger(inputs.format);
  while (true) {
    FittedFilters result = fitter.fit(format);
    double excess = heaviestFilter(result.weights.tensor, op.getDepth(),
                                   format.hasTermScales()) /
                    room;
    Format summed =
        format.hasTermScales() ? format.format.term(0) : format.format;
    WeightFormat narrower = narrowed(format, largestInteger(summed) / excess);
    if (excess <= 1 || narrower == format)
      return result;
    format = narrower;
  }
}
