#include "npu/Machine/Layouts.h"

using namespace npu;

template <typename T>
static std::string typeOf(const Field &field, InstructionTable &table) {
  if constexpr (NamedEnum<T>)
    return table.addEnumeration<T>();
  if (std::is_same_v<T, float>)
    return "float32";
  if (std::is_same_v<T, bool>)
    return "flag";
  return field.isSigned ? "signed" : "unsigned";
}

InstructionTable InstructionTable::read() {
  InstructionTable table;
  for (size_t opcode = 0; opcode < opcodeCount; ++opcode) {
    Instruction instruction = {bodyWithOpcode(opcode)};
    InstructionLayout layout = {
        mnemonicOf(instruction.body),
        std::visit([](auto &body) { return body.summary; }, instruction.body),
        encodedSize(instruction.body),
        {}};
    unsigned offset = opcodeBits;
    forEachField(instruction, [&]<typename T>(const Field &field, T &) {
      layout.fields.push_back({field, offset, typeOf<T>(field, table)});
      offset += field.bits;
    });
    table.layouts.push_back(std::move(layout));
  }
  return table;
}
