// The formats that the quantizer chooses among.
#pragma once

#include "Common/Codebook.h"
#include "Common/Context.h"

namespace npu::quantizer {

/// How far each term's table lies below the first.
using Shifts = std::array<int, maxTerms>;

/// In order of preference: a narrower span is quicker to emulate, and needs
/// less of the accumulators.
llvm::ArrayRef<Shifts> shiftsFor(unsigned terms);
/// A later choice must leave this share of the noise, or less.
inline constexpr double clearlyLess = 0.8;

/// The table of a first term, or why the user's choice has none of that width.
llvm::Expected<CodingTable> firstTable(const TableChoice &choice,
                                       const FormatName &name);

/// A format whose largest term is 1, or the plain integers of a fixed one. The
/// user's table must have been checked.
Format unitFormat(const QuantizeContext &context, const FormatName &name,
                  unsigned terms, const Shifts &shifts);

/// Terms that all have the table of `one`, which has one term. With `ratios`
/// they have their own scales, and without they can lie side by side (U10).
WeightFormat repeatTerm(const Format &one, unsigned terms,
                        llvm::ArrayRef<float> ratios = {});

/// Whether terms of this format may have their own scales.
bool allowsTermScales(const QuantizeContext &context, const Format &one);

/// The scales of such terms, over the first one's, that spread their sums most
/// evenly.
llvm::ArrayRef<float> evenRatios(const Format &one);
/// With these, three terms of seven exponents make every integer up to 140.
inline constexpr std::array integerRatios = {1.0F, 5.0F, 7.0F};

/// Stands for the peak of a filter of zeros, which any scale suits.
inline constexpr float leastPeak = 1e-30F;

/// The largest first term.
float topOf(const Format &format);
/// The most that one element can add up to, in units of unitExponent().
double largestInteger(const Format &format);

/// Turns the codes of the lowest exponents into zero codes, until
/// largestInteger() is within `limit` or one exponent is left.
Format narrowed(Format format, double limit);

WeightFormat narrowed(const WeightFormat &format, double limit);

/// The values that a conversion to the codec's format leaves.
std::vector<float> roundTrip(const Codec &codec, llvm::ArrayRef<float> values);

} // namespace npu::quantizer
