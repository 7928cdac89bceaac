// The area of a machine, from the target's table of parts.
#pragma once

#include "npu/Machine/Target.h"

namespace npu {

/// In square millimetres, for all devices together.
struct Area {
  /// With the master and the weight port.
  double array = 0;
  double accumulators = 0;
  /// The neuron buffer and the weight buffer, with their ports.
  double buffers = 0;
  double outputStage = 0;
  double vectorUnit = 0;
  /// With the load and store units, and the table and function registers.
  double control = 0;

  static Area of(const Target &target);
  double total() const {
    return array + accumulators + buffers + outputStage + vectorUnit + control;
  }
};

} // namespace npu
