// The widths and depths that follow from a target. The RTL is generated from
// them, and the timing rules count with them.
#pragma once

#include "npu/Machine/Target.h"

namespace npu {

/// The stages of a float lane, and of the encoder after it. Work that takes
/// several laps goes round in groups of so many vectors (T6, T7).
inline constexpr int64_t floatStages = 4, encoderStages = 5;
/// For each level of the reducer, in a float sum (T7).
inline constexpr int64_t reducerCycles = 3;
/// The codes of a table that a converter looks at in one lap (N4).
inline constexpr int64_t converterCodes = 8;
/// Of each buffer, and of the accumulators (T2).
inline constexpr int64_t bufferBanks = 16, accumulatorBanks = 8;

/// The laps through a float lane that an operation takes (T7).
constexpr int64_t lapsOf(VectorOp op, bool isInteger = false) {
  switch (op) {
  case VectorOp::Div:
    return isInteger ? 34 : 16;
  case VectorOp::Exp:
    return 14;
  case VectorOp::Sqrt:
    return 17;
  case VectorOp::Log:
    return 29;
  case VectorOp::Tanh:
    return 34;
  case VectorOp::Erf:
    return 36;
  // These two are estimates, since the RTL has neither.
  case VectorOp::Sin:
  case VectorOp::Cos:
    return 32;
  default:
    return 1;
  }
}

/// A word of the DRAM bus: the power of two that carries its bytes a cycle.
int64_t busWordBytes(const Target &target);
/// The slaves whose weights are read in one cycle (T4).
int64_t weightPortsOf(const Target &target);
/// A row of a buffer's banks, which holds the widest access of any unit.
int64_t rowBytesOf(const Target &target);

} // namespace npu
