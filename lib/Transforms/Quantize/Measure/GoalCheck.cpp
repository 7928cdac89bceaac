// Finds each criterion's worst part, and by how much it misses the goal.
#include "Measure/GoalCheck.h"

#include "Measure/Confidence.h"
#include "Measure/Logits.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;
using enum Criterion::Kind;

namespace {
struct CriterionResult {
  OutputResult result;
  /// The noise as a share of what the goal allows.
  double miss = 0;
};
} // namespace

static CriterionResult checkPart(const Goal &goal, const Criterion &criterion,
                                 const Part &part, const Noise &noise) {
  OutputResult result{criterion.port.name, criterion.isOutput(),
                      criterion.port.shape};
  result.part = part.description;
  result.isStreamed = noise.isStreamed;
  result.db = decibels(part.signal, noise.power);
  if (part.variation)
    result.gainDb = decibels(*part.variation, noise.power);
  double miss = noise.power == 0 ? 0 : noise.power / goal.allowedNoise(part);
  if (criterion.kind == Discrete) {
    result.agreement = 1 - noise.disagreement;
    // Decisions change in proportion to the noise's size, not to its power.
    miss = std::pow(
        std::max(noise.disagreement / (1 - goal.agreement()),
                 powerRatio(goal.gainDb() - result.gainDb.value_or(INFINITY))),
        2);
  }
  result.reachedDb = Goal::reachedBy(result);
  return {result, miss};
}

/// The figures are the part's with the lowest ratio, unless another misses.
static CriterionResult checkCriterion(const Goal &goal,
                                      const Criterion &criterion,
                                      ArrayRef<Noise> noises) {
  std::vector<CriterionResult> results;
  for (auto [part, noise] : llvm::zip(criterion.parts.list, noises))
    results.push_back(checkPart(goal, criterion, part, noise));
  CriterionResult worst =
      *std::ranges::max_element(results, {}, &CriterionResult::miss);
  if (worst.miss <= 1)
    worst.result =
        std::ranges::min_element(results, {}, [](CriterionResult &each) {
          return each.result.db;
        })->result;
  worst.result.parts = criterion.parts;
  return worst;
}

static void checkLogits(const Goal &goal, LogitLoss loss,
                        CriterionResult &checked) {
  checked.result.topAgreement = 1 - loss.disagreement;
  checked.result.divergence = loss.divergence;
  // The highest score changes in proportion to the noise's size.
  double miss = goal.topAgreement
                    ? std::pow(loss.disagreement / (1 - *goal.topAgreement), 2)
                    : loss.divergence / goal.divergence().value_or(INFINITY);
  checked.miss = std::max(miss, checked.miss);
}

/// Lets the quantized model make its own picks. They should be the float
/// model's, or else differ only in near ties.
static void checkPicks(const Evaluator &evaluator, const TensorBatch &reference,
                       ArrayRef<CriterionResult> results, FittedModel &fitted) {
  Goal goal(evaluator.context.options);
  Noises noises =
      estimateNoise(evaluator, reference,
                    evaluator.run(evaluator.inputs, &fitted), Picks::Own);
  double outputMiss = 0, candidateDb = INFINITY;
  for (auto [criterion, own, checked, result] :
       llvm::zip(evaluator.profile.criteria, noises, results,
                 fitted.result.outputs)) {
    CriterionResult free = checkCriterion(goal, criterion, own);
    // An offset that all candidates share does not help to tell them apart.
    if (criterion.kind == Candidates)
      candidateDb = std::min({candidateDb, checked.result.db,
                              checked.result.gainDb.value_or(INFINITY)});
    if (criterion.isOutput() && criterion.selected == Selected::Picked)
      outputMiss = std::max(outputMiss, free.miss);
    if (criterion.kind == Discrete && criterion.selected != Selected::No &&
        checked.miss <= 1) {
      free.result.reachedDb = result.reachedDb;
      result = std::move(free.result);
    }
  }
  fitted.pickMiss =
      std::min(outputMiss, Goal::nearTie * powerRatio(goal.db - candidateDb));
}

void quantizer::checkGoal(const Evaluator &evaluator,
                          const TensorBatch &reference,
                          const TensorBatch &quantized, FittedModel &fitted) {
  ArrayRef<Criterion> criteria = evaluator.profile.criteria;
  Noises noises =
      estimateNoise(evaluator, reference, quantized, Picks::OfFloatModel);
  addConfidenceMargin(evaluator, reference, quantized, fitted, noises);
  for (auto [own, sums] :
       llvm::zip(noises, evaluator.stream.compare(evaluator, fitted)))
    for (auto [noise, sum] : llvm::zip(own, sums))
      noise.raiseTo({sum.meanNoise(), sum.disagreement(), /*isStreamed=*/true});

  QuantizeResult &result = fitted.result;
  std::vector<CriterionResult> results;
  for (auto [index, criterion, own] : llvm::enumerate(criteria, noises)) {
    Goal goal(evaluator.context.options);
    CriterionResult &checked =
        results.emplace_back(checkCriterion(goal, criterion, own));
    if (!criterion.needsRatio(goal))
      checked.miss = 0;
    if (criterion.isLogits)
      checkLogits(goal,
                  estimateLogitLoss(reference, quantized, criterion.value),
                  checked);
    if (checked.miss > fitted.miss)
      std::tie(fitted.miss, fitted.worst) = std::pair(checked.miss, index);
    if (checked.result.db < result.db)
      std::tie(result.db, result.worst) =
          std::pair(checked.result.db, checked.result.subject());
    result.outputs.push_back(checked.result);
  }
  if (llvm::is_contained(
          llvm::map_range(criteria, std::mem_fn(&Criterion::kind)), Candidates))
    checkPicks(evaluator, reference, results, fitted);
}
