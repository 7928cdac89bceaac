// The accuracy that every output must reach.
#pragma once

#include "npu/Transforms/Quantize.h"

#include <cmath>

namespace npu::quantizer {

/// Powers are sums of squares over the finite elements of one sample.
struct OutputProfile {
  double signal = 0;
  /// The noise of a constant answer, if the output varies between samples.
  std::optional<double> variation;
  /// Whether the model declares it an integer or a boolean.
  bool isDiscrete = false;
};

/// Besides its ratio, an output must beat a constant answer, or if it is
/// discrete agree with float. Both tests ease with a goal below the default.
struct Goal {
  static constexpr double defaultDb = 25;
  /// By default the gain is 15 dB, and disagreement -20 dB, or 1%.
  static constexpr double gainBelow = 10, agreementBelow = 5;

  double db;

  explicit Goal(const QuantizeOptions &options)
      : db(options.minDb.value_or(defaultDb)) {}

  double gainDb() const { return std::min(db, defaultDb) - gainBelow; }
  double agreement() const {
    return 1 - share(std::min(db, defaultDb) - agreementBelow);
  }
  double allowedNoise(const OutputProfile &output) const {
    double allowed = output.signal * share(db);
    return output.variation
               ? std::min(allowed, *output.variation * share(gainDb()))
               : allowed;
  }

  /// The highest goal that an output meets.
  static double reachedBy(const OutputResult &output) {
    auto eased = [](double db) { return db < defaultDb ? db : INFINITY; };
    if (output.agreement)
      return eased(agreementBelow - 10 * std::log10(1 - *output.agreement));
    return std::min(output.db,
                    eased(output.gainDb.value_or(INFINITY) + gainBelow));
  }

private:
  static double share(double db) { return std::pow(10, -db / 10); }
};

} // namespace npu::quantizer
