// The shape of each operand in its memory. Dependencies, verification, costs
// and energy all start from it.
#pragma once

#include "npu/Machine/Instruction.h"

namespace npu {

/// An operand with all four axes spelt out. A row of accumulators, and a byte
/// of an operand that has no format, count as one element of one byte.
struct Box {
  const char *name;
  Memory memory;
  int64_t address;
  OperandFormat format;
  Extents extents;
  /// Bits between neighbours along each axis, since power data is packed.
  std::array<int64_t, 4> steps;
  bool writes = false;

  int64_t elementBits() const { return format.bits * format.terms; }
  int64_t elements() const {
    return extents[0] * extents[1] * extents[2] * extents[3];
  }
  bool isInMemory() const { return hasAddresses(memory); }
  /// Bytes from its address to the end of its last element.
  int64_t span() const;
};

/// The operands on the instruction's own device, unused ones included, in the
/// order of `describe`. The one that is written, if any, is last.
llvm::SmallVector<Box, 4> boxesOf(const InstructionBody &body);

/// For uses that do not depend on what the table registers hold.
Format withAnyTables(const OperandFormat &format);

} // namespace npu
