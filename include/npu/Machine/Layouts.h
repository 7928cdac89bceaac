// The table of instructions as data, for what is generated from it.
#pragma once

#include "npu/Machine/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/TypeName.h"

#include <map>

namespace npu {

struct PlacedField : Field {
  unsigned offset;
  /// `unsigned`, `signed`, `flag`, `float32` or an enumeration's name.
  std::string type;
};

struct InstructionLayout {
  llvm::StringRef mnemonic, summary;
  int64_t bytes;
  std::vector<PlacedField> fields;
};

struct InstructionTable {
  static InstructionTable read();

  /// By opcode.
  std::vector<InstructionLayout> layouts;
  std::map<std::string, std::vector<llvm::StringRef>> enumerations;

  /// Gives the name that it is listed by, as in `vector_op`.
  template <NamedEnum E>
  std::string addEnumeration() {
    std::string name = llvm::convertToSnakeFromCamelCase(
        llvm::getTypeName<E>().rsplit(':').second);
    auto values = enumNames(E{});
    enumerations.try_emplace(name, values.begin(), values.end());
    return name;
  }
};

} // namespace npu
