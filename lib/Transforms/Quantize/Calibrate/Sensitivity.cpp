// The mean square of the gradients of random signs is the sum of the squares of
// derivatives.
#include "Calibrate/Sensitivity.h"

#include "Calibrate/Gradients.h"
#include "Common/Goal.h"
#include "npu/Accuracy/Logits.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
/// A tensor from which gradients start.
struct Seed {
  Value value;
  /// Their size in each part of the tensor, or else in each channel.
  std::vector<float> sizes;
  const Parts *parts = nullptr;
  /// Then there is one size, and a row's noise counts by the divergence.
  bool isLogits = false;

  /// A divergence is half the variance of the logits' errors, where each counts
  /// by its probability.
  void addToLogits(Gradients &gradients, std::mt19937 &random,
                   float weight) const {
    // Other data will favour classes that no sample did.
    constexpr float evenShare = 0.25;
    Floats values = gradients.valuesOf(value);
    int64_t classes = channelsOf(value);
    std::vector<float> signs(classes);
    for (int64_t first = 0; first < std::ssize(values); first += classes) {
      ArrayRef<float> row = ArrayRef(values).slice(first, classes);
      std::vector<float> shares = probabilitiesOf(row);
      for (auto [sign, share] : llvm::zip(signs, shares))
        sign = std::copysign(
            weight * sizes[0] *
                std::sqrt(std::lerp(share, 1 / static_cast<float>(classes),
                                    evenShare)),
            static_cast<float>(static_cast<int32_t>(random())));
      float total = llvm::sum_of(signs);
      bool isSoftmax = areProbabilities(row);
      for (auto [element, sign, share] :
           llvm::zip(gradients.of(value).drop_front(first), signs, shares))
        element += (sign - share * total) / (isSoftmax ? share + 1e-20F : 1);
    }
  }

  /// An unsure sample with more signal than real ones may have more noise too.
  void add(Gradients &gradients, std::mt19937 &random, float weight,
           bool isUnsure) const {
    if (isLogits)
      return addToLogits(gradients, random, weight);
    std::vector<float> own = sizes;
    PartNumbers numbers;
    if (parts) {
      Floats values = gradients.valuesOf(value);
      numbers = parts->assign(values);
      std::vector<Difference> sums;
      if (isUnsure)
        parts->compare(values, values, sums);
      for (auto [size, part, sum] : llvm::zip(own, parts->list, sums))
        if (sum.meanSignal() > part.signal)
          size *= static_cast<float>(std::sqrt(part.signal / sum.meanSignal()));
    }
    for (auto [n, element] : llvm::enumerate(gradients.of(value)))
      element +=
          std::copysign(weight * own[parts ? numbers[n] : n % own.size()],
                        static_cast<float>(static_cast<int32_t>(random())));
  }
};
} // namespace

/// Each part's noise counts as a share of what it may have. Integers have no
/// gradient, so the floats that decide them stand in.
static std::vector<Seed> criterionSeeds(const QuantizeContext &context,
                                        const Profile &profile) {
  // No goal asks for less noise than float32 itself has.
  constexpr double leastNoise = 1e-12;
  Goal goal(context.options);
  std::vector<Seed> seeds;
  for (const Criterion &criterion : profile.criteria) {
    if (criterion.kind == Criterion::Kind::Discrete ||
        isConstant(criterion.value))
      continue;
    if (std::optional<double> allowed = goal.divergence();
        criterion.isLogits && allowed) {
      int64_t rows = sizeOf(criterion.value) / channelsOf(criterion.value);
      auto size = static_cast<float>(
          1 / std::sqrt(2 * *allowed * static_cast<double>(rows)));
      seeds.push_back({criterion.value, {size}, nullptr, /*isLogits=*/true});
    }
    if (!criterion.needsRatio(goal))
      continue;
    Seed seed{criterion.value, {}, &criterion.parts};
    for (const Part &part : criterion.parts.list) {
      double allowed =
          std::max(goal.allowedNoise(part), leastNoise * part.signal) /
          criterion.weight();
      auto size = static_cast<float>(
          allowed > 0 ? 1 / std::sqrt(allowed * part.size) : 0);
      // An element of a part is one of the whole too.
      seed.sizes.push_back(seed.sizes.empty() ? size
                                              : std::max(size, seed.sizes[0]));
    }
    seeds.push_back(std::move(seed));
  }
  return seeds;
}

/// A seed that stands for the sensitivity of an input of the postprocessing.
/// Its channels are made more alike, since a class that no sample showed
/// matters too.
static Seed takeSeed(Value value, TensorProfile &tensor) {
  llvm::fill(tensor.relativeSensitivity, 0);
  llvm::fill(tensor.powers, 0);
  std::vector<double> &sensitivity = tensor.sensitivity;
  auto channels = static_cast<double>(sensitivity.size());
  double mean = llvm::sum_of(sensitivity) / channels;
  double positions = static_cast<double>(sizeOf(value)) / channels;
  Seed seed{value, {}};
  for (double &own : sensitivity)
    seed.sizes.push_back(static_cast<float>(
        std::sqrt((std::exchange(own, 0) + 3 * mean) / 4 / positions)));
  return seed;
}

/// Small models get more, since their gradients average over fewer positions.
static size_t backwardPasses(const QuantizeContext &context) {
  // A few seconds in all. With under 8, chance would rank the layers.
  constexpr double affordableWork = 1.5e11, fewest = 8, most = 256;
  if (context.options.timingOnly)
    return 1;
  return static_cast<size_t>(
      std::clamp(affordableWork / context.work(), fewest, most));
}

/// Adds to the profile the squares of the gradients through `ops`. If those are
/// a `postprocessing` with logits, the unsure samples that it imagines count
/// too.
static llvm::Error addSquares(const QuantizeContext &context,
                              const Interpreter &interpreter,
                              ArrayRef<Seed> seeds, ArrayRef<Operation *> ops,
                              const Postprocessing *postprocessing,
                              Profile &profile) {
  // Further signs on one sample soon stop telling anything new.
  constexpr size_t mostProbes = 4;
  size_t passes = backwardPasses(context);
  std::vector<size_t> samples = spread(context.planned(), passes);
  size_t probes = std::clamp<size_t>(passes / samples.size(), 1, mostProbes);

  auto measure = [&](size_t sample, Inputs inputs) {
    Gradients gradients(interpreter, std::move(inputs));
    std::mt19937 random(sample);
    auto propagate = [&](double share, bool isUnsure) {
      for (size_t probe = 0; probe < probes; ++probe) {
        for (const Seed &seed : seeds)
          seed.add(gradients, random, static_cast<float>(std::sqrt(share)),
                   isUnsure);
        gradients.propagate(ops);
      }
    };
    propagate(1, /*isUnsure=*/false);
    if (postprocessing && !postprocessing->logits.empty()) {
      gradients.makeUnsure(*postprocessing, Postprocessing::unsureScales[1],
                           context.target.reducer());
      propagate(postprocessing->unsureShare(context.held().size()),
                /*isUnsure=*/true);
    }
    return gradients.takeSquares();
  };
  auto count = static_cast<double>(samples.size() * probes);
  auto merge = [&](const Gradients::Squares &squares) {
    auto add = [&](std::vector<double> &total, ArrayRef<double> part) {
      for (auto [sum, square] : llvm::zip(total, part))
        sum += square / count;
    };
    for (auto &[value, tensor] : profile.tensors) {
      add(tensor.sensitivity, squares.tensors.lookup(value));
      add(tensor.sumSensitivity, squares.sums.lookup(value));
      add(tensor.coherentSensitivity, squares.totals.lookup(value));
      add(tensor.relativeSensitivity, squares.weighted.lookup(value));
      add(tensor.powers, squares.weights.lookup(value));
      tensor.rowNoise += llvm::sum_of(squares.rows.lookup(value)) / count;
    }
    return llvm::Error::success();
  };
  return context.forEachSample("Measuring sensitivity", interpreter, samples,
                               measure, merge);
}

llvm::Error quantizer::measureSensitivities(const QuantizeContext &context,
                                            const Interpreter &interpreter,
                                            Profile &profile) {
  Postprocessing postprocessing(context.body());
  std::vector<Seed> inPostprocessing, before;
  for (Seed &seed : criterionSeeds(context, profile))
    (postprocessing.computes(seed.value) ? inPostprocessing : before)
        .push_back(std::move(seed));
  if (!inPostprocessing.empty())
    if (llvm::Error error = addSquares(context, interpreter, inPostprocessing,
                                       postprocessing.ops.getArrayRef(),
                                       &postprocessing, profile))
      return error;
  for (Value value : postprocessing.inputs)
    if (holdsFloats(value))
      before.push_back(takeSeed(value, profile.tensors[value]));

  std::vector<Operation *> ops;
  for (Operation &op : context.body().without_terminator())
    if (!isa<ConstantOp>(op))
      ops.push_back(&op);
  return addSquares(context, interpreter, before, ops, nullptr, profile);
}
