#include "npu/Accuracy/Logits.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace npu;
using llvm::ArrayRef;

bool npu::areProbabilities(ArrayRef<float> scores) {
  // Enough for a softmax in float16.
  constexpr double tolerance = 0.01;
  return *llvm::min_element(scores) >= 0 &&
         std::abs(llvm::sum_of(scores, 0.0) - 1) < tolerance;
}

/// The logarithms of a row's probabilities.
static std::vector<float> logSoftmax(ArrayRef<float> scores, bool isSoftmax) {
  std::vector<float> logs = scores;
  if (isSoftmax)
    for (float &value : logs)
      value = std::log(std::max(value, std::numeric_limits<float>::min()));
  float top = *llvm::max_element(logs);
  double sum = 0;
  for (float value : logs)
    sum += std::exp(value - top);
  auto offset = static_cast<float>(std::log(sum));
  for (float &value : logs)
    value = value - top - offset;
  return logs;
}

std::vector<float> npu::probabilitiesOf(ArrayRef<float> scores) {
  std::vector<float> values = logSoftmax(scores, areProbabilities(scores));
  for (float &value : values)
    value = std::exp(value);
  return values;
}

static RowComparison compareRow(ArrayRef<float> want, ArrayRef<float> got) {
  bool isSoftmax = areProbabilities(want);
  std::vector<float> right = logSoftmax(want, isSoftmax),
                     ours = logSoftmax(got, isSoftmax);
  RowComparison row;
  for (auto [own, other] : llvm::zip(right, ours))
    if (float share = std::exp(own); share > 0)
      row.divergence += share * (double{own} - other);
  row.divergence =
      std::isnan(row.divergence) ? INFINITY : std::max(row.divergence, 0.0);
  size_t first = llvm::max_element(want) - want.begin();
  row.agrees = llvm::max_element(got) == &got[first];
  float top = std::exchange(right[first], -INFINITY);
  size_t second = llvm::max_element(right) - right.begin();
  row.gap = top - right[second];
  row.gapError =
      std::isfinite(row.gap) ? ours[first] - ours[second] - row.gap : 0;
  return row;
}

void npu::compareRows(ArrayRef<float> want, ArrayRef<float> got, size_t classes,
                      std::vector<RowComparison> &rows) {
  for (size_t first = 0; first < want.size(); first += classes)
    rows.push_back(
        compareRow(want.slice(first, classes), got.slice(first, classes)));
}

double npu::meanDivergence(ArrayRef<RowComparison> rows) {
  return llvm::sum_of(
             llvm::map_range(rows, std::mem_fn(&RowComparison::divergence)),
             0.0) /
         static_cast<double>(rows.size());
}

double npu::agreementOf(ArrayRef<RowComparison> rows) {
  return static_cast<double>(
             llvm::count_if(rows, std::mem_fn(&RowComparison::agrees))) /
         static_cast<double>(rows.size());
}
