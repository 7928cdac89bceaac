// Measures how an input lies to the range that a program holds.
#pragma once

#include "npu/Emulator/Emulator.h"

namespace npu {

/// The range is the tolerance's, or without one that of the input's format.
/// The array has been checked against the port.
InputExcess measureExcess(const Binding &input, const Tolerance *tolerance,
                          const HostArray &array, Simd simd);

} // namespace npu
