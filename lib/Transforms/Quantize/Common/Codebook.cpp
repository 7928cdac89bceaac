// Lists the sums of some terms, and finds the nearest by looking it up.
#include "Common/Codebook.h"

#include <map>
#include <mutex>

using namespace npu;
using namespace npu::quantizer;
using llvm::ArrayRef;
using llvm::MutableArrayRef;

WeightFormat WeightFormat::firstTerms(unsigned count) const {
  WeightFormat first = *this;
  first.format = format.withTerms(count);
  first.ratios.truncate(hasTermScales() && count > 1 ? count : 0);
  first.sharers = count > 1 ? sharers : 1;
  return first;
}

std::vector<std::pair<float, Word>>
quantizer::termValues(const Format &format) {
  Codec one(format.term(0));
  std::vector<std::pair<float, Word>> values;
  if (one.getFormat().hasZero())
    values.emplace_back(0, one.encode(0));
  for (Word code = 0; code < format.codes(); ++code)
    for (Word byte : {code, code | termSignBit})
      if (float value = one.decode(format.termOf(byte, 0)); value != 0)
        values.emplace_back(value, byte);
  return values;
}

bool Codebook::canSearch(const Format &format) {
  if (format.isFixed())
    return format.bits < maxFixedBits;
  return format.isPower() && format.tables[0].codeBits() <= 3 &&
         llvm::all_equal(format.tables);
}

/// For each of many equal steps from the middle sum to the largest, the nearest
/// sum. The others are their mirror images.
struct Codebook::Sums {
  struct Sum {
    float value;
    Word word;
  };
  std::vector<Sum> nearest;
  float stepsPerUnit;
  /// Powers mirror about zero, by their signs. Integers mirror about -1/2, by
  /// all their bits.
  float middle = 0;
  Word mirrorBits = 0;

  explicit Sums(const WeightFormat &format);
};

Codebook::Sums::Sums(const WeightFormat &format) {
  // Of equal sums, the one with the smallest terms is kept.
  struct Candidate : Sum {
    float size;
  };
  std::vector<Candidate> all = {{{0, 0}, 0}};
  std::vector<std::pair<float, Word>> values = termValues(format.format);
  for (unsigned term = 0; term < format.terms(); ++term) {
    float ratio = format.hasTermScales() ? format.ratios[term] : 1;
    mirrorBits |= termSignBit << 8 * term;
    if (format.format.isFixed()) {
      mirrorBits |= (format.format.codes() - 1) << 8 * term;
      middle -= ratio * FixedPoint(format.format).unit / 2;
    }
    for (const Candidate &sum : std::exchange(all, {}))
      for (auto [value, byte] : values)
        all.push_back({{sum.value + ratio * value, sum.word | byte << 8 * term},
                       sum.size + std::abs(ratio * value)});
  }
  for (Candidate &sum : all)
    sum.value -= middle;
  llvm::erase_if(all, [](const Candidate &sum) { return sum.value < 0; });
  std::ranges::sort(all, {}, [](const Candidate &sum) {
    return std::tuple(sum.value, sum.size, sum.word);
  });
  all.erase(std::ranges::unique(all, {}, &Sum::value).begin(), all.end());

  // Sums lie closest together near zero, and the steps must be finer still.
  constexpr size_t stepsPerSum = 32;
  nearest.resize(stepsPerSum * all.size());
  stepsPerUnit = static_cast<float>(nearest.size() - 1) / all.back().value;
  const Candidate *sum = all.data();
  for (auto [step, entry] : llvm::enumerate(nearest)) {
    while (sum != &all.back() &&
           (sum[0].value + sum[1].value) / 2 * stepsPerUnit <
               static_cast<float>(step))
      ++sum;
    entry = static_cast<const Sum &>(*sum);
  }
}

/// A model has few formats and may have thousands of layers, so they share.
std::shared_ptr<const Codebook::Sums>
Codebook::sumsOf(const WeightFormat &format) {
  static std::mutex mutex;
  static std::vector<std::pair<WeightFormat, std::shared_ptr<const Sums>>>
      known;
  std::scoped_lock lock(mutex);
  for (const auto &[key, sums] : known)
    if (key == format)
      return sums;
  return known.emplace_back(format, std::make_shared<Sums>(format)).second;
}

Codebook::Codebook(const WeightFormat &format)
    : format(format), codec(format.format) {
  if (format.hasTermScales() ||
      (format.terms() > 1 && format.format.isPower() &&
       canSearch(format.format) && format.format.rounding == Rounding::Nearest))
    sums = sumsOf({format.format, format.ratios});
}

void Codebook::round(MutableArrayRef<float> values,
                     MutableArrayRef<Word> words) const {
  if (!sums) {
    codec.encode(values, words);
    return codec.decode(words, values);
  }
  withSimd(bestSimd(), [=, nearest = sums->nearest.data(),
                        last = static_cast<float>(sums->nearest.size() - 1),
                        perUnit = sums->stepsPerUnit, middle = sums->middle,
                        mirrorBits = sums->mirrorBits] {
    for (size_t n = 0; n < values.size(); ++n) {
      float value = values.data()[n] - middle;
      float step = std::abs(value) * perUnit + 0.5F;
      Sums::Sum sum = nearest[static_cast<int>(step < last ? step : last)];
      words.data()[n] = value < 0 ? sum.word ^ mirrorBits : sum.word;
      values.data()[n] = middle + (value < 0 ? -sum.value : sum.value);
    }
  });
}

std::vector<float> Codebook::decode(ArrayRef<Word> words) const {
  std::vector<float> values(words.size());
  if (!format.hasTermScales()) {
    codec.decode(words, values);
    return values;
  }
  std::array<float, 256> byByte = {};
  for (auto [value, byte] : termValues(format.format))
    byByte[byte] = value;
  for (auto [term, ratio] : llvm::enumerate(format.ratios))
    for (auto [value, word] : llvm::zip(values, words))
      value += ratio * byByte[word >> 8 * term & 0xff];
  return values;
}
