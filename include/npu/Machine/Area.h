// The area of a machine, from the target's table of parts.
#pragma once

#include "npu/Machine/Target.h"

namespace npu {

/// In square millimetres, for all devices together.
struct Area {
  double array = 0;
  double accumulators = 0;
  /// The neuron buffer and the weight buffer.
  double buffers = 0;
  double outputStage = 0;
  double vectorUnit = 0;
  /// The instruction cache, the queue, and the table and function registers.
  double control = 0;

  static Area of(const Target &target);
  double total() const {
    return array + accumulators + buffers + outputStage + vectorUnit + control;
  }
};

} // namespace npu
