// Rounds filters to a format, making up for each error with the other weights.
#pragma once

#include "Common/Codebook.h"
#include "Fit/ErrorMetric.h"

namespace npu::quantizer {

/// Filters whose weights have the same terms. Where a term is shared, filter
/// `n` shares it with those that are multiples of `filters / sharers` further
/// on.
struct FilterRun {
  /// [filters, depth], in the metric's order, as are `terms` and `words`.
  MatrixView<const float> weights;
  /// How many terms the weights at each place may have.
  llvm::ArrayRef<uint8_t> terms;
  MatrixView<Word> words;
  llvm::MutableArrayRef<float> scales;
  /// What an error in each filter's sum costs. Needed only to share a term.
  llvm::ArrayRef<double> importance = {};
};

/// Where a filter's peak does best, in multiples of a format's top.
struct PeakRange {
  float least, most;

  static PeakRange of(const WeightFormat &format);
};

/// The weight that a filter's scale brings to the top of a format. Integers go
/// one further below zero than above, so there it has the sign that takes the
/// peak below.
float scaledPeak(llvm::ArrayRef<float> filter, const Format &format);

class Rounder {
public:
  /// `format` is a unitFormat(). Each filter tries `trials` scales in full.
  Rounder(const WeightFormat &format, int64_t trials);

  /// Finds words and scales whose error costs little. The terms that a weight
  /// may not have are zero.
  void round(const FilterRun &run, const ErrorMetric &metric) const;

private:
  class Columns;
  std::vector<float> promisingScales(const FilterRun &run,
                                     const ErrorMetric &metric,
                                     int64_t count) const;

  Format format;
  /// For the first term, the first two, and so on.
  std::vector<Codebook> codebooks;
  Word zero;
  float top;
  PeakRange peaks;
  int64_t sharers;
  /// Each value of a shared term, in units of the first one's scale, and its
  /// word.
  std::vector<std::pair<float, Word>> sharedValues;
  int64_t trials;
};

} // namespace npu::quantizer
