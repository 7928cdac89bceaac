// How a binary compares with its float model on test data.
#pragma once

#include <cmath>
#include <optional>
#include <string>

namespace npu {

struct TestResult {
  size_t samples = 0;
  /// The ratio of the worst part of any output, and that part's name.
  double db = INFINITY;
  std::string worst = {};
  /// How often both give the same answer, where the first output is a score for
  /// each class, or integers.
  std::optional<double> agreement = {};
  /// In nats, where that output is judged as logits.
  std::optional<double> divergence = {};
  /// With labels.
  std::optional<double> top1 = {}, floatTop1 = {};
};

} // namespace npu
