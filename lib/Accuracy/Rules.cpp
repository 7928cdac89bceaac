// Finds loud indices of an axis, constant fills, and loud values or rows.
#include "Rules.h"

#include "npu/Numerics/Permutation.h"
#include "npu/Numerics/Strides.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

using namespace npu;
using namespace npu::accuracy;
using llvm::ArrayRef;

/// Two scales differ if their powers do by this ratio: 12 dB.
static constexpr double ownScale = 16;

float ElementGroup::neutral(size_t sample, size_t index) const {
  if (observations.neutral.empty())
    return 0;
  float value = observations.neutral[sample][index];
  bool differs = value != observations.samples[sample][index];
  return differs && std::isfinite(value) ? value : 0;
}

namespace {
/// The values of some elements that are not zero.
struct Power {
  double squares = 0, nonzeros = 0, count = 0;

  void add(float value) {
    squares += double{value} * value;
    nonzeros += value == 0 ? 0 : 1;
    ++count;
  }
  Power &operator+=(const Power &other) {
    squares += other.squares;
    nonzeros += other.nonzeros;
    count += other.count;
    return *this;
  }
  double mean() const { return squares / nonzeros; }
  bool isMostlyZero() const { return nonzeros <= (1 - mostlyZero) * count; }
};

/// A power between the quiet slices of an axis and the loud ones.
struct Threshold {
  double power = 0;
  /// The ratio between the two slices that are nearest to it.
  double gap = 0;
};
} // namespace

/// The mean square of each run's finite elements in a group; NaN for none.
static std::vector<double> runPowers(ArrayRef<float> values,
                                     ArrayRef<uint8_t> numbers, uint8_t group,
                                     int64_t length) {
  std::vector<double> powers(values.size() / length);
  for (auto [run, power] : llvm::enumerate(powers)) {
    Power sum;
    for (size_t n = run * length; n < (run + 1) * length; ++n)
      if (numbers[n] == group && std::isfinite(values[n]))
        sum.add(values[n]);
    power = sum.squares / sum.count;
  }
  return powers;
}

void accuracy::applyRule(const Rule &rule, ArrayRef<float> values, uint8_t from,
                         uint8_t to, PartNumbers &numbers) {
  auto move = [&](auto isPicked) {
    for (size_t n = 0; n < numbers.size(); ++n)
      if (numbers[n] == from && isPicked(n))
        numbers[n] = to;
  };
  if (const auto *at = std::get_if<rule::AtIndices>(&rule))
    return move([&](size_t n) {
      return at->isPicked[n / at->stride % at->isPicked.size()] != 0;
    });
  if (const auto *equal = std::get_if<rule::EqualTo>(&rule))
    return move([&](size_t n) { return values[n] == equal->fill; });
  const auto &louder = std::get<rule::LouderThan>(rule);
  std::vector<double> powers = runPowers(values, numbers, from, louder.length);
  move([&](size_t n) { return powers[n / louder.length] > louder.power; });
}

/// Quiet slices have a scale of their own if a gap parts them from the others,
/// or if they are the majority. The tail of a smooth spread does not.
static Threshold findThreshold(std::vector<Power> slices, double samples) {
  // Neighbours in a smooth spread are seldom 10 dB apart.
  constexpr double clearGap = 10;
  llvm::erase_if(slices, std::mem_fn(&Power::isMostlyZero));
  std::ranges::sort(slices, {}, &Power::mean);
  // Summed from the top, since a difference would lose the quiet ones.
  std::vector<Power> louder = slices;
  for (size_t n = louder.size(); n-- > 1;)
    louder[n - 1] += louder[n];
  Threshold best;
  Power quiet;
  for (size_t n = 1; n < slices.size(); ++n) {
    quiet += slices[n - 1];
    double share = static_cast<double>(n) / static_cast<double>(slices.size());
    // So far below the rest do the quietest of equal slices lie by chance. A
    // slice's elements move together, so they count as at most a few samples.
    double draws =
        std::min(quiet.nonzeros / static_cast<double>(n), 4 * samples);
    double chance = std::pow(share, -2 / draws);
    double gap = slices[n].mean() / slices[n - 1].mean();
    if (louder[n].mean() > ownScale * chance * quiet.mean() && gap > best.gap &&
        (gap > clearGap || share >= 0.5))
      best = {slices[n - 1].mean() * std::sqrt(gap), gap};
  }
  return best;
}

static std::optional<Rule> findLoudIndices(const ElementGroup &group) {
  const Port &port = group.observations.port;
  std::vector<Power> elements(elementCount(port.shape));
  group.forEach([&](size_t sample, size_t index, float value) {
    float neutral = group.neutral(sample, index);
    elements[index].add(neutral == 0 ? value : neutral);
  });
  Shape shape = permuted(port.shape, port.permutation);
  std::optional<Rule> best;
  double widestGap = 0;
  for (auto [size, stride] : llvm::zip(shape, stridesOf(shape))) {
    if (size == 1)
      continue;
    std::vector<Power> slices(size);
    for (auto [index, element] : llvm::enumerate(elements))
      slices[index / stride % size] += element;
    Threshold threshold =
        findThreshold(slices, static_cast<double>(group.numbers.size()));
    if (threshold.gap <= widestGap)
      continue;
    widestGap = threshold.gap;
    rule::AtIndices loud{stride, {}};
    // A slice that rarely fires may well be as loud as any when it does.
    for (const Power &slice : slices)
      loud.isPicked.push_back(slice.isMostlyZero() ||
                              slice.mean() > threshold.power);
    best = std::move(loud);
  }
  return best;
}

/// One value that is far more frequent than any other, as it is not among
/// values that were merely rounded.
static std::optional<Rule> findFill(const ElementGroup &group) {
  // A rarer fill hides others only if it is large, and is then found as loud.
  constexpr double leastShare = 0.002, standsOut = 4;
  // A prime, so that the values looked at come from every column.
  constexpr size_t enoughValues = 1 << 18, step = 101;
  size_t total = group.numbers.size() * group.numbers.front().size(), seen = 0;
  llvm::DenseMap<Word, double> counts;
  double all = 0;
  group.forEach([&](size_t sample, size_t index, float value) {
    if (total > enoughValues && ++seen % step != 0)
      return;
    ++all;
    // A sigmoid that gives exactly 1 is sure, and that is signal.
    if (value != 0 && group.neutral(sample, index) == 0)
      ++counts[llvm::bit_cast<Word>(value)];
  });
  double most = 0, next = 1;
  Word fill = 0;
  for (auto [word, count] : counts) {
    next = std::max(next, std::min(most, count));
    if (count > most)
      std::tie(fill, most) = std::pair(word, count);
  }
  if (most <= standsOut * next || most < leastShare * all)
    return std::nullopt;
  return rule::EqualTo{llvm::bit_cast<float>(fill)};
}

/// Runs that lie a clear gap above the others, wherever they are in a sample.
/// They must be the minority, or else all alike, as under an additive mask.
static std::optional<Rule> findLoudRuns(const ElementGroup &group,
                                        int64_t length, int gapOctaves) {
  // By the octave of their power.
  std::map<int, Power> octaves;
  Power loud, quiet;
  for (auto [values, numbers] :
       llvm::zip(group.observations.samples, group.numbers))
    for (double power : runPowers(values, numbers, group.number, length))
      if (power > 0) {
        octaves[std::ilogb(power)] += {power, 1, 1};
        ++quiet.nonzeros;
      }
  // A few large probabilities among many small ones are the signal.
  double probabilities = 0;
  group.forEach([&](size_t sample, size_t index, float value) {
    if (group.neutral(sample, index) != 0)
      probabilities = std::max(probabilities, double{value} * value);
  });

  for (auto octave = octaves.rbegin(); octave != octaves.rend(); ++octave) {
    loud += octave->second;
    quiet.nonzeros -= octave->second.nonzeros;
    auto below = std::next(octave);
    if (below == octaves.rend() || octave->first - below->first <= gapOctaves)
      continue;
    quiet.squares = 0;
    for (const auto &[_, power] : llvm::make_range(below, octaves.rend()))
      quiet.squares += power.squares;
    double limit = std::exp2((octave->first + below->first + 1) / 2.0);
    bool areAlike = octaves.rbegin()->first - octave->first <= 1;
    if (limit > probabilities && loud.mean() > ownScale * quiet.mean() &&
        quiet.nonzeros * static_cast<double>(length) >= fewValues &&
        (quiet.nonzeros >= loud.nonzeros || (areAlike && length == 1)))
      return rule::LouderThan{length, limit};
  }
  return std::nullopt;
}

std::optional<Rule> accuracy::findRule(const ElementGroup &group) {
  // The mean square of a long row varies less than one value's square does, so
  // a narrower gap tells.
  constexpr int valueGap = 4, rowGap = 2, shortestRow = 8;
  const Port &port = group.observations.port;
  int64_t row = port.shape.empty() ? 1 : port.shape[port.permutation.back()];
  std::optional<Rule> rule = findFill(group);
  if (!rule)
    rule = findLoudIndices(group);
  if (!rule)
    rule = findLoudRuns(group, 1, valueGap);
  if (!rule && row >= shortestRow)
    rule = findLoudRuns(group, row, rowGap);
  return rule;
}
