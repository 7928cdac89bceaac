// What the compiler tells its user about a result.
#pragma once

#include "npu/Driver/Compiler.h"

namespace npu {

/// A few lines: what was frozen, the accuracy, and the cost of a binary.
void printSummary(const Compilation &compilation, llvm::raw_ostream &os);

/// Each layer's cycles and what bounds them.
void printLayerCosts(const Statistics &statistics, llvm::raw_ostream &os);

/// The JSON of `npu-compile --accuracy`.
void writeAccuracy(const Compilation &compilation, llvm::raw_ostream &os);

/// The page of `npu-compile --report`, for a compilation that has a binary.
void writeReport(llvm::StringRef title, const Compilation &compilation,
                 llvm::raw_ostream &os);

} // namespace npu
