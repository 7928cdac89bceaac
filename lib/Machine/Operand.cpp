// Turns the format that an instruction names into the one that it means.
#include "npu/Machine/Operand.h"

using namespace npu;

Format OperandFormat::resolve(llvm::ArrayRef<uint8_t> tableMemory) const {
  Format format = {kind, static_cast<unsigned>(bits), isSigned,
                   static_cast<int>(point), rounding};
  if (!isPower())
    return format.withTerms(terms);
  int64_t codes = int64_t{1} << codeBits;
  for (int64_t term = 0; term < terms; ++term) {
    llvm::ArrayRef<uint8_t> entries =
        tableMemory.slice(table * tableRegisterBytes + term * codes, codes);
    format.tables.emplace_back().exponents.assign(entries.begin(),
                                                  entries.end());
  }
  return format;
}
