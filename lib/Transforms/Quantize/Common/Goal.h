// The accuracy that every output must reach.
#pragma once

#include "npu/Transforms/Quantize.h"

namespace npu::quantizer {

/// Besides its ratio, an output must beat a constant answer, and if it is
/// discrete agree with float. Both tests ease with a goal below the default.
struct Goal {
  static constexpr double defaultDb = 25;
  /// By default the gain is 15 dB, and disagreement -20 dB, or 1%.
  static constexpr double gainBelow = 10, agreementBelow = 5;
  /// Where values have this much less noise than the goal allows, 15 dB, only a
  /// near tie among them changes a decision.
  static constexpr double nearTie = 32;

  /// The divergence that a language model's logits may have by default. It
  /// raises the perplexity by 1.5%.
  static constexpr double defaultDivergence = 0.015;

  double db;
  std::optional<double> topAgreement;
  /// A goal that the user names for logits takes the place of both defaults.
  bool namesRatio;

  explicit Goal(const QuantizeOptions &options)
      : db(goalDb(options)), topAgreement(options.minAgreement),
        namesRatio(options.minDb) {}

  /// The divergence to plan for, if logits have a goal of their own.
  std::optional<double> divergence() const {
    // In language models, the highest score changes about this often for each
    // root of a nat.
    constexpr double changes = 0.5;
    if (topAgreement)
      return std::pow((1 - *topAgreement) / changes, 2);
    return namesRatio ? std::nullopt : std::optional(defaultDivergence);
  }

  double gainDb() const { return std::min(db, defaultDb) - gainBelow; }
  double agreement() const {
    return 1 - powerRatio(agreementBelow - std::min(db, defaultDb));
  }
  /// For one element, on average.
  double allowedNoise(const Part &part) const {
    return std::min(part.signal / powerRatio(db),
                    part.variation.value_or(INFINITY) / powerRatio(gainDb()));
  }

  /// The highest goal that such figures meet.
  static double reachedBy(const OutputResult &output) {
    auto eased = [](double db) { return db < defaultDb ? db : INFINITY; };
    return std::min(output.agreement ? eased(agreementBelow +
                                             decibels(1, 1 - *output.agreement))
                                     : output.db,
                    eased(output.gainDb.value_or(INFINITY) + gainBelow));
  }
};

} // namespace npu::quantizer
