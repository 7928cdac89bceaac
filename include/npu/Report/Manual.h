// What hardware teams need of the instruction table, generated from it.
#pragma once

#include "llvm/Support/raw_ostream.h"

namespace npu {

/// docs/instructions.md.
void writeInstructionManual(llvm::raw_ostream &out);

/// include/npu/Machine/shiftnpu_isa.h.
void writeEncodingHeader(llvm::raw_ostream &out);

} // namespace npu
