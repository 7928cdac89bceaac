// Coding tables (N2): what each code of power data stands for.
#pragma once

#include "npu/Support/EnumNames.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Error.h"

#include <cstdint>

namespace npu {

enum class TableName : uint8_t {
  Ascending,
  TopAnchored,
  Descending,
  ZeroFlag,
  TwosComplement
};
constexpr auto enumNames(TableName) {
  return std::array{"ascending", "top_anchored", "descending", "zero_flag",
                    "twos_complement"};
}

struct CodingTable {
  /// The entry of a code that means zero.
  static constexpr int8_t zero = INT8_MIN;

  /// One for each of the 2^m codes, as a table register holds them.
  llvm::SmallVector<int8_t, 16> exponents;

  /// Fails where an exponent would lie outside -127 to 127.
  static llvm::Expected<CodingTable> named(TableName name, unsigned codeBits,
                                           std::optional<int> offset = {},
                                           int step = 1);

  unsigned codeBits() const { return llvm::countr_zero(exponents.size()); }
  bool operator==(const CodingTable &) const = default;
};

} // namespace npu
