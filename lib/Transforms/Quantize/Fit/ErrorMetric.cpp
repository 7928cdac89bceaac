// Damping, the Cholesky factor, and solving by it.
#include "Fit/ErrorMetric.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// The rows that are solved at a time, and the rows or columns of one task.
static constexpr int64_t blockRows = 48, strip = 256;

/// `rows -= weights * solved`, a strip of columns to each task.
static void subtractProduct(MatrixView<float> rows,
                            MatrixView<const float> weights,
                            MatrixView<const float> solved) {
  std::vector<float> negated(weights.rows * weights.columns);
  for (int64_t k = 0; k < weights.columns; ++k)
    for (int64_t row = 0; row < weights.rows; ++row)
      negated[row * weights.columns + k] = -weights(row, k);
  inParallel(llvm::divideCeilSigned(rows.columns, strip), [&](int64_t task) {
    int64_t first = task * strip, count = std::min(strip, rows.columns - first);
    multiplyAdd<float>(rows.columnRange(first, count),
                       {negated.data(), weights.rows, weights.columns},
                       solved.columnRange(first, count));
  });
}

/// One block of forward substitution: takes from each row of `all`, from
/// `first` on, the rows above it times `lower`, and divides it by `pivot(row)`.
static void substituteBlock(MatrixView<const float> lower,
                            MatrixView<float> all, int64_t first, auto pivot) {
  int64_t count = std::min(blockRows, all.rows - first);
  subtractProduct(all.rowRange(first, count),
                  lower.block(first, 0, count, first), all.rowRange(0, first));
  withSimd(bestSimd(), [=] {
    for (int64_t row = first; row < first + count; ++row) {
      float *to = &all(row, 0);
      for (int64_t above = first; above < row; ++above) {
        const float *from = &all(above, 0);
        float weight = lower(row, above);
        for (int64_t n = 0; n < all.columns; ++n)
          to[n] -= weight * from[n];
      }
      float inverse = 1 / pivot(row);
      for (int64_t n = 0; n < all.columns; ++n)
        to[n] *= inverse;
    }
  });
}

/// Fails where rounding has left a pivot that is not positive.
static bool factorize(MatrixView<float> matrix) {
  int64_t size = matrix.rows;
  for (int64_t first = 0; first < size; first += blockRows)
    substituteBlock(matrix.transposed(),
                    matrix.columnRange(first, size - first), first,
                    [=](int64_t row) { return std::sqrt(matrix(row, row)); });
  for (int64_t row = 0; row < size; ++row) {
    std::fill_n(&matrix(row, 0), row, 0.0F);
    if (!std::isnormal(matrix(row, row)))
      return false;
  }
  return true;
}

static void substitute(MatrixView<const float> lower, MatrixView<float> all) {
  for (int64_t first = 0; first < all.rows; first += blockRows)
    substituteBlock(lower, all, first,
                    [=](int64_t row) { return lower(row, row); });
}

void ErrorMetric::solve(MatrixView<float> columns) const {
  int64_t size = depth();
  substitute(MatrixView<const float>{factor.data(), size, size}.transposed(),
             columns);
  // Read backwards, an upper triangle is a lower one.
  substitute(
      {&factor.back(), size, size, -size, -1},
      {&columns(size - 1, 0), size, columns.columns, -columns.rowStride});
}

ErrorMetric ErrorMetric::plain(int64_t depth) {
  ErrorMetric metric{std::vector<int64_t>(depth), std::vector<float>(depth, 1)};
  std::iota(metric.order.begin(), metric.order.end(), 0);
  return metric;
}

/// The variances, raised towards what new samples may show.
static std::vector<float> dampedVariances(const Moments &moments) {
  auto depth = static_cast<double>(moments.means.size());
  double variance = llvm::sum_of(moments.variances, 0.0) / depth;
  double doubt = llvm::sum_of(moments.doubts, 0.0) / depth, power = variance;
  for (double mean : moments.means)
    power += mean * mean / depth;
  // The shares did best on the small models of bench/accuracy.py.
  double shared = 0.001 * variance + 0.05 * doubt + 1e-4 * power;
  std::vector<float> damped;
  for (auto [own, ownDoubt] : llvm::zip(moments.variances, moments.doubts))
    damped.push_back(
        static_cast<float>(1.004 * own + 0.25 * ownDoubt + shared));
  return damped;
}

ErrorMetric ErrorMetric::fromMoments(const Moments &moments,
                                     ArrayRef<float> urgency) {
  int64_t depth = std::ssize(moments.means);
  std::vector<float> variances = dampedVariances(moments);
  ErrorMetric metric = plain(depth);
  if (!llvm::all_of(variances, [](float each) { return std::isnormal(each); }))
    return metric;
  llvm::sort(metric.order, [&](int64_t a, int64_t b) {
    return double{variances[a]} * urgency[a] <
           double{variances[b]} * urgency[b];
  });
  for (auto [variance, k] : llvm::zip(metric.diagonal, metric.order))
    variance = variances[k];
  if (moments.covariance.empty())
    return metric;

  metric.covariance.resize(depth * depth);
  inParallel(llvm::divideCeilSigned(depth, strip), [&](int64_t task) {
    int64_t end = std::min(depth, (task + 1) * strip);
    for (int64_t row = task * strip; row < end; ++row) {
      const float *from = &moments.covariance[metric.order[row] * depth];
      for (int64_t column = 0; column < depth; ++column)
        metric.covariance[row * depth + column] = from[metric.order[column]];
      metric.covariance[row * (depth + 1)] = metric.diagonal[row];
    }
  });
  metric.factor = metric.covariance;
  if (!factorize({metric.factor.data(), depth, depth}))
    metric.covariance = metric.factor = {};
  return metric;
}
