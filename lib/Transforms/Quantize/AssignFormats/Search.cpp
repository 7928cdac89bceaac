// Predictions choose each plan, and measurements correct the next one's budget
// of noise.
#include "AssignFormats/Search.h"

#include "AssignFormats/FloatProducts.h"
#include "Common/Goal.h"
#include "Common/Request.h"
#include "npu/Transforms/Entries.h"
#include "npu/Transforms/Partition.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
/// A plan that has been tried.
struct Attempt {
  FormatPlan plan;
  FittedModel model;

  static Attempt make(const Evaluator &evaluator, const Planner &planner,
                      const FormatPlan &plan) {
    return {plan, FittedModel::fit(evaluator,
                                   planner.choices.assignmentOf(plan.picked))};
  }
};
} // namespace

static double aimedMiss(const Attempt &attempt) {
  return std::max(attempt.model.miss, attempt.model.pickMiss);
}

/// Keeping the best of several plans favours one that was lucky, the more so
/// the fewer the held-out samples. So a plan must be that much inside the goal.
static double cautiousMiss(const Attempt &attempt) {
  const QuantizeResult &result = attempt.model.result;
  double doubt = result.fittedSamples == 0
                     ? 0
                     : 1 / static_cast<double>(result.measuredSamples);
  return aimedMiss(attempt) * (1 + doubt);
}

/// Of two that are safely inside the goal, the quicker is.
static bool isBetter(const Attempt &next, const Attempt &best) {
  if (cautiousMiss(next) > 1 || cautiousMiss(best) > 1)
    return aimedMiss(next) < aimedMiss(best);
  return next.plan.cycles < best.plan.cycles;
}

namespace {
/// The predicted noise to plan for, corrected by what plans turn out to have.
class NoiseBudget {
public:
  /// Predictions add up all parts' noise, though only the worst counts.
  explicit NoiseBudget(size_t parts) : noise(std::sqrt(parts) * inside) {}

  double next() const { return noise; }
  void correct(double predicted, double miss) {
    // Predictions hold within about 17 dB downwards and 9 upwards. Each further
    // miss adds 1.5 dB to the next step.
    constexpr double mostFall = 0.02, mostRise = 8, impatience = 1.4;
    (miss <= 1 ? passed : failed) = {predicted, miss};
    noise = predicted * std::clamp(inside / miss, mostFall, mostRise);
    // Until a plan passes, each step is bolder. Later ones interpolate between
    // the last that passed and the last that failed, and stay clear of both.
    if (passed.predicted == 0) {
      noise /= std::pow(impatience, corrections++);
    } else if (failed.predicted > 0 && passed.miss > 0) {
      double share =
          std::log(inside / passed.miss) / std::log(failed.miss / passed.miss);
      noise = passed.predicted * std::pow(failed.predicted / passed.predicted,
                                          std::clamp(share, 0.2, 0.8));
    }
  }

private:
  /// The miss to aim for: a little inside the goal.
  static constexpr double inside = 0.9;
  double noise;
  struct Outcome {
    double predicted = 0, miss = 0;
  };
  Outcome passed, failed;
  int corrections = 0;
};

} // namespace

/// The share of the cycles that a further attempt must promise to save.
static double worthTrying(const Evaluator &evaluator) {
  // About two seconds for each attempt.
  constexpr double quickWork = 1e11;
  double work =
      evaluator.context.work() * static_cast<double>(evaluator.inputs.size());
  return work < quickWork ? 0.015 : 0.02;
}

static Attempt reachGoal(const Evaluator &evaluator, const Planner &planner) {
  // By then the budget has fallen by over 20 dB more than the misses asked.
  constexpr size_t mostAttempts = 7;
  // Where named formats rule the goal out, the rest is widened only until it
  // adds half a decibel to their noise.
  constexpr double halfDecibel = 1.12;
  bool lenient = isLenient(evaluator.context.options);
  FormatPlan widest = planner.widest();
  double floor = lenient ? halfDecibel * widest.noise : 0;

  std::optional<Attempt> best;
  std::vector<FormatPlan> tried;
  NoiseBudget budget(countParts(evaluator.profile.criteria));
  // The decisions that change are too few to show that more noise would do.
  bool hasDecisions =
      llvm::any_of(evaluator.profile.criteria, [](const Criterion &criterion) {
        return criterion.kind == Criterion::Kind::Deciding;
      });
  double ceiling = hasDecisions ? budget.next() : INFINITY;
  while (tried.size() < mostAttempts) {
    FormatPlan plan =
        planner.withinNoise(std::max(std::min(budget.next(), ceiling), floor));
    if (llvm::is_contained(tried, plan) ||
        (best && cautiousMiss(*best) <= 1 &&
         plan.cycles > (1 - worthTrying(evaluator)) * best->plan.cycles))
      break;
    Attempt attempt =
        Attempt::make(evaluator, planner, tried.emplace_back(std::move(plan)));
    double miss = cautiousMiss(attempt), predicted = attempt.plan.noise;
    if (!best || isBetter(attempt, *best))
      best = std::move(attempt);
    if (miss <= 1 && predicted == 0)
      break;
    budget.correct(predicted, miss);
  }
  if (aimedMiss(*best) > 1 && !lenient && !llvm::is_contained(tried, widest))
    if (Attempt last = Attempt::make(evaluator, planner, widest);
        isBetter(last, *best))
      return last;
  return std::move(*best);
}

/// Blocks that round to zero leave the average, which may raise it.
static Attempt spendPasses(const Evaluator &evaluator, const Planner &planner,
                           double passes) {
  FormatPlan plan = planner.withinCost(&Totals::passesPerMac, passes);
  for (double margin = 2;; margin *= 2) {
    Attempt attempt = Attempt::make(evaluator, planner, plan);
    double excess = attempt.model.result.passesPerMac - passes;
    if (excess <= 1e-11)
      return attempt;
    plan = planner.withinCost(&Totals::passesPerMac,
                              plan.passesPerMac - margin * excess);
    if (plan == attempt.plan)
      return attempt;
  }
}

static FailureOr<int64_t> cyclesOf(const QuantizeContext &context,
                                   const FittedModel &fitted) {
  IRMapping copies;
  OwningOpRef<ModuleOp> copy =
      cast<ModuleOp>(context.model->getParentOp()->clone(copies));
  apply(fitted, context.model, context.target, copies);
  if (IRMapping resized; !getPlannedEntries(*copy).empty())
    copy = makeEntry(*copy, 0, resized);
  if (!copy || failed(withModel(*copy, keepStates)))
    return failure();
  return countCycles(*copy, context.options.split);
}

/// Estimates choose each plan, and the back end's count corrects the next one's
/// budget of cycles.
static FailureOr<Attempt> spendCycles(const Evaluator &evaluator,
                                      const Planner &planner, int64_t most) {
  constexpr size_t mostAttempts = 6;
  // Each plan aims this far inside, and one as near again is good enough.
  constexpr double inside = 0.985;
  std::optional<Attempt> best;
  std::vector<FormatPlan> tried;
  int64_t fewest = INT64_MAX;
  for (auto budget = static_cast<double>(most); tried.size() < mostAttempts;) {
    bool isLastChance = !best && tried.size() + 1 == mostAttempts;
    FormatPlan plan =
        planner.withinCost(&Totals::cycles, isLastChance ? 0 : budget);
    if (llvm::is_contained(tried, plan) && !best)
      plan = planner.cheapest();
    if (llvm::is_contained(tried, plan))
      break;
    Attempt attempt =
        Attempt::make(evaluator, planner, tried.emplace_back(std::move(plan)));
    FailureOr<int64_t> cycles = cyclesOf(evaluator.context, attempt.model);
    if (failed(cycles))
      return failure();
    fewest = std::min(fewest, *cycles);
    double used = static_cast<double>(*cycles) / static_cast<double>(most);
    budget = attempt.plan.cycles * inside / used;
    if (*cycles <= most && (!best || attempt.plan.noise < best->plan.noise))
      best = std::move(attempt);
    if (*cycles <= most && used >= inside * inside)
      break;
  }
  if (!best)
    return emitError(evaluator.context.location())
           << "the cheapest formats take " << fewest
           << " cycles; raise --max-cycles, or use a larger target";
  return std::move(*best);
}

static FailureOr<Attempt> choosePlan(const Evaluator &evaluator,
                                     const Planner &planner) {
  const QuantizeOptions &options = evaluator.context.options;
  if (options.maxCycles)
    return spendCycles(evaluator, planner, *options.maxCycles);
  if (options.maxPasses)
    return spendPasses(evaluator, planner, *options.maxPasses);
  if (options.timingOnly)
    return Attempt::make(evaluator, planner, planner.cheapest());
  return reachGoal(evaluator, planner);
}

static std::vector<TradeOff> tradeOffsAround(const Planner &planner,
                                             const FormatPlan &chosen) {
  constexpr int reachDb = 15, stepDb = 3;
  std::vector<TradeOff> all;
  for (int db = -reachDb; db <= reachDb && chosen.noise > 0; db += stepDb)
    if (FormatPlan plan =
            db == 0 ? chosen
                    : planner.withinNoise(chosen.noise / powerRatio(db));
        plan.noise > 0)
      all.push_back(
          {plan.cycles / chosen.cycles, decibels(chosen.noise, plan.noise)});
  return all;
}

/// The layers that are predicted to add the most noise.
static std::string worstLayers(const Choices &choices, const FormatPlan &plan) {
  std::vector<std::pair<double, StringRef>> ranked;
  for (auto [index, layer] : llvm::enumerate(choices.layers))
    ranked.emplace_back(-choices.noiseOf(plan.picked, index),
                        layerName(layer.op));
  llvm::sort(ranked);
  SmallVector<StringRef> names;
  for (StringRef name : llvm::make_second_range(ranked))
    if (names.size() < 3 && !llvm::is_contained(names, name))
      names.push_back(name);
  return "'" + llvm::join(names, "', '") + "'";
}

/// What the worst output reaches, and should.
static std::string shortfall(const Attempt &attempt, const Goal &goal) {
  const OutputResult &output =
      attempt.model.result.outputs[attempt.model.worst];
  if (output.topAgreement && output.topAgreement < goal.topAgreement)
    return llvm::formatv(
        "{0} has the float model's highest score {1:p1} of the "
        "time, short of {2:p1}",
        output.subject(), *output.topAgreement, *goal.topAgreement);
  if (!goal.topAgreement && goal.divergence() &&
      output.divergence > goal.divergence())
    return llvm::formatv(
        "{0} diverges from the float model by {1:f3} nats, more "
        "than {2:f3}",
        output.subject(), *output.divergence, Goal::defaultDivergence);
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
static llvm::Error refuseNonFinite(const Evaluator &evaluator) {
  auto isBad = [&](Value value) {
    auto found = evaluator.profile.tensors.find(value);
    return found != evaluator.profile.tensors.end() && !found->second.isFinite;
  };
  auto badOperand = [&](Operation *op) {
    auto found = llvm::find_if(op->getOperands(), isBad);
    return found == op->getOperands().end() ? Value() : *found;
  };
  for (ProductOpInterface op : evaluator.context.products()) {
    Value source = badOperand(op);
    if (!source)
      continue;
    while (source.getDefiningOp() && badOperand(source.getDefiningOp()))
      source = badOperand(source.getDefiningOp());
    return makeError("{0} gives infinities or NaNs on {1}, and they reach "
                     "layer '{2}', whose formats hold neither; check that the "
                     "samples are what "
                     "the model expects",
                     evaluator.context.describe(source),
                     evaluator.context.samples().origin(), layerName(op));
  }
  return llvm::Error::success();
}

FailureOr<FittedModel>
quantizer::search(const Evaluator &evaluator, const Choices &choices,
                  std::vector<ProductOpInterface> &inFloat) {
  const QuantizeContext &context = evaluator.context;
  const QuantizeOptions &options = context.options;
  Planner planner(choices);
  Location location = context.location();
  if (double least = planner.cheapest(&Totals::passesPerMac).passesPerMac;
      options.maxPasses && least > *options.maxPasses + 1e-9)
    return emitError(location) << llvm::formatv(
               "the formats that were named take {0:f2} passes a MAC; raise "
               "--max-passes, or name narrower ones",
               least);

  FailureOr<Attempt> chosen = choosePlan(evaluator, planner);
  if (failed(chosen))
    return failure();
  Attempt &attempt = *chosen;
  if (options.estimatesTradeOffs && !options.timingOnly)
    attempt.model.result.tradeOffs = tradeOffsAround(planner, attempt.plan);
  if (attempt.model.miss <= 1 || options.timingOnly)
    return std::move(attempt.model);
  // Only now, since a model may drop its NaNs again, as under a mask.
  if (std::isinf(attempt.model.miss))
    if (llvm::Error error = refuseNonFinite(evaluator))
      return context.fail(std::move(error));

  std::string message = shortfall(attempt, Goal(options)) +
                        "; the most noise comes from " +
                        worstLayers(choices, attempt.plan);
  if (isLenient(options)) {
    emitWarning(location) << message << ", which --layer can widen";
    return std::move(attempt.model);
  }
  inFloat =
      chooseFloatProducts(context, choices, attempt.plan, attempt.model.miss);
  if (!inFloat.empty())
    return std::move(attempt.model);
  double reached = INFINITY;
  for (const OutputResult &output : attempt.model.result.outputs)
    reached = std::min(reached, output.reachedDb);
  InFlightDiagnostic error = emitError(location) << message;
  if (!context.outliers.empty())
    error << "; sample " << *llvm::min_element(context.outliers)
          << " is far larger than most, and takes up the formats' range";
  if (std::optional<double> top =
          attempt.model.result.outputs[attempt.model.worst].topAgreement;
      top && options.minAgreement > top)
    error << llvm::formatv("; --min-agreement {0:f2} can be had",
                           std::floor(100 * *top) / 100);
  else if (std::isfinite(reached))
    error << llvm::formatv("; --min-db {0:f0} can be had", std::floor(reached));
  return error;
}
