// The values that constant weights can take, and the nearest of them.
#pragma once

#include "npu/Numerics/Codec.h"
#include "npu/Transforms/Estimate.h"

#include <memory>

namespace npu::quantizer {

/// A format for constant weights, whose terms may have their own scales (U5).
struct WeightFormat {
  Format format;
  /// Each term's scale over the first one's; or empty, if they share one.
  llvm::SmallVector<float, maxTerms> ratios = {};
  /// The same lane of so many neighbouring channel groups shares the second of
  /// two terms, each with its own scale. It then takes one pass for them all.
  unsigned sharers = 1;

  unsigned terms() const { return format.terms(); }
  bool hasTermScales() const { return !ratios.empty(); }
  ProductFormats after(const Format &input) const {
    return {input, format, hasTermScales(), sharers};
  }
  WeightFormat firstTerms(unsigned count) const;
  bool operator==(const WeightFormat &) const = default;
};

/// Each value that the first term of a packed format can have, and its byte.
/// Zero comes first, if it is one.
std::vector<std::pair<float, Word>> termValues(const Format &format);

/// A conversion (N4) takes the nearest power and then rounds what is left. For
/// terms with one table, it is better to search among all their sums.
class Codebook {
public:
  explicit Codebook(const WeightFormat &format);

  /// Whether there are few enough sums to search among.
  static bool canSearch(const Format &format);

  /// Replaces each value by the nearest, and gives its word.
  void round(llvm::MutableArrayRef<float> values,
             llvm::MutableArrayRef<Word> words) const;
  /// In units of the first term's scale.
  std::vector<float> decode(llvm::ArrayRef<Word> words) const;

private:
  struct Sums;
  static std::shared_ptr<const Sums> sumsOf(const WeightFormat &format);

  WeightFormat format;
  Codec codec;
  /// Null where the codec's own conversion serves.
  std::shared_ptr<const Sums> sums;
};

} // namespace npu::quantizer
