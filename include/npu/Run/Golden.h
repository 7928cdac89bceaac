// Golden vectors: one inference as `$readmemh` files, for an RTL test bench.
#pragma once

#include "npu/Emulator/Emulator.h"

namespace npu {

/// Runs one sample, and writes the instruction words, DRAM before and after,
/// and each instruction's results. docs/running.md lists the files. They
/// replace an earlier run's once all are written, and other files in the folder
/// stay.
llvm::Error writeGoldenVectors(const Program &program, Emulator &emulator,
                               llvm::ArrayRef<HostArray> inputs,
                               llvm::StringRef folder);

} // namespace npu
