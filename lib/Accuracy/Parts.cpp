// Splits groups of elements until each has one scale, and measures them.
#include "npu/Accuracy/Parts.h"

#include "Rules.h"
#include "npu/Numerics/Permutation.h"
#include "npu/Numerics/Strides.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace npu;
using namespace npu::accuracy;
using llvm::ArrayRef;

/// Indices as Python writes them: `4`, `4:12`, `0:2|5` or, for all, `:`.
static std::string indexText(const std::vector<bool> &isIn) {
  constexpr size_t mostRuns = 3;
  std::vector<std::string> runs;
  for (auto end = isIn.begin();;) {
    auto first = std::find(end, isIn.end(), true);
    if (first == isIn.end())
      return llvm::join(runs, "|");
    if (runs.size() == mostRuns)
      return llvm::join(runs, "|") + "|...";
    end = std::find(first, isIn.end(), false);
    if (end - first == std::ssize(isIn))
      return ":";
    runs.push_back(std::to_string(first - isIn.begin()));
    if (end - first > 1)
      runs.back() += ":" + std::to_string(end - isIn.begin());
  }
}

/// The indices that some elements have, along the model's own axes.
static std::string regionText(const Port &port, ArrayRef<uint8_t> region) {
  if (!llvm::is_contained(region, 0))
    return "";
  Shape shape = permuted(port.shape, port.permutation);
  std::vector<std::string> axes(shape.size());
  for (auto [axis, size, stride] :
       llvm::zip(port.permutation, shape, stridesOf(shape))) {
    std::vector<bool> isIn(size);
    for (auto [index, inside] : llvm::enumerate(region))
      if (inside != 0)
        isIn[size == 1 ? 0 : index / stride % size] = true;
    axes[axis] = indexText(isIn);
  }
  return "[" + llvm::join(axes, ", ") + "]";
}

/// Nothing for a group that has too few values besides zeros to be judged.
static std::optional<Part> measurePart(const ElementGroup &group,
                                       bool isWhole) {
  // Each element's mean and spread, by Welford's method.
  size_t elements = group.numbers.front().size();
  std::vector<double> means(elements), counts(elements);
  double count = 0, nonzeros = 0, squares = 0, deviations = 0, freedom = 0;
  double neutralSquares = 0;
  group.forEach([&](size_t sample, size_t index, float value) {
    double step = value - means[index];
    means[index] += step / ++counts[index];
    deviations += step * (value - means[index]);
    freedom += counts[index] > 1 ? 1 : 0;
    squares += double{value} * value;
    neutralSquares += std::pow(group.neutral(sample, index), 2);
    nonzeros += value == 0 ? 0 : 1;
    ++count;
  });
  // One to three values may well be near zero by chance.
  bool isRare = nonzeros < 4 ||
                (nonzeros < fewValues && nonzeros <= (1 - mostlyZero) * count);
  if (count == 0 || (isRare && !isWhole))
    return std::nullopt;

  Part part{"", count / static_cast<double>(group.numbers.size()),
            squares / count};
  // Less than this is float32's own rounding.
  if (deviations > 1e-11 * squares)
    part.variation = deviations / freedom;
  // As if in each sample one of its probabilities were a tenth of the neutral.
  if (!isWhole)
    part.leastSignal = 0.01 * neutralSquares / count / part.size;
  part.signal = std::max(part.signal, part.leastSignal);
  if (part.variation)
    part.variation = std::max(*part.variation, part.leastSignal);
  return part;
}

namespace {
class PartFinder {
public:
  explicit PartFinder(const Observations &observations);
  Parts run();

private:
  /// What is known of a group besides its elements.
  struct Description {
    /// 1 at each index that it may have elements at.
    PartNumbers region;
    std::string condition = {};
  };

  void split(uint8_t from, const Rule &rule);

  const Observations &observations;
  Parts result;
  std::vector<PartNumbers> numbers;
  /// Group 0 takes the elements that are in no part.
  std::vector<Description> groups = {{}};
};
} // namespace

PartFinder::PartFinder(const Observations &observations)
    : observations(observations), result(Parts::whole(observations.samples)) {
  if (!observations.origins.empty())
    result.origins = observations.origins;
  else
    result.origins.assign(observations.samples.front().size(), 1);
  numbers.assign(observations.samples.size(), result.origins);
  groups.resize(*llvm::max_element(result.origins) + 1);
  for (auto [number, group] : llvm::enumerate(groups))
    for (uint8_t origin : result.origins)
      group.region.push_back(origin == number ? 1 : 0);
}

void PartFinder::split(uint8_t from, const Rule &rule) {
  uint8_t to = 0;
  Description picked = groups[from];
  if (const auto *equal = std::get_if<rule::EqualTo>(&rule)) {
    groups[from].condition += llvm::formatv(" without its fill of {0}",
                                            llvm::format("%g", equal->fill));
  } else if (std::holds_alternative<rule::AtIndices>(rule)) {
    applyRule(rule, {}, 1, 0, groups[from].region);
    for (auto [inside, stays] : llvm::zip(picked.region, groups[from].region))
      inside -= stays;
  } else {
    const char *what =
        std::get<rule::LouderThan>(rule).length == 1 ? "values" : "rows";
    picked.condition += llvm::formatv(" in its loud {0}", what);
    groups[from].condition += llvm::formatv(" without its loud {0}", what);
  }
  if (!std::holds_alternative<rule::EqualTo>(rule)) {
    to = groups.size();
    groups.push_back(std::move(picked));
  }
  result.splits.push_back({rule, from, to});
  for (auto [values, own] : llvm::zip(observations.samples, numbers))
    applyRule(rule, values, from, to, own);
}

Parts PartFinder::run() {
  // Enough for scales that span all of float32, and few enough to be quick.
  constexpr size_t mostSplits = 48;
  // In rounds, so that no group uses up all the splits.
  auto open = llvm::to_vector_of<uint8_t>(llvm::seq<size_t>(1, groups.size()));
  for (size_t next = 0; next < open.size() && result.splits.size() < mostSplits;
       ++next)
    if (std::optional<Rule> rule =
            findRule({observations, numbers, open[next]})) {
      split(open[next], *rule);
      for (uint8_t number :
           {result.splits.back().from, result.splits.back().to})
        if (number != 0)
          open.push_back(number);
    }

  result.partOfGroup.resize(groups.size());
  if (groups.size() == 2 && result.splits.empty())
    return {result.list, {}, {}, {}};
  for (size_t number = 1; number < groups.size(); ++number)
    if (std::optional<Part> part =
            measurePart({observations, numbers, static_cast<uint8_t>(number)},
                        /*isWhole=*/false)) {
      part->description = regionText(observations.port, groups[number].region) +
                          groups[number].condition;
      result.partOfGroup[number] = result.list.size();
      result.list.push_back(std::move(*part));
    }
  return std::move(result);
}

Parts Parts::find(const Observations &observations) {
  return PartFinder(observations).run();
}

Parts Parts::whole(ArrayRef<Floats> samples) {
  Observations observations{{}, samples};
  std::vector numbers(samples.size(), PartNumbers(samples.front().size()));
  Parts result;
  result.list.push_back(
      measurePart({observations, numbers, 0}, /*isWhole=*/true)
          .value_or(Part()));
  return result;
}

bool Parts::suits(int64_t elements) const {
  auto isGroup = [&](uint8_t number) { return number < partOfGroup.size(); };
  auto isSound = [&](const Split &split) {
    const auto *at = std::get_if<rule::AtIndices>(&split.rule);
    const auto *louder = std::get_if<rule::LouderThan>(&split.rule);
    return isGroup(split.to) &&
           (!at || (at->stride > 0 && !at->isPicked.empty())) &&
           (!louder || (louder->length > 0 && elements % louder->length == 0));
  };
  return list.size() == 1 ||
         (!list.empty() && std::ssize(origins) == elements &&
          llvm::all_of(origins, isGroup) && llvm::all_of(splits, isSound) &&
          *llvm::max_element(partOfGroup) < list.size());
}

PartNumbers Parts::assign(ArrayRef<float> values) const {
  if (list.size() <= 1)
    return PartNumbers(values.size());
  PartNumbers numbers = origins;
  for (const auto &[rule, from, to] : splits)
    applyRule(rule, values, from, to, numbers);
  for (uint8_t &number : numbers)
    number = partOfGroup[number];
  return numbers;
}

void Parts::compare(ArrayRef<float> want, ArrayRef<float> got,
                    std::vector<Difference> &sums) const {
  sums.resize(std::max<size_t>(list.size(), 1));
  PartNumbers numbers = assign(want);
  // A fill in the wrong place is an error on the scale of the whole.
  for (const auto &[rule, from, to] : splits)
    if (const auto *equal = std::get_if<rule::EqualTo>(&rule))
      for (auto [number, value] : llvm::zip(numbers, got))
        number = value == equal->fill ? 0 : number;
  for (auto [number, right, ours] : llvm::zip(numbers, want, got)) {
    sums[0].add(right, ours);
    if (number != 0)
      sums[number].add(right, ours);
  }
}
