// Builds, measures and narrows formats.
#include "Common/PowerFormats.h"

#include "npu/Support/Error.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

ArrayRef<Shifts> quantizer::shiftsFor(unsigned terms) {
  static constexpr std::array<Shifts, 5> all = {
      {{0, 0, 0, 0}, {0, 2, 4, 6}, {0, 2, 5, 8}, {0, 3, 6, 9}, {0, 4, 8, 12}}};
  return ArrayRef(all).take_front(terms == 1 ? 1 : all.size());
}

llvm::Expected<CodingTable> quantizer::firstTable(const TableChoice &choice,
                                                  const FormatName &name) {
  unsigned codeBits = name.bits - 1;
  if (!choice.own)
    return CodingTable::named(choice.name, codeBits, choice.offset,
                              choice.step);
  if (choice.own->codeBits() != codeBits)
    return makeError("its {0} codes make power{1}, not power{2}; name that "
                     "format",
                     choice.own->exponents.size(), choice.own->codeBits() + 1,
                     name.bits);
  return *choice.own;
}

static int highest(const CodingTable &table) {
  return *llvm::max_element(table.exponents);
}

Format quantizer::unitFormat(const QuantizeContext &context,
                             const FormatName &name, unsigned terms,
                             const Shifts &shifts) {
  if (name.kind == FormatKind::Fixed)
    return Format::fixed(name.bits, true, 0).withTerms(terms);
  CodingTable first = llvm::cantFail(firstTable(context.options.table, name));
  // The compiler's own tables stay within one span (N9).
  if (name == FormatName() && context.options.table == TableChoice())
    for (int8_t &exponent : first.exponents)
      if (highest(first) - exponent >= context.target.exponentSpan)
        exponent = CodingTable::zero;
  SmallVector<CodingTable> tables(terms, first);
  for (auto [table, shift] : llvm::zip(tables, shifts))
    for (int8_t &exponent : table.exponents)
      exponent = static_cast<int8_t>(
          std::max<int>(exponent - shift, CodingTable::zero));
  Format format =
      Format::power(name.bits - 1 + name.signBits, tables,
                    std::clamp(highest(first), minPoint, maxPoint),
                    context.options.rounding.value_or(Rounding::Nearest));
  return narrowed(format, std::ldexp(1.0, static_cast<int>(
                                              context.target.accumulatorBits)));
}

WeightFormat quantizer::repeatTerm(const Format &one, unsigned terms,
                                   ArrayRef<float> ratios) {
  return {one.withTerms(terms),
          llvm::to_vector<maxTerms>(ratios.take_front(terms > 1 ? terms : 0))};
}

ArrayRef<float> quantizer::evenRatios(const Format &one) {
  // A search over bell-shaped weights found these. With two to four terms,
  // powers give 38, 61 and 83 dB, where one scale gives 29, 44 and 58.
  static constexpr std::array ofPowers = {1.0F, 0.616F, 0.8384F, 0.5072F};
  // These give 42, 66 and 89 dB, where a number of as many bits has 2 less.
  static constexpr std::array ofNibbles = {1.0F, 9 / 16.0F, 7 / 256.0F,
                                           83 / 4096.0F};
  static constexpr std::array ofBytes = {1.0F, 1 / 256.0F};
  if (one.isPower())
    return ofPowers;
  return one.bits == 4 ? ArrayRef<float>(ofNibbles) : ofBytes;
}

bool quantizer::allowsTermScales(const QuantizeContext &context,
                                 const Format &one) {
  // Each term takes its own rows of accumulators, and data blocks need several.
  constexpr int64_t leastRows = 8 * int64_t{maxTerms};
  return Codebook::canSearch(one) && !context.options.rounding &&
         context.target.accumulatorRows >= leastRows;
}

float quantizer::topOf(const Format &format) {
  if (format.isPower())
    return std::ldexp(1.0F, highest(format.tables[0]) - format.point);
  FixedPoint fixed(format.term(0));
  return fixed.greatest * fixed.unit;
}

double quantizer::largestInteger(const Format &format) {
  if (format.isFixed()) {
    FixedPoint fixed(format);
    return std::max(-fixed.least, fixed.greatest);
  }
  double sum = 0;
  for (const CodingTable &table : format.tables)
    if (highest(table) != CodingTable::zero)
      sum += std::ldexp(1.0,
                        highest(table) - format.point - format.unitExponent());
  return sum;
}

static bool dropLowestExponent(Format &format) {
  auto lowest = static_cast<int8_t>(format.unitExponent() + format.point);
  if (!format.isPower() || lowest == highest(format.tables[0]))
    return false;
  for (CodingTable &table : format.tables)
    llvm::replace(table.exponents, lowest, CodingTable::zero);
  return true;
}

Format quantizer::narrowed(Format format, double limit) {
  while (largestInteger(format) > limit && dropLowestExponent(format)) {
  }
  return format;
}

WeightFormat quantizer::narrowed(const WeightFormat &format, double limit) {
  if (!format.hasTermScales())
    return {narrowed(format.format, limit)};
  WeightFormat narrower = format;
  narrower.format =
      repeatTerm(narrowed(format.format.term(0), limit), format.terms()).format;
  return narrower;
}

std::vector<float> quantizer::roundTrip(const Codec &codec,
                                        ArrayRef<float> values) {
  std::vector<Word> words(values.size());
  std::vector<float> result(values.size());
  codec.encode(values, words);
  codec.decode(words, result);
  return result;
}
