// Recognises weights that a format can hold with no error.
#pragma once

#include "Common/Codebook.h"
#include "Common/Context.h"

namespace npu::quantizer {

/// Weights in a format, and for each filter what makes them the real ones.
struct RoundedWeights {
  Tensor tensor;
  std::vector<float> scales;
};

/// Filters that are each a scale times numbers of few significant bits, such as
/// powers of two or 8-bit integers.
class ShortWeights {
public:
  static std::optional<ShortWeights> find(const Tensor &weights, int64_t depth);

  /// The same weights in a unitFormat(), if it holds them all.
  std::optional<RoundedWeights> convert(const WeightFormat &format) const;
  /// The power format of the fewest terms from `terms` on that holds them.
  std::optional<Format> cheapestFormat(const QuantizeContext &context,
                                       const FormatName &name,
                                       unsigned terms) const;
  /// The narrowest plain fixed point from `bits` on that holds them.
  std::optional<Format> narrowestFixed(unsigned bits) const;
  /// Whether to keep them exactly, even where cheaper formats would do. That
  /// goes for sums of two powers, and for what takes one pass.
  bool areWorthKeeping(const QuantizeContext &context,
                       const FormatName &name) const;

private:
  Shape shape;
  int64_t depth = 0;
  std::vector<float> numbers;
  std::vector<double> scales;
};

} // namespace npu::quantizer
