// An upper confidence bound on the noise, pooled with its prediction.
#include "Measure/Confidence.h"

#include "Calibrate/Narrowing.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static double meanOf(ArrayRef<double> values) {
  return llvm::sum_of(values) / static_cast<double>(values.size());
}

/// By what factor the mean error of one tensor may pass that of the held-out
/// samples. The fitted samples show how errors vary, and are a floor for them.
static double errorBound(const QuantizeContext &context,
                         ArrayRef<const Tensor *> wanted,
                         ArrayRef<const Tensor *> got) {
  std::vector<double> errors;
  for (auto [want, have] : llvm::zip(wanted, got))
    errors.push_back(differenceOf(want, have).noise);
  ArrayRef<double> fitted = ArrayRef(errors).take_front(context.fitted.size());
  ArrayRef<double> measured = ArrayRef(errors).drop_front(fitted.size());
  if (!std::isnormal(meanOf(measured)) || !std::isnormal(meanOf(errors)))
    return 1;
  // Until samples show otherwise, errors are taken to vary by half their size,
  // and as a sum of so few squares must.
  double deviations = 0.25 + 2 / static_cast<double>(wanted[0]->words.size());
  double freedom = 1;
  for (ArrayRef<double> set : {fitted, measured})
    if (double mean = meanOf(set); mean > 0) {
      // The more of its samples' errors a fit has removed, the less the rest
      // tell.
      double weight = std::min(1.0, mean / meanOf(measured));
      for (double error : set)
        deviations += weight * std::pow(error / mean - 1, 2);
      freedom += weight * static_cast<double>(set.size() - 1);
    }
  // About Student's t at 97.5%.
  double standardErrors = 2 + 3 / (freedom + 1);
  double spread =
      std::sqrt(deviations / freedom / static_cast<double>(measured.size()));
  // A handful of samples would give a bound that no format meets, though with
  // nothing fitted to them their errors are typical ones.
  double most = fitted.empty() ? 8 : INFINITY;
  return std::max(1.0, meanOf(errors) / meanOf(measured)) *
         std::min(std::exp(standardErrors * spread), most);
}

/// The same, on average over the tensors where the layers' errors end up.
static double errorBound(const Evaluator &evaluator,
                         const TensorBatch &reference,
                         const TensorBatch &quantized) {
  Postprocessing postprocessing(evaluator.context.body());
  std::vector<double> bounds;
  for (Value value : judgedValues(postprocessing, evaluator.profile.criteria))
    if (holdsFloats(value) && !postprocessing.computes(value))
      bounds.push_back(errorBound(evaluator.context, reference.of(value),
                                  quantized.of(value)));
  return bounds.empty() ? 1 : meanOf(bounds);
}

/// The noise of a model's own rounding, as in one that was quantized before.
/// The least error may tip a value over, and the sample then has all of it.
static double ownRoundingNoise(const Evaluator &evaluator,
                               const FittedModel &model) {
  if (llvm::all_of(model.result.layers, [](const LayerResult &layer) {
        return layer.aloneDb == INFINITY;
      }))
    return 0;
  double noise = 0;
  for (auto op : evaluator.context.body().getOps<ElementwiseOp>())
    if (op.getKind() == VectorOp::Round && holdsFloats(op))
      noise += llvm::sum_of(evaluator.profile.tensors.at(op).sensitivity) / 12;
  return noise;
}

void quantizer::addConfidenceMargin(const Evaluator &evaluator,
                                    const TensorBatch &reference,
                                    const TensorBatch &quantized,
                                    const FittedModel &model, Noises &noises) {
  // The prediction counts as so many held-out samples.
  constexpr double trust = 2;
  double share =
      trust / (trust + static_cast<double>(evaluator.context.measured.size()));
  double bound = errorBound(evaluator, reference, quantized);
  auto parts = static_cast<double>(countParts(evaluator.profile.criteria));
  double rounding = ownRoundingNoise(evaluator, model);
  double narrowing = narrowingNoise(evaluator.context, evaluator.profile);
  Goal goal(evaluator.context.options);
  for (auto [criterion, own] : llvm::zip(evaluator.profile.criteria, noises)) {
    double weight = parts * criterion.weight();
    double predicted =
        (bound * model.assignment.predictedNoise + rounding) / weight;
    for (auto [part, noise] : llvm::zip(criterion.parts.list, own)) {
      if (criterion.kind == Criterion::Kind::Discrete) {
        // Decisions change in proportion to the noise's size.
        noise.power *= std::sqrt(bound);
        noise.disagreement =
            std::min(noise.disagreement * std::sqrt(bound), 1.0);
        continue;
      }
      noise.power *= bound;
      if (!criterion.needsRatio(goal))
        continue;
      // A prediction far above what is measured is itself in doubt, so it
      // cannot fail the goal alone.
      double allowed = goal.allowedNoise(part);
      double expected =
          std::min(predicted * allowed, std::max(10 * noise.power, allowed));
      noise.raiseTo({std::lerp(noise.power, expected, share)});
      noise.power += narrowing / weight * allowed;
    }
  }
}
