// What an error in a filter's weights costs in its sums.
#pragma once

#include "Fit/Moments.h"

namespace npu::quantizer {

/// An error `e` costs `e * covariance * e`. Weights are taken in `order`, and
/// rounded from its last to its first.
struct ErrorMetric {
  std::vector<int64_t> order;
  std::vector<float> diagonal;
  /// Both [depth, depth], or empty where only the diagonal is known. The factor
  /// is upper triangular, and `factor' * factor` is the covariance.
  std::vector<float> covariance = {}, factor = {};

  /// Every weight counts the same.
  static ErrorMetric plain(int64_t depth);
  /// Damps the moments, the more the fewer their windows. Weights whose
  /// variance times `urgency` is largest are rounded first, while others can
  /// make up.
  static ErrorMetric fromMoments(const Moments &moments,
                                 llvm::ArrayRef<float> urgency);

  int64_t depth() const { return std::ssize(order); }
  /// What is left of the cost of an error of 1 at a place in the order, once
  /// the weights still to be rounded have made up for it.
  float residualCost(int64_t place) const {
    if (factor.empty())
      return diagonal[place];
    float pivot = factor[place * (depth() + 1)];
    return pivot * pivot;
  }
  /// Divides `columns`, whose rows are in the order, by the covariance.
  void solve(MatrixView<float> columns) const;
};

} // namespace npu::quantizer
