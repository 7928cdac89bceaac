// One row of a comparison: a model's figures under some settings.
#pragma once

#include "npu/Accuracy/TestResult.h"
#include "npu/Machine/Statistics.h"

namespace npu {

struct Alternative {
  /// As the user gave them. Empty for the compilation that the others vary.
  std::string settings;
  /// Why the model does not compile with them. There are then no figures.
  std::string failure = {};
  /// Of the first entry point, without its timeline.
  Statistics statistics = {};
  /// On held-out calibration samples, if it was quantized on real data.
  std::optional<double> db = {};
  std::optional<TestResult> test = {};
  /// The cycles and decibels that the planner expects of other goals.
  std::vector<std::pair<double, double>> estimates = {};

  std::string label() const {
    return settings.empty() ? "as compiled" : settings;
  }
};

/// A head, and then a row for each. A column that is empty throughout is left
/// out, and a failure has its label alone.
std::vector<std::vector<std::string>>
tabulate(llvm::ArrayRef<Alternative> alternatives);

} // namespace npu
