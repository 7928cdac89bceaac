// Predictions choose each plan, and measurements correct the next one's aim.
#include "Search.h"

#include "Goal.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Whether a miss is only a warning.
static bool isLenient(const QuantizeOptions &options) {
  const auto &[weights, activations, terms] = options.formats;
  return !options.minDb && (weights || activations || terms ||
                            !options.layers.empty() || options.maxPasses);
}

static double aimedMiss(const Attempt &attempt) {
  return std::max(attempt.miss, attempt.pickMiss);
}

/// The fewer the held-out samples, the further inside the goal a plan must be.
static double cautiousMiss(const Attempt &attempt) {
  // With this many, it may have half the noise that the goal allows.
  constexpr double fewSamples = 1;
  const QuantizeResult &result = attempt.result;
  double doubt = result.fittedSamples == 0
                     ? 0
                     : fewSamples / static_cast<double>(result.measuredSamples);
  return aimedMiss(attempt) * (1 + doubt);
}

/// Of two that are safely inside the goal, the one planned noisier is cheaper.
static bool isBetter(const Attempt &next, const Attempt &best) {
  if (cautiousMiss(next) > 1 || cautiousMiss(best) > 1)
    return aimedMiss(next) < aimedMiss(best);
  return next.plan.noise > best.plan.noise;
}

namespace {
/// The predicted noise to plan for, corrected by what plans turn out to have.
class Aim {
public:
  /// Predictions add up all parts' noise, though only the worst counts.
  explicit Aim(size_t parts) : noise(std::sqrt(parts) * inside) {}

  double next() const { return noise; }

  void correct(double predicted, double miss) {
    constexpr double mostFall = 0.02, mostRise = 8, impatience = 1.4;
    (miss <= 1 ? passed : failed) = predicted;
    noise = predicted * std::clamp(inside / miss, mostFall, mostRise);
    // Until a plan passes, each step is bolder. Later ones stay in the bracket.
    if (passed == 0)
      noise /= std::pow(impatience, corrections);
    else if (noise <= passed || noise >= failed)
      noise = std::sqrt(passed * failed);
    ++corrections;
  }

private:
  /// The miss to aim for: a little inside the goal.
  static constexpr double inside = 0.8;

  double noise;
  /// The predictions of the last plans that met the goal and that missed it.
  double passed = 0, failed = INFINITY;
  int corrections = 0;
};
} // namespace

/// The attempts after which one that meets the goal is kept.
static size_t enoughAttempts(const Study &study) {
  constexpr double quickWork = 1e11;
  double work = study.job.work() * static_cast<double>(study.inputs.size());
  return work < quickWork ? 5 : 2;
}

static Attempt reachGoal(const Study &study, const Planner &planner) {
  constexpr size_t mostAttempts = 7;
  // A plan within 3 dB of the goal is cheap enough.
  constexpr double nearEnough = 0.5;
  // Where named formats rule the goal out, the rest is widened only until it
  // adds half a decibel to their noise.
  constexpr double halfDecibel = 1.12;
  bool lenient = isLenient(study.job.options);
  Plan widest = planner.widest();
  double floor = lenient ? halfDecibel * widest.noise : 0;

  std::optional<Attempt> best;
  std::vector<Plan> tried;
  Aim aim(countParts(study.profile.criteria));
  while (tried.size() < (best && aimedMiss(*best) <= 1 ? enoughAttempts(study)
                                                       : mostAttempts)) {
    Plan plan = planner.withinNoise(std::max(aim.next(), floor));
    if (llvm::is_contained(tried, plan))
      break;
    Attempt attempt = Attempt::make(study, tried.emplace_back(std::move(plan)));
    double miss = cautiousMiss(attempt), predicted = attempt.plan.noise;
    if (!best || isBetter(attempt, *best))
      best = std::move(attempt);
    if (miss <= 1 && (miss >= nearEnough || predicted == 0))
      break;
    aim.correct(predicted, miss);
  }
  if (aimedMiss(*best) > 1 && !lenient && !llvm::is_contained(tried, widest))
    if (Attempt last = Attempt::make(study, widest); isBetter(last, *best))
      return last;
  return std::move(*best);
}

/// Blocks that round to zero leave the average, which may raise it.
static Attempt spendPasses(const Study &study, const Planner &planner,
                           double passes) {
  Plan plan = planner.withinPasses(passes);
  for (double margin = 2;; margin *= 2) {
    Attempt attempt = Attempt::make(study, plan);
    double excess = attempt.result.passesPerMac - passes;
    if (excess <= 0)
      return attempt;
    plan = planner.withinPasses(plan.passesPerMac - margin * excess);
    if (plan == attempt.plan)
      return attempt;
  }
}

/// The layers that are predicted to add the most noise.
static std::string worstLayers(const Study &study, const Planner &planner,
                               const Plan &plan) {
  std::vector<std::pair<double, StringRef>> ranked;
  for (auto [index, layer] : llvm::enumerate(study.layers))
    ranked.emplace_back(-planner.noiseOf(plan, index), layerName(layer.op));
  llvm::sort(ranked);
  SmallVector<StringRef> names;
  for (StringRef name : llvm::make_second_range(ranked))
    if (names.size() < 3 && !llvm::is_contained(names, name))
      names.push_back(name);
  return "'" + llvm::join(names, "', '") + "'";
}

/// What the worst output reaches, and should.
static std::string shortfall(const Attempt &attempt, const Goal &goal) {
  const OutputResult &output = attempt.result.outputs[attempt.worst];
  if (output.agreement && *output.agreement < goal.agreement())
    return llvm::formatv("{0} agrees with the float model {1:p1} of the time, "
                         "short of {2:p1}",
                         output.subject(), *output.agreement, goal.agreement());
  if (!output.agreement && (output.db < goal.db || !output.gainDb))
    return llvm::formatv("{0} reaches {1:f1} dB, short of {2:f1}",
                         output.subject(), output.db, goal.db);
  return llvm::formatv(
      "{0} beats a constant answer by {1:f1} dB, short of {2:f1}",
      output.subject(), output.gainDb.value_or(0), goal.gainDb());
}

/// Names the first infinity or NaN that the float model gives to a product.
static llvm::Error refuseNonFinite(const Study &study) {
  auto isBad = [&](Value value) {
    auto found = study.profile.tensors.find(value);
    return found != study.profile.tensors.end() && !found->second.isFinite;
  };
  auto badOperand = [&](Operation *op) {
    auto found = llvm::find_if(op->getOperands(), isBad);
    return found == op->getOperands().end() ? Value() : *found;
  };
  for (const Layer &layer : study.layers) {
    Value source = badOperand(layer.op);
    if (!source)
      continue;
    while (source.getDefiningOp() && badOperand(source.getDefiningOp()))
      source = badOperand(source.getDefiningOp());
    return makeError("{0} gives infinities or NaNs on {1}, and they reach "
                     "layer '{2}', whose "
                     "formats hold neither; check that the samples are what "
                     "the model expects",
                     study.job.describe(source), study.job.samples.origin(),
                     layerName(layer.op));
  }
  return llvm::Error::success();
}

FailureOr<Attempt> quantizer::search(const Study &study) {
  const Job &job = study.job;
  const QuantizeOptions &options = job.options;
  Planner planner(job, study.groups, study.layers);
  Location location = job.location();
  if (double least = planner.cheapest().passesPerMac;
      options.maxPasses && least > *options.maxPasses + 1e-9)
    return emitError(location) << llvm::formatv(
               "the formats that were named take {0:f2} passes a MAC; raise "
               "--max-passes, or name narrower ones",
               least);

  Attempt attempt =
      options.maxPasses    ? spendPasses(study, planner, *options.maxPasses)
      : options.timingOnly ? Attempt::make(study, planner.cheapest())
                           : reachGoal(study, planner);
  if (attempt.miss <= 1 || options.timingOnly)
    return attempt;
  // Only now, since a model may drop its NaNs again, as under a mask.
  if (std::isinf(attempt.miss))
    if (llvm::Error error = refuseNonFinite(study))
      return job.fail(std::move(error));

  std::string message = shortfall(attempt, Goal(options)) +
                        "; the most noise comes from " +
                        worstLayers(study, planner, attempt.plan);
  if (isLenient(options)) {
    emitWarning(location) << message << ", which --layer can widen";
    return attempt;
  }
  double reached = INFINITY;
  for (const OutputResult &output : attempt.result.outputs)
    reached = std::min(reached, output.reachedDb);
  InFlightDiagnostic error = emitError(location) << message;
  if (!job.outliers.empty())
    error << "; sample " << *llvm::min_element(job.outliers)
          << " is far larger than most, and takes up the formats' range";
  if (std::isfinite(reached))
    error << llvm::formatv("; --min-db {0:f0} can be had", std::floor(reached));
  return error;
}
