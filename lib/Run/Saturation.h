// Notices inputs that lie far outside the range of the calibration data.
#pragma once

#include "npu/Emulator/Emulator.h"

#include <map>

namespace npu {

/// Formats are chosen to hold the calibration data, give or take its outliers.
/// So where many values lie well beyond one, the data is of another kind.
class SaturationWatch {
public:
  explicit SaturationWatch(const Program &program)
      : program(program), inputs(program.inputs.size()) {}

  /// For inputs that the host converts; call it for each sample.
  void countHostConversions(const Inference &inference);
  /// For inputs that reach the device as float32, on a few of the samples.
  llvm::Error probeDeviceConversions(size_t samples, Emulator::Source source);

  std::vector<std::string> warnings() const;

private:
  struct Tally {
    int64_t saturated = 0;
    int64_t all = 0;

    double share() const {
      return static_cast<double>(saturated) / static_cast<double>(all);
    }
    bool isAlarming() const { return 100 * saturated > all; }
  };

  const Program &program;
  std::vector<Tally> inputs;
  std::map<int64_t, Tally> layers;
};

} // namespace npu
