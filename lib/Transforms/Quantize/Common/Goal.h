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

  double db;

  explicit Goal(const QuantizeOptions &options)
      : db(options.minDb.value_or(defaultDb)) {}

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
