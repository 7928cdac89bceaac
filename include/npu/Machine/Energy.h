// The energy of an instruction, from the target's table of events.
#pragma once

#include "npu/Machine/Cost.h"

namespace npu {

/// In picojoules.
struct Energy {
  /// Shifters and adders of the matrix unit.
  double array = 0;
  /// Arithmetic of the output stage and the vector unit.
  double vector = 0;
  /// Buffers and accumulators.
  double sram = 0;
  double dram = 0;

  double total() const { return array + vector + sram + dram; }
  Energy &operator+=(const Energy &other) {
    array += other.array;
    vector += other.vector;
    sram += other.sram;
    dram += other.dram;
    return *this;
  }
};

/// All that it reads and writes in DRAM: its own word, its bursts on the bus,
/// and both ends of its message.
int64_t dramBytesOf(const Instruction &instruction, const Cost &cost,
                    const Target &target);

Energy energyOf(const Instruction &instruction, const Cost &cost,
                const Target &target);

/// The same instruction on an array with int8 multipliers: a matrix product is
/// one pass over 8-bit operands, and a load from DRAM to the weight buffer
/// moves 8 bits for each `weightBits` that it moves here. All else is equal.
Energy int8EnergyOf(const Instruction &instruction, const Cost &cost,
                    const Target &target, double weightBits);

} // namespace npu
