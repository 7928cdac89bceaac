// Finds the scale that makes each filter's weights short numbers.
#include "Common/ShortWeights.h"

#include "Common/PowerFormats.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Divides a filter by `scale`, if that leaves numbers of 12 significant bits,
/// give or take the rounding of float32.
static bool divide(ArrayRef<float> filter, double scale, float *numbers) {
  constexpr uint32_t lowBits = 0xfff, tolerance = 4;
  for (float weight : filter) {
    auto bits = llvm::bit_cast<uint32_t>(static_cast<float>(weight / scale));
    if (((bits + tolerance) & lowBits) > 2 * tolerance)
      return false;
    *numbers++ = llvm::bit_cast<float>((bits + tolerance) & ~lowBits);
  }
  return true;
}

/// Leaves the largest number between 1/2 and 1.
static std::optional<double> findScale(ArrayRef<float> filter, float *numbers) {
  double peak = peakOf(filter);
  if (peak == 0)
    return 1;
  // The peak may be any 8-bit integer, and the even ones add no new scale.
  for (unsigned largest = 1; largest < 256; largest += 2) {
    double scale = peak * llvm::bit_ceil(largest) / largest;
    if (divide(filter, scale, numbers))
      return scale;
  }
  double power = std::ldexp(2.0, std::ilogb(peak));
  return divide(filter, power, numbers) ? std::optional(power) : std::nullopt;
}

std::optional<ShortWeights> ShortWeights::find(const Tensor &weights,
                                               int64_t depth) {
  std::vector<float> values = weights.toFloats();
  ShortWeights found;
  found.shape = weights.shape;
  found.depth = depth;
  for (size_t first = 0; first < values.size(); first += depth) {
    found.numbers.resize(first + depth);
    std::optional<double> scale =
        findScale(ArrayRef(values).slice(first, depth), &found.numbers[first]);
    if (!scale)
      return std::nullopt;
    found.scales.push_back(*scale);
  }
  return found;
}

std::optional<RoundedWeights>
ShortWeights::convert(const WeightFormat &weightFormat) const {
  const Format &format = weightFormat.format;
  Codebook codebook(weightFormat);
  RoundedWeights result{{shape, format, std::vector<Word>(numbers.size())}, {}};
  std::vector<float> values(depth), decoded(depth);
  auto holds = [&](size_t filter, float factor) {
    auto words =
        MutableArrayRef(result.tensor.words).slice(filter * depth, depth);
    for (int64_t k = 0; k < depth; ++k)
      values[k] = numbers[filter * depth + k] * factor;
    decoded = values;
    codebook.round(decoded, words);
    return values == decoded;
  };
  // A table may have gaps, so its top is not always the place for the peak.
  float top = std::exp2(std::round(std::log2(topOf(format))));
  std::array factors = {top, 2 * top, top / 2, top / 4};
  for (auto [filter, scale] : llvm::enumerate(scales)) {
    auto *factor = llvm::find_if(
        factors, [&, filter](float each) { return holds(filter, each); });
    if (factor == factors.end())
      return std::nullopt;
    result.scales.push_back(static_cast<float>(scale / *factor));
  }
  return result;
}

std::optional<Format>
ShortWeights::cheapestFormat(const QuantizeContext &context,
                             const FormatName &name, unsigned terms) const {
  for (; terms <= maxTerms; ++terms)
    for (const Shifts &shifts : shiftsFor(terms))
      if (Format format = unitFormat(context, name, terms, shifts);
          convert({format}))
        return format;
  return std::nullopt;
}

std::optional<Format> ShortWeights::narrowestFixed(unsigned bits) const {
  for (; bits <= maxFixedBits; bits *= 2)
    if (Format format = Format::fixed(bits, true, 0); convert({format}))
      return format;
  return std::nullopt;
}

bool ShortWeights::areWorthKeeping(const QuantizeContext &context,
                                   const FormatName &name) const {
  bool isFixed = name.kind == FormatKind::Fixed;
  if (isFixed && convert({Format::fixed(name.bits, true, 0)}))
    return true;
  std::optional<Format> powers =
      cheapestFormat(context, isFixed ? FormatName() : name, 1);
  return powers && powers->terms() <= 2;
}
