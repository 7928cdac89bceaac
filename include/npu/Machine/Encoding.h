// Instruction words, made from the table in Instruction.h and nothing else.
// Fields lie end to end from the lowest bit of the first byte: the opcode, the
// device, the instruction's own, and zeros up to a multiple of 16 bytes.
#pragma once

#include "npu/Machine/Envelope.h"
#include "npu/Machine/Instruction.h"

namespace npu {

inline constexpr unsigned opcodeBits = 8;
inline constexpr unsigned deviceBits = 8;
inline constexpr unsigned instructionAlignment = 16;
inline constexpr size_t opcodeCount = std::variant_size_v<InstructionBody>;

/// One scalar field of an instruction word.
struct Field {
  /// The operand that it is part of, or null.
  const char *operand;
  const char *name;
  unsigned bits;
  const char *meaning;
  /// Two's complement; other integers are unsigned.
  bool isSigned = false;

  /// As in `lanes` or `input.address`.
  std::string fullName() const {
    return operand ? std::string(operand) + "." + name : name;
  }
};

/// A visitor for `describe` that takes operands apart, and so calls
/// `visit(Field, member)` with scalars only.
template <typename Visit>
struct FieldFlattener {
  Visit &visit;

  void field(const char *name, auto &member, unsigned bits,
             const char *meaning) {
    visit(Field{nullptr, name, bits, meaning}, member);
  }

  void operand(const char *name, auto &operand, OperandLayout layout,
               const char *meaning) {
    visit(Field{name, "memory", 3, meaning}, operand.memory);
    visit(Field{name, "address", layout.addressBits, "where it starts"},
          operand.address);
    if (layout.hasFormat)
      format(name, operand.format);
    constexpr std::array strides = {"stride0", "stride1", "stride2", "stride3"};
    for (unsigned axis = 0; axis < layout.strides; ++axis)
      visit(Field{name, strides[axis], layout.strideBits,
                  "bytes between neighbours along this axis"},
            operand.strides[axis]);
  }

  void format(const char *name, auto &f) {
    visit(Field{name, "kind", 2, "the kind of number"}, f.kind);
    visit(Field{name, "bits", 6, "width of the number, or of a term"}, f.bits);
    visit(Field{name, "signed", 1, "0 for unsigned fixed point"}, f.isSigned);
    visit(Field{name, "point", 10, "values are scaled by 2^-point", true},
          f.point);
    visit(Field{name, "rounding", 2, "of conversions to power"}, f.rounding);
    visit(Field{name, "code_bits", 3, "width of a power code"}, f.codeBits);
    visit(Field{name, "terms", 3, "terms of a value"}, f.terms);
    visit(Field{name, "table", 3, "the table register"}, f.table);
  }
};

/// Calls `visit(Field, member)` for all that follows the opcode, in the order
/// of the bits. A member is an int64_t, a uint64_t, a bool, a float or a
/// NamedEnum, and is const if the instruction is.
void forEachField(auto &instruction, auto visit) {
  FieldFlattener<decltype(visit)> flattener{visit};
  flattener.field("device", instruction.device, deviceBits,
                  "the device that runs it");
  std::visit([&](auto &body) { body.describe(body, flattener); },
             instruction.body);
}

/// The instruction with this opcode, all its fields at their defaults.
InstructionBody bodyWithOpcode(size_t opcode);

/// In bytes; it depends on the opcode alone.
int64_t encodedSize(const InstructionBody &body);

/// Names the first value that its field cannot hold, if any.
llvm::Error checkFieldWidths(const Instruction &instruction);

/// Appends the word of an instruction whose values fit their fields.
void encode(const Instruction &instruction, std::vector<uint8_t> &words);

/// Takes one word off the front. The result has not been verified.
llvm::Expected<Instruction> decode(llvm::ArrayRef<uint8_t> &words,
                                   uint32_t version = formatVersion);

} // namespace npu
