// Feeds states back, for the float model once and then for each attempt.
#include "Stream.h"

#include "Attempt.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Calls `visit` with each step's walk, until it gives false.
static void runSteps(const Study &study, const Attempt *attempt,
                     function_ref<bool(Walk)> visit) {
  constexpr size_t mostStreams = 4;
  ArrayRef<Inputs> samples = study.inputs.take_back(study.job.measured.size());
  std::vector<Inputs> inputs(std::min(samples.size(), mostStreams));
  std::vector<std::vector<Tensor>> fed(study.profile.states.size());
  for (size_t step = 0, drawn = 0;; ++step) {
    for (auto [stream, own] : llvm::enumerate(inputs)) {
      own = samples[samples.size() * scattered(drawn++) >> 32];
      for (auto [state, tensors] : llvm::zip(study.profile.states, fed))
        if (step > 0)
          own[state.input.getArgNumber()] = state.feedBack(tensors[stream]);
    }
    Walk walk = study.run(inputs, attempt);
    for (auto [state, tensors] : llvm::zip(study.profile.states, fed))
      tensors = walk.copyOf(state.output);
    if (!visit(std::move(walk)))
      return;
  }
}

/// Formats hold what calibration saw, so a stream says nothing of them once a
/// counter or a cell has grown past that.
static bool staysInRange(const Study &study, const Walk &walk) {
  constexpr float margin = 1.25;
  return llvm::all_of(study.profile.states, [&](const State &state) {
    float limit = margin * study.profile.tensors.at(state.input).peak();
    return llvm::all_of(walk.of(state.output), [&](const Tensor *tensor) {
      return peakOf(tensor->toFloats()) <= limit;
    });
  });
}

Stream Stream::record(const Study &study) {
  // The work is about half a second's for each attempt.
  constexpr double affordableWork = 1e10, fewestSteps = 4, mostSteps = 256;
  auto steps = static_cast<size_t>(
      std::clamp(affordableWork / study.job.work(), fewestSteps, mostSteps));
  Stream stream;
  if (!study.profile.states.empty())
    runSteps(study, nullptr, [&](Walk walk) {
      bool goesOn = staysInRange(study, walk);
      stream.steps.push_back(std::move(walk));
      return goesOn && stream.steps.size() < steps;
    });
  return stream;
}

Differences Stream::compare(const Study &study, const Attempt &attempt) const {
  Differences sums(study.profile.criteria.size());
  if (steps.empty())
    return sums;
  size_t step = 0;
  runSteps(study, &attempt, [&](const Walk &walk) {
    for (auto [criterion, own] : llvm::zip(study.profile.criteria, sums))
      if (2 * step >= steps.size() && criterion.selected == Selected::No)
        criterion.compare(steps[step].of(criterion.value),
                          walk.of(criterion.value), own);
    return ++step < steps.size();
  });
  return sums;
}
