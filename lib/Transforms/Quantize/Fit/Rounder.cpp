// Compensated rounding: the GPTQ method on a grid of powers, then sweeps of
// coordinate descent, for several scales of each filter side by side.
#include "Fit/Rounder.h"

#include "Common/PowerFormats.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Further sweeps gain next to nothing.
static constexpr int sweeps = 2;

namespace {
/// How well one filter was rounded at one scale.
struct RoundingCost {
  double cost = 0;
  /// The factor on the scale that keeps the size of the sums.
  float correction = 1;
};
} // namespace

/// Each column is one filter at one scale, and each row a place in the order.
class Rounder::Columns {
public:
  /// Each filter has as many consecutive `scales` as the others.
  Columns(const Rounder &rounder, const FilterRun &run, ArrayRef<float> scales);

  /// Rounds each weight to its nearest, and gives each column's cost.
  std::vector<double> roundAlone(ArrayRef<float> diagonal);
  /// Rounds each row anew, from last to first, to what best makes up for the
  /// errors of the others.
  void sweep(MatrixView<const float> matrix, bool isUpperTriangle);
  std::vector<RoundingCost> measure(MatrixView<const float> factor);

  Word word(int64_t place, int64_t column) const;

private:
  MatrixView<float> view(std::vector<float> &elements) const {
    return {elements.data(), depth, width};
  }
  void roundRow(int64_t place, MutableArrayRef<float> values);
  void roundSharedRow(MutableArrayRef<float> values, MutableArrayRef<Word> row);

  const Rounder &rounder;
  ArrayRef<uint8_t> terms;
  int64_t depth, width;
  /// In units of the scale. An error is a weight less its rounded value.
  std::vector<float> weights, errors;
  std::vector<Word> words;
  /// What an error of 1 costs in each column, where a term is shared.
  std::vector<float> importance;
};

Rounder::Columns::Columns(const Rounder &rounder, const FilterRun &run,
                          ArrayRef<float> scales)
    : rounder(rounder), terms(run.terms), depth(run.weights.columns),
      width(std::ssize(scales)), weights(depth * width), errors(weights),
      words(weights.size()) {
  int64_t each = width / run.weights.rows;
  for (int64_t place = 0; place < depth; ++place)
    for (int64_t filter = 0; filter < run.weights.rows; ++filter)
      for (int64_t n = filter * each; n < (filter + 1) * each; ++n)
        weights[place * width + n] = run.weights(filter, place) / scales[n];
  if (rounder.sharers == 1)
    return;
  std::vector<double> costs;
  for (auto [n, scale] : llvm::enumerate(scales))
    costs.push_back(run.importance[n / each] * scale * scale);
  double most = *llvm::max_element(costs) + 1e-300;
  for (double cost : costs)
    importance.push_back(static_cast<float>(cost / most + 1e-9));
}

/// Tries each value of the shared term, with the nearest first terms for it.
void Rounder::Columns::roundSharedRow(MutableArrayRef<float> values,
                                      MutableArrayRef<Word> row) {
  size_t part = values.size() / rounder.sharers;
  SmallVector<float, 256> least(part, INFINITY), costs(part), chosen(part),
      first(values.size());
  SmallVector<Word, 256> chosenWords(part, rounder.sharedValues[0].second);
  for (auto [shared, word] : rounder.sharedValues) {
    llvm::transform(values, first.begin(),
                    [shared](float value) { return value - shared; });
    rounder.codebooks[0].round(first, row);
    withSimd(bestSimd(), [=, value = values.data(), first = first.data(),
                          weight = importance.data(), cost = costs.data(),
                          least = least.data(), chosen = chosen.data(),
                          chosenWords = chosenWords.data()] {
      std::fill_n(cost, part, 0);
      for (size_t at = 0; at < values.size(); at += part)
        for (size_t n = 0; n < part; ++n) {
          float error = value[at + n] - shared - first[at + n];
          cost[n] += weight[at + n] * error * error;
        }
      for (size_t n = 0; n < part; ++n) {
        bool isBetter = cost[n] < least[n];
        least[n] = isBetter ? cost[n] : least[n];
        chosen[n] = isBetter ? shared : chosen[n];
        chosenWords[n] = isBetter ? word : chosenWords[n];
      }
    });
  }
  for (size_t at = 0; at < values.size(); at += part)
    for (size_t n = 0; n < part; ++n)
      values[at + n] -= chosen[n];
  rounder.codebooks[0].round(values, row);
  for (size_t at = 0; at < values.size(); at += part)
    for (size_t n = 0; n < part; ++n) {
      values[at + n] += chosen[n];
      row[at + n] = (row[at + n] & 0xff) | chosenWords[n] << 8;
    }
}

void Rounder::Columns::roundRow(int64_t place, MutableArrayRef<float> values) {
  if (terms[place] > 1 && rounder.sharers > 1)
    return roundSharedRow(values, {&words[place * width], values.size()});
  if (terms[place] == 0)
    llvm::fill(values, 0);
  rounder.codebooks[std::max(terms[place] - 1, 0)].round(
      values, {&words[place * width], values.size()});
}

Word Rounder::Columns::word(int64_t place, int64_t column) const {
  Word word = words[place * width + column];
  if (rounder.codebooks.size() == 1)
    return word;
  auto unused = static_cast<Word>(~uint64_t{0} << (8 * terms[place]));
  return (word & ~unused) | (rounder.zero & unused);
}

std::vector<double> Rounder::Columns::roundAlone(ArrayRef<float> diagonal) {
  std::vector<double> costs(width);
  std::vector<float> rounded(width);
  for (int64_t place = 0; place < depth; ++place) {
    const float *row = &weights[place * width];
    std::copy_n(row, width, rounded.begin());
    roundRow(place, rounded);
    for (int64_t n = 0; n < width; ++n) {
      float error = row[n] - rounded[n];
      costs[n] += diagonal[place] * error * error;
    }
  }
  return costs;
}

void Rounder::Columns::sweep(MatrixView<const float> matrix,
                             bool isUpperTriangle) {
  // Rows within a block are coupled one by one, and the rest by a matrix
  // product.
  constexpr int64_t block = 48;
  std::vector<float> pulls, values(width);
  for (int64_t end = depth; end > 0; end -= block) {
    int64_t first = std::max<int64_t>(end - block, 0);
    int64_t from = isUpperTriangle ? end : 0;
    pulls.assign((end - first) * width, 0);
    multiplyAdd<float>({pulls.data(), end - first, width},
                       matrix.block(first, from, end - first, depth - from),
                       view(errors).rowRange(from, depth - from));
    withSimd(bestSimd(), [=, this, width = width, value = values.data(),
                          pull = pulls.data()] {
      for (int64_t place = end - 1; place >= first; --place) {
        const float *weight = &weights[place * width];
        float *error = &errors[place * width];
        float inverse = 1 / matrix(place, place);
        for (int64_t n = 0; n < width; ++n)
          value[n] = weight[n] - error[n] +
                     pull[(place - first) * width + n] * inverse;
        roundRow(place, {value, static_cast<size_t>(width)});
        // From here on, `value` is the change in the error.
        for (int64_t n = 0; n < width; ++n) {
          float now = weight[n] - value[n];
          value[n] = now - std::exchange(error[n], now);
        }
        for (int64_t other = first; other < place; ++other) {
          float coupling = matrix(other, place);
          for (int64_t n = 0; n < width; ++n)
            pull[(other - first) * width + n] += coupling * value[n];
        }
      }
    });
  }
}

std::vector<RoundingCost>
Rounder::Columns::measure(MatrixView<const float> factor) {
  // Through the factor, a cost is a plain sum of squares.
  constexpr int64_t block = 192;
  std::vector<double> cost(width), overlap(width), power(width);
  for (int64_t first = 0; first < depth; first += block) {
    int64_t rows = std::min(block, depth - first), rest = depth - first;
    auto through = [&](std::vector<float> &elements) {
      std::vector<float> result(rows * width);
      multiplyAdd<float>({result.data(), rows, width},
                         factor.block(first, first, rows, rest),
                         view(elements).rowRange(first, rest));
      return result;
    };
    std::vector<float> error = through(errors), weight = through(weights);
    for (int64_t at = 0; at < rows * width; at += width)
      for (int64_t n = 0; n < width; ++n) {
        double lost = error[at + n], kept = weight[at + n] - lost;
        cost[n] += lost * lost;
        overlap[n] += lost * kept;
        power[n] += kept * kept;
      }
  }
  std::vector<RoundingCost> roundings;
  for (int64_t n = 0; n < width; ++n) {
    // A factor of least squares would shrink the sums a little in each layer.
    double growth = (overlap[n] + cost[n]) / (power[n] + overlap[n]);
    if (!(std::abs(growth) < 0.5))
      growth = 0;
    roundings.push_back(
        {cost[n] + growth * (growth * power[n] - 2 * overlap[n]),
         static_cast<float>(1 + growth)});
  }
  return roundings;
}

PeakRange PeakRange::of(const WeightFormat &format) {
  if (format.format.isFixed()) {
    // Few steps are better spent on the many small weights, and the peak cut.
    if (format.format.bits == 4 && (format.terms() == 1 || format.sharers > 1))
      return {0.95F, 2.3F};
    if (format.format.bits == 4 && format.hasTermScales())
      return {1.25F, 1.65F};
    auto reach =
        static_cast<float>(format.hasTermScales() ? 1 : format.terms());
    return {0.85F * reach, (format.format.bits == 4 ? 1.4F : 1.05F) * reach};
  }
  // Three or more terms of one table and one scale run out of small values
  // before they run out of large ones.
  if (format.terms() > 2 && !format.hasTermScales() &&
      Codebook::canSearch(format.format))
    return {1.3F, 2.7F};
  if (format.sharers > 1)
    return {0.85F, 1.5F};
  return format.hasTermScales() ? PeakRange{0.8F, 1.7F} : PeakRange{0.7F, 2};
}

float quantizer::scaledPeak(ArrayRef<float> filter, const Format &format) {
  float peak = std::max(peakOf(filter), leastPeak);
  return format.isFixed() && llvm::is_contained(filter, peak) ? -peak : peak;
}

Rounder::Rounder(const WeightFormat &format, int64_t trials)
    : format(format.format), zero(Codec(format.format).encode(0)),
      top(topOf(format.format)), peaks(PeakRange::of(format)),
      sharers(format.sharers), trials(trials) {
  for (unsigned terms = 1; terms <= format.terms(); ++terms)
    codebooks.emplace_back(format.firstTerms(terms));
  if (sharers == 1)
    return;
  sharedValues = termValues(format.format);
  for (float &value : llvm::make_first_range(sharedValues))
    value *= format.ratios[1];
}

/// The `count` scales of each filter at which plain rounding does best.
std::vector<float> Rounder::promisingScales(const FilterRun &run,
                                            const ErrorMetric &metric,
                                            int64_t count) const {
  // A shared term takes 15 times as long to round, and cares less for the
  // scale.
  int64_t candidates = sharers > 1 ? 4 : std::max<int64_t>(2 * count, 16);
  auto [least, most] = peaks;
  std::vector<float> scales;
  for (int64_t filter = 0; filter < run.weights.rows; ++filter) {
    float peak = scaledPeak(
        {&run.weights(filter, 0), static_cast<size_t>(run.weights.columns)},
        format);
    for (int64_t n = 0; n < candidates; ++n)
      scales.push_back(peak / top / least /
                       std::pow(most / least, float(n) / float(candidates)));
  }
  std::vector<double> costs =
      Columns(*this, run, scales).roundAlone(metric.diagonal);
  for (auto [cost, scale] : llvm::zip(costs, scales))
    cost *= double{scale} * scale;
  std::vector<float> best;
  for (int64_t first = 0; first < std::ssize(scales); first += candidates) {
    auto ranks = llvm::to_vector(llvm::seq(first, first + candidates));
    llvm::sort(ranks,
               [&](int64_t a, int64_t b) { return costs[a] < costs[b]; });
    for (int64_t n : ArrayRef(ranks).take_front(count))
      best.push_back(scales[n]);
  }
  return best;
}

void Rounder::round(const FilterRun &run, const ErrorMetric &metric) const {
  int64_t depth = metric.depth(),
          count = metric.factor.empty() || sharers > 1 ? 1 : trials;
  std::vector<float> scales = promisingScales(run, metric, count);
  Columns columns(*this, run, scales);
  std::vector<RoundingCost> roundings(scales.size());
  if (metric.factor.empty()) {
    columns.roundAlone(metric.diagonal);
  } else {
    MatrixView<const float> factor{metric.factor.data(), depth, depth};
    columns.sweep(factor, /*isUpperTriangle=*/true);
    for (int sweep = 0; sweep < sweeps; ++sweep)
      columns.sweep({metric.covariance.data(), depth, depth},
                    /*isUpperTriangle=*/false);
    roundings = columns.measure(factor);
  }
  for (auto [rounding, scale] : llvm::zip(roundings, scales))
    rounding.cost *= double{scale} * scale;
  for (int64_t filter = 0; filter < run.weights.rows; ++filter) {
    auto own = roundings.begin() + filter * count;
    int64_t best =
        std::ranges::min_element(own, own + count, {}, &RoundingCost::cost) -
        roundings.begin();
    run.scales[filter] = scales[best] * roundings[best].correction;
    for (int64_t place = 0; place < depth; ++place)
      run.words(filter, place) = columns.word(place, best);
  }
}
