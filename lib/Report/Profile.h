// Quantities over time, at the resolution of a chart.
#pragma once

#include "npu/Machine/Program.h"
#include "npu/Machine/Timeline.h"

namespace npu::report {

/// The mean of some level in each of a run's equal slices of time.
class Profile {
public:
  static constexpr size_t slices = 480;

  explicit Profile(int64_t cycles)
      : slicesPerCycle(static_cast<double>(slices) /
                       static_cast<double>(std::max<int64_t>(cycles, 1))) {}

  /// Raises the level from one cycle up to another.
  void add(int64_t start, int64_t end, double level = 1) {
    change(start, level);
    change(end, -level);
  }
  std::vector<double> means() const;

private:
  void change(int64_t cycle, double step);

  double slicesPerCycle;
  /// Each slice's mean, less that of the one before.
  std::vector<double> steps = std::vector<double>(slices + 2);
};

/// The share of an on-chip memory that holds data between its write and its
/// last read, over all devices.
Profile occupancy(const Program &program, const Timeline &timeline,
                  Memory memory);

} // namespace npu::report
