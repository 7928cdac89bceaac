// The order in which the emulator runs a program's instructions.
#pragma once

#include "npu/Machine/Program.h"

namespace npu {

/// One order of all devices' instructions that I3 and I5 allow: a random one
/// given a seed, and else the nearest to the program's own.
llvm::Expected<std::vector<uint32_t>> findOrder(const Program &program,
                                                std::optional<uint64_t> seed);

} // namespace npu
