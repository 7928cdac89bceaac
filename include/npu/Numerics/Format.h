// The number formats of the machine (N1, N5, N7).
#pragma once

#include "npu/Numerics/CodingTable.h"

#include <string>

namespace npu {

enum class FormatKind : uint8_t { Float32, Int32, Fixed, Power };
constexpr auto enumNames(FormatKind) {
  return std::array{"f32", "i32", "fixed", "power"};
}

/// How a value is converted to power data (N3).
enum class Rounding : uint8_t { Floor, Ceil, Round, Nearest };
constexpr auto enumNames(Rounding) {
  return std::array{"floor", "ceil", "round", "nearest"};
}

inline constexpr unsigned maxTerms = 4;
/// The widest power term, sign field included.
inline constexpr unsigned maxTermBits = 16;
/// The codes of a table that one pass of the matrix unit looks up (N9).
inline constexpr int64_t matrixCodes = 32;
/// Between these points every fixed-point number is a normal float32.
inline constexpr int minPoint = -111, maxPoint = 126;

/// The most bits in all terms of a fixed-point number.
inline constexpr unsigned maxFixedBits = 16;

/// One element, unpacked: the bits of a float32; an int32; the integer of a
/// fixed-point number, extended to 32 bits; or, in a packed format, a byte for
/// each term, first term lowest, with the sign in bit 7 and the code below it.
/// The code of a fixed-point term is its other bits, in two's complement.
using Word = uint32_t;
inline constexpr Word termSignBit = 0x80;

struct Format {
  FormatKind kind = FormatKind::Float32;
  /// The width of the number, or of one term: its sign field and its code.
  unsigned bits = 32;
  /// False only for unsigned fixed point.
  bool isSigned = true;
  /// Fixed and power values are scaled by 2^-point.
  int point = 0;
  Rounding rounding = Rounding::Nearest;
  /// One for each term, all of one size.
  llvm::SmallVector<CodingTable, 1> tables = {};
  /// Fixed-point weights may be the sum of several integers (N11).
  unsigned fixedTerms = 1;

  static Format float32() { return {}; }
  static Format int32() { return {.kind = FormatKind::Int32}; }
  static Format fixed(unsigned bits, bool isSigned, int point) {
    return {FormatKind::Fixed, bits, isSigned, point};
  }
  static Format power(unsigned bits, llvm::ArrayRef<CodingTable> tables,
                      int point = 0, Rounding rounding = Rounding::Nearest) {
    return {FormatKind::Power,
            bits,
            true,
            point,
            rounding,
            {tables.begin(), tables.end()}};
  }

  bool isFixed() const { return kind == FormatKind::Fixed; }
  bool isPower() const { return kind == FormatKind::Power; }
  /// Whether it is fixed point of 4 bits or of several terms, which only the
  /// weights of a multiplier cell can be (N11).
  bool isWeightsOnly() const {
    return isFixed() && (bits == 4 || fixedTerms > 1);
  }
  /// Whether its elements lie in packed runs (N1).
  bool isPacked() const { return isPower() || isWeightsOnly(); }
  unsigned terms() const { return isPower() ? tables.size() : fixedTerms; }
  /// The codes that a term has beside its sign.
  Word codes() const {
    return isPower() ? tables[0].exponents.size() : 1U << (bits - 1);
  }
  /// The bits of one element in memory, where its terms lie side by side.
  unsigned elementBits() const { return bits * terms(); }
  /// The bytes of a packed run.
  uint64_t bytesFor(uint64_t count) const {
    return (count * elementBits() + 7) / 8;
  }
  /// What this operand multiplies the passes through the array by, where a pass
  /// takes `width` bits of fixed point (N7).
  unsigned passes(unsigned width) const {
    return terms() * (isFixed() ? (bits + width - 1) / width : 1);
  }

  /// The most runs of `span` consecutive exponents that one of its tables
  /// needs, page by page. Each takes a pass of its own (N9).
  unsigned spans(int64_t span) const;
  /// Whether every table has a code for zero. Other formats have no tables.
  bool hasZero() const {
    return llvm::all_of(tables, [](const CodingTable &table) {
      return llvm::is_contained(table.exponents, CodingTable::zero);
    });
  }
  /// The format of one term, on its own.
  Format term(unsigned index) const {
    return isPower() ? power(bits, tables[index], point, rounding)
                     : fixed(bits, isSigned, point);
  }
  /// With only so many of its terms, or with its last one repeated.
  Format withTerms(unsigned count) const;
  /// The word of that term, in the format of term().
  Word termOf(Word word, unsigned index) const {
    return isPower() || bits == 4 ? word >> (8 * index) & 0xff
                                  : integerOf(word, index);
  }
  /// The integer of a term of fixed point.
  int32_t integerOf(Word word, unsigned index) const {
    if (!isWeightsOnly())
      return static_cast<int32_t>(word);
    word >>= 8 * index;
    return static_cast<int32_t>((word & (codes() - 1)) -
                                (word & termSignBit ? codes() : 0));
  }
  /// Fixed and power values are whole multiples of 2^unitExponent(): the
  /// lowest exponent of any table (0 for fixed point), less the point.
  int unitExponent() const;
  /// Says which rule a format breaks, if any.
  llvm::Error verify() const;
  /// For people: `f32`, `fixed8`, `ufixed16`, `fixed4x2`, `power4`,
  /// `power4x2`.
  std::string str() const;

  bool operator==(const Format &) const = default;
};

} // namespace npu
