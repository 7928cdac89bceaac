// Where an instruction finds its data, and in which format.
#pragma once

#include "npu/Numerics/Format.h"
#include "npu/Numerics/PiecewiseLinear.h"

namespace npu {

enum class Memory : uint8_t {
  /// The operand is not used.
  None,
  /// The operand's address is the 32 bits of its value, a float32 or an int32.
  Immediate,
  Dram,
  Neuron,
  Weight,
  /// Addressed by row.
  Accumulator,
  /// The table registers and the function registers, which loads write.
  Table
};
constexpr auto enumNames(Memory) {
  return std::array{"none",   "immediate",   "dram", "neuron",
                    "weight", "accumulator", "table"};
}
constexpr bool hasAddresses(Memory memory) {
  return memory > Memory::Immediate;
}

/// A table register holds the tables of one format's terms, end to end.
inline constexpr int64_t tableRegisters = 8;
inline constexpr int64_t tableRegisterBytes = 512;

/// The function registers follow them in their memory, and count from 1 (U9).
inline constexpr int64_t functionRegisters = 3;
constexpr int64_t functionAddress(int64_t function) {
  return tableRegisters * tableRegisterBytes +
         (function - 1) * int64_t{sizeof(PiecewiseLinear)};
}
inline constexpr int64_t tableMemoryBytes =
    functionAddress(functionRegisters + 1);

/// A Format as an instruction names it: a table register stands for the tables.
struct OperandFormat {
  FormatKind kind = FormatKind::Float32;
  int64_t bits = 32;
  bool isSigned = true;
  int64_t point = 0;
  Rounding rounding = Rounding::Nearest;
  int64_t codeBits = 0;
  int64_t terms = 1;
  int64_t table = 0;

  static OperandFormat of(const Format &format, int64_t table = 0) {
    return {format.kind,     format.bits,
            format.isSigned, format.point,
            format.rounding, format.isPower() ? format.tables[0].codeBits() : 0,
            format.terms(),  table};
  }
  static OperandFormat byte() { return of(Format::fixed(8, false, 0)); }

  /// The format that this names, given the contents of all table registers.
  Format resolve(llvm::ArrayRef<uint8_t> tableMemory) const;

  bool isPower() const { return kind == FormatKind::Power; }
  bool isWeightsOnly() const {
    return kind == FormatKind::Fixed && (bits == 4 || terms > 1);
  }
  /// The passes of each term, where one takes `width` bits of fixed point (N7).
  int64_t passesPerTerm(int64_t width) const {
    return isPower() ? 1 : (bits + width - 1) / width;
  }
  int64_t bytesFor(int64_t count) const {
    return (count * bits * terms + 7) / 8;
  }
  bool operator==(const OperandFormat &) const = default;
};

/// A strided box. An instruction says how many axes have strides; they are in
/// bytes, outermost first, and zero broadcasts. The innermost axis of power
/// data is a packed run whatever its stride, and so is one without a stride.
struct Operand {
  Memory memory = Memory::None;
  int64_t address = 0;
  OperandFormat format = {};
  std::array<int64_t, 4> strides = {};

  bool isInMemory() const { return hasAddresses(memory); }
  bool operator==(const Operand &) const = default;
};

} // namespace npu
