// Finds each criterion's worst part, and by how much it misses the goal.
#include "Judge.h"

#include "Doubt.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;
using enum Criterion::Kind;

namespace {
struct Verdict {
  OutputResult result;
  /// The noise as a share of what the goal allows.
  double miss = 0;
};
} // namespace

static Verdict judgePart(const Goal &goal, const Criterion &criterion,
                         const Part &part, const Noise &noise) {
  OutputResult result{criterion.port.name, criterion.isOutput()};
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
static Verdict judgeCriterion(const Goal &goal, const Criterion &criterion,
                              ArrayRef<Noise> noises) {
  std::vector<Verdict> verdicts;
  for (auto [part, noise] : llvm::zip(criterion.parts.all(), noises))
    verdicts.push_back(judgePart(goal, criterion, part, noise));
  Verdict worst = *std::ranges::max_element(verdicts, {}, &Verdict::miss);
  if (worst.miss <= 1)
    worst.result = std::ranges::min_element(verdicts, {}, [](Verdict &each) {
                     return each.result.db;
                   })->result;
  worst.result.parts = criterion.parts;
  return worst;
}

/// Lets the quantized model make its own picks. They should be the float
/// model's, or else differ only in near ties.
static void judgePicks(const Study &study, const Walk &reference,
                       ArrayRef<Verdict> verdicts, Attempt &attempt) {
  Goal goal(study.job.options);
  Noises noises = estimateNoise(study, reference,
                                study.run(study.inputs, &attempt), Picks::Own);
  double outputMiss = 0, candidateDb = INFINITY;
  for (auto [criterion, own, verdict, result] : llvm::zip(
           study.profile.criteria, noises, verdicts, attempt.result.outputs)) {
    Verdict free = judgeCriterion(goal, criterion, own);
    // An offset that all candidates share does not help to tell them apart.
    if (criterion.kind == Candidates)
      candidateDb = std::min({candidateDb, verdict.result.db,
                              verdict.result.gainDb.value_or(INFINITY)});
    if (criterion.isOutput() && criterion.selected == Selected::Picked)
      outputMiss = std::max(outputMiss, free.miss);
    if (criterion.kind == Discrete && criterion.selected != Selected::No &&
        verdict.miss <= 1) {
      free.result.reachedDb = result.reachedDb;
      result = std::move(free.result);
    }
  }
  attempt.pickMiss =
      std::min(outputMiss, Goal::nearTie * powerRatio(goal.db - candidateDb));
}

void quantizer::judge(const Study &study, const Walk &reference,
                      const Walk &quantized, Attempt &attempt) {
  ArrayRef<Criterion> criteria = study.profile.criteria;
  Noises noises =
      estimateNoise(study, reference, quantized, Picks::OfFloatModel);
  allowForChance(study, reference, quantized, attempt, noises);
  for (auto [own, sums] :
       llvm::zip(noises, study.stream.compare(study, attempt)))
    for (auto [noise, sum] : llvm::zip(own, sums))
      noise.raiseTo({sum.meanNoise(), sum.disagreement(), /*isStreamed=*/true});

  QuantizeResult &result = attempt.result;
  std::vector<Verdict> verdicts;
  for (auto [index, criterion, own] : llvm::enumerate(criteria, noises)) {
    const Verdict &verdict = verdicts.emplace_back(
        judgeCriterion(Goal(study.job.options), criterion, own));
    if (verdict.miss > attempt.miss)
      std::tie(attempt.miss, attempt.worst) = std::pair(verdict.miss, index);
    if (verdict.result.db < result.db)
      std::tie(result.db, result.worst) =
          std::pair(verdict.result.db, verdict.result.subject());
    result.outputs.push_back(verdict.result);
  }
  if (llvm::is_contained(
          llvm::map_range(criteria, std::mem_fn(&Criterion::kind)), Candidates))
    judgePicks(study, reference, verdicts, attempt);
}
