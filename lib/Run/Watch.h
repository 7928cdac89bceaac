// Notices samples that are unlike the calibration data.
#pragma once

#include "npu/Emulator/Emulator.h"

namespace npu {

/// Formats are chosen to hold the calibration data, give or take its outliers.
/// So where many values lie well beyond one, the data is of another kind.
class Watch {
public:
  explicit Watch(const Program &program)
      : program(program), inputs(program.inputs.size()) {}

  void add(size_t sample, const Inference &inference);
  std::vector<std::string> warnings() const;

private:
  /// Of one input or layer.
  struct Record {
    Saturation total;
    /// The first sample that is alarming even among many that are not.
    std::optional<std::pair<size_t, Saturation>> outlier;
    std::optional<size_t> firstNan;

    void add(size_t sample, Saturation counts);
    /// Empty if there is nothing to warn of.
    std::string describe(const std::string &values,
                         const std::string &place) const;
  };

  const Program &program;
  std::vector<Record> inputs;
  std::map<int64_t, Record> layers;
};

} // namespace npu
