// Runs programs on the RTL under Verilator, with the emulator beside it.
#pragma once

#include "npu/Emulator/Emulator.h"
#include "npu/Rtl/Sources.h"

namespace npu::rtl {

/// Names the first thing in a program that the RTL cannot run, if any.
llvm::Error checkProgram(const Program &program);

/// Whether a unit that streams gives the bits of I1, where an instruction reads
/// all before it writes. It does unless the result lies over an operand out of
/// step.
bool canStream(const InstructionBody &body);

/// As in "instruction 7 (`matrix` of layer 'conv1')".
std::string describeInstruction(const Program &program, size_t index);

struct RunOptions {
  /// The FST file to write; the simulator must have been built for one.
  std::string waveform = {};
  /// The seed by which DRAM stalls at random, on each of its channels.
  std::optional<uint64_t> stalls = {};
  /// The seed of noise in all SRAM and all registers before the reset, in place
  /// of zeros.
  std::optional<uint64_t> noise = {};
};

struct Measurement {
  /// As the core's own counter has them.
  int64_t cycles = 0;
  /// The cycle in which each instruction finished.
  std::vector<int64_t> finishes;
};

struct Library;

class Simulator {
public:
  /// Builds the sources, or finds them built in the user's cache folder.
  static llvm::Expected<Simulator> load(llvm::ArrayRef<SourceFile> sources,
                                        bool withWaveforms = false);

  /// Runs one sample on the RTL, from the DRAM that the emulator starts with,
  /// and then on the emulator. It fails at the first instruction whose results
  /// differ. Several threads may call it at once.
  llvm::Expected<Measurement> run(const Program &program, Emulate emulate,
                                  const RunOptions &options = {}) const;

private:
  explicit Simulator(const Library &library) : library(&library) {}

  const Library *library;
};

} // namespace npu::rtl
