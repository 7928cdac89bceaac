// The energy of an instruction, from the target's table of events.
#pragma once

#include "npu/Machine/Cost.h"

namespace npu {

/// In picojoules.
struct Energy {
  /// Cells and adders of the matrix unit.
  double array = 0;
  /// Arithmetic of the output stage and the vector unit.
  double vector = 0;
  /// Buffers and accumulators.
  double sram = 0;
  double dram = 0;
  double leakage = 0;

  double total() const { return array + vector + sram + dram + leakage; }
  Energy &operator+=(const Energy &other) {
    array += other.array;
    vector += other.vector;
    sram += other.sram;
    dram += other.dram;
    leakage += other.leakage;
    return *this;
  }
};

/// All that it reads and writes in DRAM: its own word, its bursts on the bus,
/// and both ends of its message.
int64_t dramBytesOf(const Instruction &instruction, const Cost &cost,
                    const Target &target);

Energy energyOf(const Instruction &instruction, const Cost &cost,
                const Target &target);

/// What all devices leak in so many cycles, which no instruction counts.
double leakageOf(int64_t cycles, const Target &target);

} // namespace npu
