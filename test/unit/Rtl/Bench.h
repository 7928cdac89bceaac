// The small targets that the RTL is tested on, and how to run a program there.
#pragma once

#include "Inputs/RandomProgram.h"
#include "npu/Rtl/Simulator.h"

namespace npu::test {

/// Between them they have each cell and each choice of a target, and sizes that
/// are no powers of two.
inline Target smallTarget(Cell cell) {
  const char *keys[] = {
      "units: 6\nlanes: 5\nvector_lanes: 6\nstages: 2\nweight_port_bytes: 5\n"
      "dram_bytes_per_cycle: 12\ndram_burst: 16\naccumulator_bits: 37",
      "units: 9\nlanes: 4\nvector_lanes: 4\nstages: 1\nweight_port_bytes: 2\n"
      "dram_bytes_per_cycle: 16\ndram_burst: 40\naccumulator_bits: 20\n"
      "accumulation: one_register\ndependency: any_overlap\n"
      "instruction_cache: 512",
      "units: 4\nlanes: 8\nvector_lanes: 8\nstages: 4\nweight_port_bytes: 8\n"
      "dram_bytes_per_cycle: 64\ndram_burst: 64\naccumulator_bits: 64"};
  Target target = cantFail(Target::parse(keys[llvm::to_underlying(cell)], ""));
  target.cell = cell;
  target.neuronBuffer = target.weightBuffer = ProgramGenerator::bufferBytes;
  target.accumulatorRows = 130;
  target.dramLatency = 20;
  target.queueDepth = 12;
  return target;
}

/// With `step` beside it.
inline llvm::Expected<rtl::Measurement>
runOn(const rtl::Simulator &simulator, const Program &program,
      const rtl::RunOptions &options = {},
      llvm::ArrayRef<HostArray> inputs = {}) {
  Emulator emulator =
      cantFail(Emulator::create(program, {.engine = Engine::Step}));
  auto emulate = [&](const Observer &observer) {
    // Only a check of the program can fail, after all instructions have run.
    consumeError(emulator.run(inputs, observer).takeError());
  };
  return simulator.run(program, emulate, options);
}

} // namespace npu::test
