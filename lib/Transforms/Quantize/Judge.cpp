// Ratios of signal to noise, and each output's miss of the goal.
#include "Judge.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static double decibels(double signal, double noise) {
  return noise == 0 ? INFINITY : 10 * std::log10(signal / noise);
}

double Difference::db() const { return decibels(signal, noise); }

Difference quantizer::compare(ArrayRef<const Tensor *> wanted,
                              ArrayRef<const Tensor *> got) {
  Difference sum;
  double equal = 0, elements = 0;
  for (auto [first, second] : llvm::zip_equal(wanted, got))
    for (auto [want, have] : llvm::zip(first->toFloats(), second->toFloats())) {
      bool same = want == have || (std::isnan(want) && std::isnan(have));
      double error = same ? 0 : double{want} - have;
      sum.noise += std::isnan(error) ? INFINITY : error * error;
      sum.signal += std::isfinite(want) ? double{want} * want : 0;
      equal += same ? 1 : 0;
      ++elements;
    }
  auto samples = static_cast<double>(wanted.size());
  return {sum.signal / samples, sum.noise / samples, equal / elements};
}

/// The float model's tensor in each sample, plus the error of a held-out one.
static std::vector<Tensor> withErrors(const Walk &reference,
                                      const Walk &quantized, Value value,
                                      size_t shift) {
  std::vector<const Tensor *> wanted = reference.measured(value);
  std::vector<const Tensor *> got = quantized.measured(value);
  std::vector<Tensor> tensors;
  for (const Tensor *own : reference.of(value)) {
    size_t donor = (tensors.size() + shift) % wanted.size();
    std::vector<float> values = own->toFloats();
    for (auto [element, want, have] :
         llvm::zip(values, wanted[donor]->toFloats(), got[donor]->toFloats()))
      element += std::isfinite(have - want) ? have - want : 0;
    tensors.push_back(
        holdsFloats(value) ? Tensor::fromFloats(own->shape, values) : *own);
  }
  return tensors;
}

/// The noise of each output of the tail, were the held-out samples' errors to
/// meet it in every sample: those few may all be ones whose errors it hides.
static DenseMap<Value, double> transplantedNoise(const Study &study,
                                                 const Tail &tail,
                                                 const Walk &reference,
                                                 const Walk &quantized) {
  constexpr size_t enoughElements = 1 << 20, mostRounds = 16;
  const Job &job = study.job;
  DenseMap<Value, double> noise;
  if (tail.ops.empty() || !job.compensates())
    return noise;
  size_t elements = 1;
  for (Value value : tail.inputs)
    elements += sizeOf(value) * study.inputs.size();
  size_t rounds = std::min(
      {1 + enoughElements / elements, mostRounds, job.measured.size()});
  Walk walk(job, study.interpreter, study.inputs);
  for (size_t round = 0; round < rounds; ++round) {
    for (Value value : tail.inputs)
      walk.set(value, withErrors(reference, quantized, value, round));
    for (Operation *op : tail.ops) {
      walk.run(op);
      walk.release(op);
      Value result = op->getResult(0);
      if (llvm::any_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>))
        noise[result] += compare(reference.of(result), walk.of(result)).noise /
                         static_cast<double>(rounds);
    }
  }
  return noise;
}

void quantizer::judgeOutputs(const Study &study, const Tail &tail,
                             const Walk &reference, const Walk &quantized,
                             Attempt &attempt) {
  const Job &job = study.job;
  DenseMap<Value, double> transplanted =
      transplantedNoise(study, tail, reference, quantized);
  Goal goal(job.options);
  attempt.result.db = INFINITY;
  for (auto [value, port, profile] :
       llvm::zip(job.body().getTerminator()->getOperands(),
                 getOutputPorts(job.model), study.profile.outputs)) {
    Difference difference =
        compare(reference.measured(value), quantized.measured(value));
    double noise = difference.noise;
    // An error that makes sense only in its own sample may give a NaN in
    // another.
    if (double other = transplanted.lookup(value); std::isfinite(other))
      noise = std::max(noise, other);
    OutputResult output{port.name, decibels(profile.signal, noise), {}, {}};
    if (profile.variation)
      output.gainDb = decibels(*profile.variation, noise);
    double miss = noise == 0 ? 0 : noise / goal.allowedNoise(profile);
    if (profile.isDiscrete) {
      output.agreement = difference.agreement;
      miss = (1 - difference.agreement) / (1 - goal.agreement());
    }
    attempt.misses.push_back(miss);
    attempt.result.db = std::min(attempt.result.db, output.db);
    attempt.result.outputs.push_back(std::move(output));
  }
}
