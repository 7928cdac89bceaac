#include "Measure/Logits.h"

#include "npu/Accuracy/Logits.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

using Rows = std::vector<RowComparison>;

/// The rows of each sample.
static std::vector<Rows> compareSamples(ArrayRef<const Tensor *> wanted,
                                        ArrayRef<const Tensor *> got) {
  std::vector<Rows> samples(wanted.size());
  inParallel(std::ssize(samples), [&](int64_t n) {
    compareRows(wanted[n]->toFloats(), got[n]->toFloats(),
                wanted[n]->shape.back(), samples[n]);
  });
  return samples;
}

/// Two standard errors above the mean of a figure of each sample, whose rows
/// are alike. They are at least those that so many unrelated events would have.
static double upperBound(ArrayRef<double> figures, double events) {
  auto count = static_cast<double>(figures.size());
  double mean = llvm::sum_of(figures) / count, squares = 0;
  for (double figure : figures)
    squares += std::pow(figure - mean, 2);
  double error = std::sqrt(squares / std::max(count - 1, 1.0) / count);
  return mean + 2 * std::max(error, mean / std::sqrt(std::max(events, 1.0)));
}

/// Few rows show no change of the highest score. One changes where its error
/// passes its gap, so this goes by how dense small gaps are among all rows.
static double expectedChanges(const Rows &measured, ArrayRef<Rows> all) {
  std::vector<double> gaps;
  for (const Rows &rows : all)
    for (const RowComparison &row : rows)
      gaps.push_back(row.gap);
  llvm::sort(gaps);
  size_t small = std::max(gaps.size() / 5, std::min<size_t>(gaps.size(), 4));
  double density = static_cast<double>(small) /
                   static_cast<double>(gaps.size()) /
                   std::max(gaps[small - 1], 1e-6);
  double errors = 0;
  for (const RowComparison &row : measured)
    errors += std::abs(row.gapError) / static_cast<double>(measured.size());
  double doubt = 1 / std::sqrt(small) + 1 / std::sqrt(measured.size());
  // Half of the errors widen their gap.
  return density * errors / 2 * (1 + doubt);
}

LogitLoss quantizer::estimateLogitLoss(const TensorBatch &reference,
                                       const TensorBatch &quantized,
                                       Value logits) {
  std::vector<Rows> samples =
      compareSamples(reference.measured(logits), quantized.measured(logits));
  Rows rows;
  std::vector<double> divergences, changes;
  for (const Rows &own : samples) {
    llvm::append_range(rows, own);
    divergences.push_back(meanDivergence(own));
    changes.push_back(1 - agreementOf(own));
  }
  auto count = static_cast<double>(rows.size());
  double changed = count * (1 - agreementOf(rows));
  // So many changes can be counted.
  constexpr double enoughChanges = 25;
  double disagreement =
      changed >= enoughChanges
          ? upperBound(changes, changed)
          : std::max(
                (changed - std::sqrt(changed)) / count,
                expectedChanges(rows, compareSamples(reference.of(logits),
                                                     quantized.of(logits))));
  return {upperBound(divergences, count), std::min(disagreement, 1.0)};
}
