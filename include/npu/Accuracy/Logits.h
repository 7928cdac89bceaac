// How far two sets of scores for classes or tokens are from each other.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace npu {

/// Whether a row of scores has been through a softmax already.
bool areProbabilities(llvm::ArrayRef<float> scores);
/// The softmax of a row, or else the row itself.
std::vector<float> probabilitiesOf(llvm::ArrayRef<float> scores);

/// Of one row of right scores, and an approximation of it.
struct RowComparison {
  /// Kullback and Leibler's, in nats: what the approximation adds to the
  /// logarithm of the perplexity.
  double divergence = 0;
  /// Whether both have their highest score in the same place.
  bool agrees = true;
  /// How far the right second logit is below the first, and the error of that.
  double gap = 0, gapError = 0;
};

/// Adds a comparison for each row of so many classes.
void compareRows(llvm::ArrayRef<float> want, llvm::ArrayRef<float> got,
                 size_t classes, std::vector<RowComparison> &rows);

double meanDivergence(llvm::ArrayRef<RowComparison> rows);
double agreementOf(llvm::ArrayRef<RowComparison> rows);

} // namespace npu
