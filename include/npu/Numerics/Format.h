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
/// Between these points every fixed-point number is a normal float32.
inline constexpr int minPoint = -111, maxPoint = 126;

/// One element, unpacked: the bits of a float32; an int32; the integer of a
/// fixed-point number, extended to 32 bits; or a byte for each power term,
/// first term lowest, with the sign in bit 7 and the code below it.
using Word = uint32_t;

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
  unsigned terms() const { return isPower() ? tables.size() : 1; }
  /// The bits of one element in memory, where its terms lie side by side.
  unsigned elementBits() const { return bits * terms(); }
  /// The bytes of a packed run.
  uint64_t bytesFor(uint64_t count) const {
    return (count * elementBits() + 7) / 8;
  }
  /// What this operand multiplies the passes through the array by (N7).
  unsigned passes() const { return isFixed() ? bits / 8 : terms(); }

  /// The most runs of `span` consecutive exponents that one of its tables
  /// needs. Each takes a pass of its own (N9).
  unsigned spans(int64_t span) const;
  /// Whether every table has a code for zero. Other formats have no tables.
  bool hasZero() const {
    return llvm::all_of(tables, [](const CodingTable &table) {
      return llvm::is_contained(table.exponents, CodingTable::zero);
    });
  }
  /// The format of one term of power data, on its own.
  Format term(unsigned index) const {
    return power(bits, tables[index], point, rounding);
  }
  /// Fixed and power values are whole multiples of 2^unitExponent(): the
  /// lowest exponent of any table (0 for fixed point), less the point.
  int unitExponent() const;
  /// Says which rule a format breaks, if any.
  llvm::Error verify() const;
  /// For people: `f32`, `fixed8`, `ufixed16`, `power4`, `power4x2`.
  std::string str() const;

  bool operator==(const Format &) const = default;
};

} // namespace npu
