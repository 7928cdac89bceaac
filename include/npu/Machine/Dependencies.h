// The dependency rule (I3), for the compiler and the emulator alike.
#pragma once

#include "npu/Machine/Program.h"

namespace npu {

/// The interval of one operand.
struct Access {
  Memory memory;
  int64_t begin;
  int64_t end;
  bool writes;
};

/// What an instruction touches on its own device, table registers included.
llvm::SmallVector<Access, 8> accessesOf(const InstructionBody &body);

/// An earlier instruction that a later one waits for.
struct Dependency {
  uint32_t on;
  /// Matrix instructions that share only accumulators keep their order, but do
  /// not wait for the results.
  bool orderOnly = false;
};

/// For each instruction, enough earlier ones that waiting for them implies all
/// of I3, and for a receive its send. Time is near linear in the instructions.
/// Fails, naming who waits, where sends and receives do not match.
llvm::Expected<std::vector<llvm::SmallVector<Dependency, 4>>>
findDependencies(llvm::ArrayRef<Instruction> instructions,
                 const Target &target);

} // namespace npu
