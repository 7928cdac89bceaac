// Reads the file that a tool is given.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace npu {

/// `-` is standard input. Refuses text whose brackets are nested so deeply that
/// MLIR's parser would run out of stack.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInput(llvm::StringRef path);

} // namespace npu
