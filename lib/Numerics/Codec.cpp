// Conversion between values and words (N3 to N5).
#include "npu/Numerics/Codec.h"

#include <cmath>
#include <cstring>
#include <numbers>

using namespace npu;
using llvm::ArrayRef;
using llvm::bit_cast;
using llvm::MutableArrayRef;

FixedPoint::FixedPoint(const Format &format)
    : scale(std::ldexp(1.0F, format.point)), unit(1 / scale) {
  auto count = static_cast<float>(1U << std::min(format.bits, maxFixedBits));
  auto terms = static_cast<float>(format.terms());
  least = format.isSigned ? -count / 2 * terms : 0;
  greatest = least + (count - 1) * terms;
}

/// The least magnitude that goes to `upper` and not to `lower`, its neighbour
/// in the table, which may be zero (N3).
static double boundary(double lower, double upper, Rounding rounding) {
  if (rounding == Rounding::Floor)
    return upper;
  if (rounding == Rounding::Ceil)
    return std::nextafter(lower, upper);
  if (rounding == Rounding::Round && upper == 2 * lower)
    return lower * std::numbers::sqrt2;
  double middle = (lower + upper) / 2;
  bool sumLostLower = lower > 0 && middle == upper / 2;
  return sumLostLower ? std::nextafter(middle, upper) : middle;
}

/// The bits of the least float32 that is not below a positive `value`.
static uint32_t bitsAtLeast(double value) {
  auto nearest = static_cast<float>(value);
  return bit_cast<uint32_t>(nearest) + (nearest < value ? 1 : 0);
}

Codec::Term Codec::prepareTerm(const CodingTable &table) const {
  auto magnitudeOf = [&](int exponent) {
    return exponent == CodingTable::zero
               ? 0
               : std::ldexp(1.0, exponent - format.point);
  };
  int lowest = format.unitExponent() + format.point;
  Term term;
  llvm::SmallVector<std::pair<double, Word>, 16> sorted;
  for (auto [code, exponent] : llvm::enumerate(table.exponents)) {
    double magnitude = magnitudeOf(exponent);
    int shift = exponent - lowest;
    term.magnitudes.push_back(static_cast<float>(magnitude));
    term.integers.push_back(magnitude > 0 && shift < 64 ? uint64_t{1} << shift
                                                        : 0);
    sorted.emplace_back(magnitude, code);
  }
  llvm::sort(sorted);

  term.levels.push_back(
      {0, sorted[0].second, static_cast<float>(sorted[0].first)});
  for (auto [lower, upper] : llvm::zip(sorted, llvm::drop_begin(sorted)))
    if (lower.first != upper.first)
      term.levels.push_back(
          {bitsAtLeast(boundary(lower.first, upper.first, format.rounding)),
           upper.second, static_cast<float>(upper.first)});
  return term;
}

Codec::Codec(Format format, Simd simd, Excess *excess)
    : format(std::move(format)), simd(simd), fixed(this->format),
      excess(excess) {
  float top = 0;
  for (const CodingTable &table : this->format.tables)
    top += terms.emplace_back(prepareTerm(table)).levels.back().magnitude;
  if (this->format.isPower())
    std::tie(low, high) = std::pair(-top, top);
  else if (this->format.isFixed())
    std::tie(low, high) =
        std::pair(fixed.least * fixed.unit, fixed.greatest * fixed.unit);
  else
    this->excess = nullptr;
}

double npu::squaresBeyond(Simd simd, ArrayRef<float> values, float low,
                          float high) {
  double total = 0;
  withSimd(simd, [=, &total] {
    // Nearly always nothing is outside, which is the quicker to find.
    int outside = 0;
    for (float value : values)
      outside |= int(value < low) | int(value > high);
    if (outside == 0)
      return;
    constexpr size_t lanes = 16;
    std::array<double, lanes> sums = {};
    auto square = [=](float value) {
      float beyond = value > high  ? value - high
                     : value < low ? low - value
                                   : 0;
      // An infinity would make a NaN of a harm of 0.
      double finite = std::min(beyond, std::numeric_limits<float>::max());
      return finite * finite;
    };
    size_t whole = values.size() / lanes * lanes;
    for (size_t first = 0; first < whole; first += lanes)
      for (size_t lane = 0; lane < lanes; ++lane)
        sums[lane] += square(values.data()[first + lane]);
    for (float value : values.drop_front(whole))
      total += square(value);
    total += llvm::sum_of(sums);
  });
  return total;
}

void Codec::noteExcess(ArrayRef<float> values) const {
  if (!excess)
    return;
  excess->high = high;
  excess->squares += squaresBeyond(simd, values, low, high);
  excess->count += static_cast<double>(values.size());
}

NPU_INLINE static inline Word encodeInt32(float value) {
  if (value >= 0x1p31F)
    return INT32_MAX;
  if (value < -0x1p31F)
    return static_cast<Word>(INT32_MIN);
  return value == value ? static_cast<Word>(static_cast<int32_t>(value)) : 0;
}

/// Orders as the magnitude does, with NaN as zero.
NPU_INLINE static inline uint32_t magnitudeBits(float value) {
  return value == value ? bit_cast<uint32_t>(value) & INT32_MAX : 0;
}

/// Takes a term out of `rest`, and gives its byte. Zero has no sign.
NPU_INLINE static inline Word takeTerm(float &rest, Word code,
                                       float magnitude) {
  bool negative = rest < 0 && magnitude != 0;
  rest -= negative ? -magnitude : magnitude;
  return negative ? code | termSignBit : code;
}

Word Codec::encode(float value) const {
  noteExcess(value);
  if (Word word = 0; format.isWeightsOnly()) {
    encodeFixedTerms(value, &word);
    return word;
  }
  if (format.isFixed())
    return fixed.encode(value);
  if (format.kind == FormatKind::Float32)
    return encodeFloat(value);
  if (format.kind == FormatKind::Int32)
    return encodeInt32(value);
  Word word = 0;
  for (auto [index, term] : llvm::enumerate(terms)) {
    uint32_t bits = magnitudeBits(value);
    size_t reached = 0;
    for (const Level &level : term.levels)
      reached += level.threshold <= bits ? 1 : 0;
    const Level &level = term.levels[reached - 1];
    word |= takeTerm(value, level.code, level.magnitude) << (8 * index);
  }
  return word;
}

/// Meets the levels one by one, since comparing is quicker than gathering.
void Codec::encodePower(ArrayRef<float> values, Word *words) const {
  withSimd(simd, [=, terms = ArrayRef(terms)] {
    constexpr size_t block = 64;
    for (size_t first = 0; first < values.size(); first += block) {
      size_t count = std::min(block, values.size() - first);
      std::array<float, block> rest = {}, magnitude = {};
      std::array<Word, block> word = {}, code = {};
      std::memcpy(rest.data(), &values[first], count * sizeof(float));
      for (size_t term = 0; term < terms.size(); ++term) {
        for (Level level : terms[term].levels)
          for (size_t n = 0; n < block; ++n) {
            bool reached = level.threshold <= magnitudeBits(rest[n]);
            code[n] = reached ? level.code : code[n];
            magnitude[n] = reached ? level.magnitude : magnitude[n];
          }
        for (size_t n = 0; n < block; ++n)
          word[n] |= takeTerm(rest[n], code[n], magnitude[n]) << (8 * term);
      }
      std::memcpy(words + first, word.data(), count * sizeof(Word));
    }
  });
}

/// Each term takes as much of the nearest integer as it can hold.
void Codec::encodeFixedTerms(ArrayRef<float> values, Word *words) const {
  std::fill_n(words, values.size(), 0);
  for (unsigned term = 0; term < format.terms(); ++term)
    withSimd(simd, [=, codeMask = format.codes() - 1,
                    before = FixedPoint(format.withTerms(term)),
                    after = FixedPoint(format.withTerms(term + 1))] {
      for (size_t n = 0; n < values.size(); ++n) {
        Word own =
            after.encode(values.data()[n]) - before.encode(values.data()[n]);
        words[n] |= (own & (codeMask | termSignBit)) << (8 * term);
      }
    });
}

template <typename From, typename To>
static void convert(Simd simd, ArrayRef<From> from, To *to, auto function) {
  withSimd(simd, [=] {
    for (size_t n = 0; n < from.size(); ++n)
      to[n] = function(from[n]);
  });
}

void Codec::encode(ArrayRef<float> values, MutableArrayRef<Word> words) const {
  noteExcess(values);
  switch (format.kind) {
  case FormatKind::Float32:
    return convert(simd, values, words.data(),
                   [](float value) { return encodeFloat(value); });
  case FormatKind::Int32:
    return convert(simd, values, words.data(),
                   [](float value) { return encodeInt32(value); });
  case FormatKind::Fixed:
    if (format.isWeightsOnly())
      return encodeFixedTerms(values, words.data());
    return convert(simd, values, words.data(), [fixed = fixed](float value) {
      return fixed.encode(value);
    });
  case FormatKind::Power:
    return encodePower(values, words.data());
  }
}

NPU_INLINE static inline float decodeTerm(ArrayRef<float> magnitudes,
                                          Word byte) {
  float magnitude = magnitudes.data()[byte & (magnitudes.size() - 1)];
  return byte & termSignBit ? -magnitude : magnitude;
}

float Codec::decode(Word word) const {
  if (format.isFixed())
    return fixed.decode(static_cast<Word>(toInteger(word)));
  if (format.kind == FormatKind::Float32)
    return bit_cast<float>(word);
  if (format.kind == FormatKind::Int32)
    return static_cast<float>(static_cast<int32_t>(word));
  float sum = 0;
  for (auto [index, term] : llvm::enumerate(terms))
    sum += decodeTerm(term.magnitudes, word >> (8 * index));
  return sum;
}

void Codec::decode(ArrayRef<Word> words, MutableArrayRef<float> values) const {
  if (format.kind == FormatKind::Float32)
    return convert(simd, words, values.data(),
                   [](Word word) { return bit_cast<float>(word); });
  // An int32 is fixed point with the point 0.
  if (!format.isPacked())
    return convert(simd, words, values.data(),
                   [fixed = fixed](Word word) { return fixed.decode(word); });
  llvm::fill(values, 0.0F);
  if (format.isFixed())
    for (unsigned term = 0; term < format.terms(); ++term)
      withSimd(simd, [=, codes = format.codes(), fixed = fixed] {
        for (size_t n = 0; n < words.size(); ++n) {
          // As Format::integerOf, which would not vectorize.
          Word byte = words.data()[n] >> (8 * term);
          values.data()[n] += fixed.decode((byte & (codes - 1)) -
                                           (byte & termSignBit ? codes : 0));
        }
      });
  for (size_t term = 0; term < terms.size(); ++term)
    withSimd(simd, [=, magnitudes = ArrayRef(terms[term].magnitudes)] {
      for (size_t n = 0; n < words.size(); ++n)
        values.data()[n] +=
            decodeTerm(magnitudes, words.data()[n] >> (8 * term));
    });
}

int64_t Codec::toInteger(Word word) const {
  uint64_t sum = 0;
  if (!format.isPower())
    for (unsigned term = 0; term < format.terms(); ++term)
      sum += format.integerOf(word, term);
  for (const Term &term : terms) {
    uint64_t magnitude = term.integers[word & (term.integers.size() - 1)];
    sum += word & termSignBit ? -magnitude : magnitude;
    word >>= 8;
  }
  return static_cast<int64_t>(sum);
}

bool Codec::isZeroTerm(Word word, unsigned term) const {
  if (format.isFixed())
    return format.integerOf(word, term) == 0;
  ArrayRef<int8_t> exponents = format.tables[term].exponents;
  return exponents[(word >> (8 * term)) & (exponents.size() - 1)] ==
         CodingTable::zero;
}
