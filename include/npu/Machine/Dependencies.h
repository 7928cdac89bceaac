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

using Dependencies = std::vector<llvm::SmallVector<Dependency, 4>>;

/// For each instruction, enough earlier ones that waiting for them implies all
/// of I3, and for a receive its send. Time is near linear in the instructions.
/// Fails, naming who waits, where sends and receives do not match.
llvm::Expected<Dependencies>
findDependencies(llvm::ArrayRef<Instruction> instructions,
                 const Target &target);

/// For a send its receive, and for a receive its send (I5). Fails, naming who
/// waits, on a message with one end only, and on deadlock.
llvm::Expected<std::vector<uint32_t>>
matchMessages(llvm::ArrayRef<Instruction> instructions, const Target &target);

} // namespace npu
