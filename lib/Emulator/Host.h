// The host's side of a run: inputs into DRAM, and outputs out of it (I6).
#pragma once

#include "Memories.h"

namespace npu {

llvm::Error writeInput(const Binding &binding, const HostArray &array,
                       const Memories &memories, Simd simd);
HostArray readOutput(const Binding &binding, const Memories &memories,
                     Simd simd);
/// Gives the check's message if it failed.
llvm::Error readCheck(const Check &check, const Memories &memories);

} // namespace npu
