// Feeds states back, for the float model once and then for each fitted one.
#include "Measure/Stream.h"

#include "Fit/FittedModel.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Calls `visit` with each step's batch, until it gives false.
static void runSteps(const Evaluator &evaluator, const FittedModel *fitted,
                     function_ref<bool(TensorBatch)> visit) {
  // One stream might be lucky in its first state.
  constexpr size_t mostStreams = 4;
  ArrayRef<Inputs> samples =
      evaluator.inputs.take_back(evaluator.context.measured.size());
  std::vector<Inputs> inputs(std::min(samples.size(), mostStreams));
  std::vector<std::vector<Tensor>> fed(evaluator.profile.states.size());
  for (size_t step = 0, drawn = 0;; ++step) {
    for (auto [stream, own] : llvm::enumerate(inputs)) {
      own = samples[samples.size() * scattered(drawn++) >> 32];
      for (auto [state, tensors] : llvm::zip(evaluator.profile.states, fed))
        if (step > 0)
          own[state.input.getArgNumber()] = state.feedBack(tensors[stream]);
    }
    TensorBatch batch = evaluator.run(inputs, fitted);
    for (auto [state, tensors] : llvm::zip(evaluator.profile.states, fed))
      tensors = batch.copyOf(state.output);
    if (!visit(std::move(batch)))
      return;
  }
}

/// Formats hold what calibration saw, so a stream says nothing of them once a
/// counter or a cell has grown past that.
static bool staysInRange(const Evaluator &evaluator, const TensorBatch &batch) {
  // Formats have at least about this much headroom.
  constexpr float margin = 1.25;
  return llvm::all_of(evaluator.profile.states, [&](const State &state) {
    float limit = margin * evaluator.profile.tensors.at(state.input).peak();
    return llvm::all_of(batch.of(state.output), [&](const Tensor *tensor) {
      return peakOf(tensor->toFloats()) <= limit;
    });
  });
}

Stream Stream::record(const Evaluator &evaluator) {
  // The work is about half a second's for each fitted one.
  constexpr double affordableWork = 1e10, fewestSteps = 4, mostSteps = 256;
  auto steps = static_cast<size_t>(std::clamp(
      affordableWork / evaluator.context.work(), fewestSteps, mostSteps));
  Stream stream;
  if (!evaluator.profile.states.empty() && evaluator.context.hasSamples())
    runSteps(evaluator, nullptr, [&](TensorBatch batch) {
      bool goesOn = staysInRange(evaluator, batch);
      stream.steps.push_back(std::move(batch));
      return goesOn && stream.steps.size() < steps;
    });
  return stream;
}

Differences Stream::compare(const Evaluator &evaluator,
                            const FittedModel &fitted) const {
  Differences sums(evaluator.profile.criteria.size());
  if (steps.empty())
    return sums;
  size_t step = 0;
  runSteps(evaluator, &fitted, [&](const TensorBatch &batch) {
    for (auto [criterion, own] : llvm::zip(evaluator.profile.criteria, sums))
      if (2 * step >= steps.size() && criterion.selected == Selected::No)
        criterion.compare(steps[step].of(criterion.value),
                          batch.of(criterion.value), own);
    return ++step < steps.size();
  });
  return sums;
}
