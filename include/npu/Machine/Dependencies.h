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

/// How the devices' streams fit together (I5).
struct Messages {
  /// For a send its receive, and for a receive its send.
  std::vector<uint32_t> partner;
  /// All instructions, in an order in which they can run one by one (I1): each
  /// stream keeps its own, and a receive follows its send. Where the given
  /// order is such a one, it is that.
  std::vector<uint32_t> order;
};

/// Fails, naming who waits, on a message with one end only, and on deadlock.
llvm::Expected<Messages> matchMessages(llvm::ArrayRef<Instruction> instructions,
                                       const Target &target);

} // namespace npu
