// Measures ranges, signal powers and sensitivities.
#include "Profile.h"

#include "Gradients.h"

#include "llvm/ADT/SetVector.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

TensorProfile TensorProfile::of(ArrayRef<float> values, int64_t channels) {
  TensorProfile profile{std::vector<float>(channels)};
  withSimd(bestSimd(), [=, &profile, peaks = profile.peaks.data()] {
    int negative = 0, fraction = 0, infinite = 0;
    for (const float *row = values.begin(); row != values.end();
         row += channels)
      for (int64_t n = 0; n < channels; ++n) {
        float magnitude = std::abs(row[n]);
        peaks[n] = magnitude > peaks[n] ? magnitude : peaks[n];
        negative |= int(row[n] < 0);
        fraction |= int(std::floor(magnitude) != magnitude);
        infinite |= int(!(magnitude < INFINITY));
      }
    profile.hasNegatives = negative != 0;
    profile.isWhole = fraction == 0;
    profile.isFinite = infinite == 0;
  });
  return profile;
}

void TensorProfile::merge(const TensorProfile &other) {
  peaks.resize(other.peaks.size());
  for (auto [peak, theirs] : llvm::zip(peaks, other.peaks))
    peak = std::max(peak, theirs);
  hasNegatives |= other.hasNegatives;
  isWhole &= other.isWhole;
  isFinite &= other.isFinite;
}

std::vector<Tensor> quantizer::observeFloats(
    const Job &job, const Interpreter &interpreter, Inputs inputs,
    function_ref<void(Value, std::vector<float>)> observer) {
  for (ProductOpInterface op : job.products())
    for (OpOperand &use : tensorOperands(op))
      if (const Tensor *constant = interpreter.constant(use.get()))
        observer(use.get(), constant->toFloats());
  return interpreter.run(std::move(inputs),
                         [&](Value value, const Tensor &tensor) {
                           if (holdsFloats(value))
                             observer(value, tensor.toFloats());
                         });
}

namespace {
/// The running mean and spread of one output, by Welford's method.
struct OutputMoments {
  std::vector<double> means;
  double count = 0, squares = 0, deviations = 0;

  void add(ArrayRef<float> values) {
    means.resize(values.size());
    ++count;
    for (auto [mean, element] : llvm::zip(means, values)) {
      double value = std::isfinite(element) ? element : 0;
      double step = value - mean;
      mean += step / count;
      deviations += step * (value - mean);
      squares += value * value;
    }
  }

  OutputProfile finish(const Port &port) const {
    // Less than this is float32's own rounding.
    bool varies = deviations > 1e-11 * squares;
    return {squares / count,
            varies ? std::optional(deviations / (count - 1)) : std::nullopt,
            !isFloat(port.type)};
  }
};

struct SampleRanges {
  std::vector<std::pair<Value, TensorProfile>> tensors;
  std::vector<Tensor> outputs;
};

/// A tensor from which gradients start, and the deviation of their noise.
using Seed = std::pair<Value, float>;
} // namespace

static llvm::Error measureRanges(const Job &job, const Interpreter &interpreter,
                                 Profile &profile) {
  std::vector<Port> ports = getOutputPorts(job.model);
  std::vector<OutputMoments> moments(ports.size());
  auto measure = [&](size_t, Inputs inputs) {
    SampleRanges ranges;
    ranges.outputs = observeFloats(
        job, interpreter, std::move(inputs),
        [&](Value value, const std::vector<float> &values) {
          ranges.tensors.emplace_back(
              value, TensorProfile::of(values, channelsOf(value)));
        });
    return ranges;
  };
  auto merge = [&](const SampleRanges &ranges) {
    for (const auto &[value, tensor] : ranges.tensors)
      profile.tensors[value].merge(tensor);
    for (auto [output, tensor] : llvm::zip(moments, ranges.outputs))
      output.add(tensor.toFloats());
  };
  if (llvm::Error error = job.forEachSample(
          "Measuring ranges", interpreter,
          llvm::to_vector(llvm::seq(job.samples.size())), measure, merge))
    return error;
  for (auto [output, port] : llvm::zip(moments, ports))
    profile.outputs.push_back(output.finish(port));
  for (auto &[value, tensor] : profile.tensors) {
    tensor.sensitivity.resize(tensor.peaks.size());
    if (value.getDefiningOp<ProductOpInterface>())
      tensor.sumSensitivity.resize(tensor.peaks.size());
  }
  return llvm::Error::success();
}

/// Integers have no gradient, so the floats that decide them stand in.
static std::vector<Seed> findSeeds(const Job &job, const Profile &profile) {
  constexpr double decidingNoise = 1e-5, leastNoise = 1e-12;
  Goal goal(job.options);
  std::vector<Seed> seeds;
  auto seed = [&](Value value, double allowed) {
    if (allowed > 0 && !isConstant(value))
      seeds.emplace_back(value, 1 / std::sqrt(allowed));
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

/// The mean square of the gradients of random signs at the outputs is the sum
/// of the squares of the outputs' derivatives.
static llvm::Error measureSensitivities(const Job &job,
                                        const Interpreter &interpreter,
                                        Profile &profile) {
  constexpr double affordableWork = 1.5e11;
  auto passes =
      static_cast<size_t>(std::clamp(affordableWork / job.work(), 8.0, 256.0));
  std::vector<size_t> samples =
      spread(job.planned(), job.options.timingOnly ? 1 : passes);
  size_t probes = job.options.timingOnly
                      ? 1
                      : std::clamp<size_t>(passes / samples.size(), 1, 4);
  std::vector<Seed> seeds = findSeeds(job, profile);

  auto measure = [&](size_t sample, Inputs inputs) {
    Gradients gradients(job, interpreter, std::move(inputs));
    std::mt19937 random(sample);
    for (size_t probe = 0; probe < probes; ++probe) {
      for (auto [value, deviation] : seeds)
        for (float &element : gradients.of(value))
          element += random() % 2 == 0 ? deviation : -deviation;
      gradients.propagate();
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
    }
  };
  return job.forEachSample("Measuring sensitivity", interpreter, samples,
                           measure, merge);
}

llvm::Expected<Profile> quantizer::profileModel(const Job &job) {
  Interpreter interpreter(job.model, job.target.reducer());
  Profile profile;
  if (llvm::Error error = measureRanges(job, interpreter, profile))
    return error;
  if (llvm::Error error = measureSensitivities(job, interpreter, profile))
    return error;
  return profile;
}
