// The mean square of the gradients of random signs is the sum of the squares of
// derivatives.
#include "Sensitivity.h"

#include "Gradients.h"
#include "Tail.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
/// A tensor from which gradients start, and their size in each channel.
struct Seed {
  Value value;
  std::vector<float> sizes;
};
} // namespace

/// Integers have no gradient, so the floats that decide them stand in.
static std::vector<Seed> outputSeeds(const Job &job, const Profile &profile) {
  // The noise that a deciding float may have, as a share of its peak's power.
  constexpr double decidingNoise = 1e-5;
  // No goal asks for less noise than float32 itself has.
  constexpr double leastNoise = 1e-12;
  Goal goal(job.options);
  std::vector<Seed> seeds;
  auto seed = [&](Value value, double allowed) {
    if (allowed > 0 && !isConstant(value))
      seeds.push_back({value, {static_cast<float>(1 / std::sqrt(allowed))}});
  };
  llvm::SetVector<Value> deciding;
  for (auto [value, output] :
       llvm::zip(job.body().getTerminator()->getOperands(), profile.outputs))
    if (holdsFloats(value) && !output.isDiscrete)
      seed(value,
           std::max(goal.allowedNoise(output), leastNoise * output.signal));
    else
      deciding.insert(value);
  for (size_t next = 0; next < deciding.size(); ++next) {
    Value value = deciding[next];
    if (auto found = profile.tensors.find(value);
        found != profile.tensors.end())
      seed(value, decidingNoise * std::pow(found->second.peak(), 2) *
                      static_cast<double>(sizeOf(value)));
    else if (Operation *op = value.getDefiningOp())
      deciding.insert_range(op->getOperands());
  }
  return seeds;
}

/// A seed that stands for the sensitivity of a tail's input. Its channels are
/// made more alike, since a class that no sample showed matters too.
static Seed takeSeed(Value value, std::vector<double> &sensitivity) {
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
static size_t backwardPasses(const Job &job) {
  constexpr double affordableWork = 1.5e11, fewest = 8, most = 256;
  if (job.options.timingOnly)
    return 1;
  return static_cast<size_t>(
      std::clamp(affordableWork / job.work(), fewest, most));
}

/// Adds to the profile the squares of the gradients through `ops`.
static llvm::Error addSquares(const Job &job, const Interpreter &interpreter,
                              ArrayRef<Seed> seeds, ArrayRef<Operation *> ops,
                              Profile &profile) {
  // Further signs on one sample soon stop telling anything new.
  constexpr size_t mostProbes = 4;
  size_t passes = backwardPasses(job);
  std::vector<size_t> samples = spread(job.planned(), passes);
  size_t probes = std::clamp<size_t>(passes / samples.size(), 1, mostProbes);

  auto measure = [&](size_t sample, Inputs inputs) {
    Gradients gradients(interpreter, std::move(inputs));
    std::mt19937 random(sample);
    for (size_t probe = 0; probe < probes; ++probe) {
      for (const auto &[value, sizes] : seeds)
        for (auto [n, element] : llvm::enumerate(gradients.of(value)))
          element +=
              std::copysign(sizes[n % sizes.size()],
                            static_cast<float>(static_cast<int32_t>(random())));
      gradients.propagate(ops);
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
    }
    return llvm::Error::success();
  };
  return job.forEachSample("Measuring sensitivity", interpreter, samples,
                           measure, merge);
}

llvm::Error quantizer::measureSensitivities(const Job &job,
                                            const Interpreter &interpreter,
                                            Profile &profile) {
  Tail tail(job.body());
  std::vector<Seed> inTail, before;
  for (Seed &seed : outputSeeds(job, profile))
    (tail.ops.contains(seed.value.getDefiningOp()) ? inTail : before)
        .push_back(std::move(seed));
  if (!inTail.empty())
    if (llvm::Error error = addSquares(job, interpreter, inTail,
                                       tail.ops.getArrayRef(), profile))
      return error;
  for (Value value : tail.inputs)
    if (holdsFloats(value))
      before.push_back(takeSeed(value, profile.tensors[value].sensitivity));

  std::vector<Operation *> ops;
  for (Operation &op : job.body().without_terminator())
    if (!isa<ConstantOp>(op))
      ops.push_back(&op);
  return addSquares(job, interpreter, before, ops, profile);
}
