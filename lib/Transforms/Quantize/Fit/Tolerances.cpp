// Saturation is priced by sensitivities, and quiet inputs are tried.
#include "Fit/Tolerances.h"

#include "Fit/Quiet.h"

#include <map>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static constexpr float largest = std::numeric_limits<float>::max();

/// What turns a sensitivity into a harm. A model that is less accurate than the
/// default goal, by choice, may lose that much more.
static double harmScale(const Evaluator &evaluator, const FittedModel &fitted) {
  Goal goal(evaluator.context.options);
  double allowed = std::max(powerRatio(goal.db - Goal::defaultDb), fitted.miss);
  // Sensitivities add up all parts' noise, though only the worst counts.
  auto parts = static_cast<double>(countParts(evaluator.profile.criteria));
  return 1 / allowed / std::sqrt(parts);
}

/// For one value in each channel. Large values are the ones that saturate, and
/// may matter less than most, as where they drive a gate to its limit.
static std::vector<float> harmsOf(Value value, const TensorProfile &tensor,
                                  double scale) {
  double positions = static_cast<double>(sizeOf(value)) /
                     static_cast<double>(channelsOf(value));
  std::vector<float> harms;
  for (auto [sensitivity, relative, power] :
       llvm::zip(tensor.sensitivity, tensor.relativeSensitivity, tensor.powers))
    harms.push_back(static_cast<float>(std::min<double>(
        scale * (power > 0 ? relative / power : sensitivity / positions),
        largest)));
  return harms;
}

static Tolerance ofInput(const Evaluator &evaluator, const FittedModel &fitted,
                         BlockArgument input, const Port &port) {
  Tolerance tolerance{
      port.name, /*isInput=*/true,
      -largest,  largest,
      {0},       findLeastLevel(evaluator, fitted, input, port)};
  if (!holdsFloats(input))
    return tolerance;
  const TensorProfile &tensor = evaluator.profile.tensors.at(input);
  Codec codec(fitted.assignment.formats.lookup_or(input, Format::float32()));
  // Zeros show nothing of a range, and nothing was fitted to other values.
  bool isUnseen = tensor.peak() == 0 &&
                  feedingProducts(evaluator.context.body()).contains(input);
  if (isUnseen || std::isfinite(codec.highest())) {
    Rescaling rescaling = fitted.assignment.rescalings.lookup(input);
    tolerance.low = isUnseen ? 0 : rescaling.undo(codec.lowest());
    tolerance.high = isUnseen ? 0 : rescaling.undo(codec.highest());
    tolerance.harms = harmsOf(input, tensor, harmScale(evaluator, fitted));
  }
  return tolerance;
}

/// The emulator does not know a result's channel, so each counts by how near it
/// comes to saturating.
static float meanHarm(ArrayRef<float> harms, ArrayRef<float> peaks) {
  double sum = 0, weights = 0;
  for (auto [harm, peak] : llvm::zip(harms, peaks)) {
    double weight = double{peak} * peak + 1e-300;
    sum += weight * harm;
    weights += weight;
  }
  return std::isfinite(sum / weights) ? static_cast<float>(sum / weights) : 0;
}

std::vector<Tolerance> quantizer::findTolerances(const Evaluator &evaluator,
                                                 const FittedModel &fitted) {
  const QuantizeContext &context = evaluator.context;
  std::vector<Tolerance> tolerances;
  if (context.options.timingOnly)
    return tolerances;
  for (auto [input, port] :
       llvm::zip(context.body().getArguments(), getInputPorts(context.model)))
    tolerances.push_back(ofInput(evaluator, fitted, input, port));

  double scale = harmScale(evaluator, fitted);
  std::map<std::pair<StringRef, float>, size_t> places;
  for (Operation &op : context.body().without_terminator()) {
    Value result = op.getResult(0);
    Codec codec(fitted.assignment.formats.lookup_or(result, Format::float32()));
    if (isConstant(result) || isMovement(&op) || std::isinf(codec.highest()))
      continue;
    auto [place, isNew] = places.try_emplace({layerName(&op), codec.highest()},
                                             tolerances.size());
    if (isNew)
      tolerances.push_back({layerName(&op).str(),
                            /*isInput=*/false,
                            codec.lowest(),
                            codec.highest(),
                            {0}});
    const TensorProfile &tensor = evaluator.profile.tensors.at(result);
    float &harm = tolerances[place->second].harms.front();
    double gain = fitted.assignment.rescalings.lookup(result).gain;
    harm = std::max(harm, meanHarm(harmsOf(result, tensor, scale / gain / gain),
                                   tensor.peaks));
  }
  return tolerances;
}
