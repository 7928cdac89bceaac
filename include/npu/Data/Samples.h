// A dataset as the inputs of one model, read a sample at a time.
#pragma once

#include "npu/Data/Dataset.h"
#include "npu/Machine/RandomInput.h"

namespace npu {

/// Cheap to copy, and safe to read from several threads, in any order.
class Samples {
public:
  /// Names the mistake if the data does not fit the ports. Data that no port
  /// names is ignored. There is at least one sample; with no ports, just one.
  /// A random input that the data lacks is drawn, from `random` on.
  static llvm::Expected<Samples> bind(const Dataset &dataset,
                                      llvm::ArrayRef<Port> ports,
                                      RandomState random = {});

  size_t size() const { return count; }
  /// See Column::repeats.
  size_t repeats() const { return columns.empty() ? 0 : columns[0].repeats; }
  llvm::StringRef origin() const { return name; }

  /// An array for each port, of its type and shape.
  llvm::Expected<std::vector<HostArray>> read(size_t sample) const;

  /// Refuses NaN, and data that is nothing but zeros. Reads every sample.
  llvm::Error checkForCalibration() const;

private:
  std::string name;
  std::vector<Port> ports;
  std::vector<Column> columns;
  size_t count = 1;
};

/// The value that an input has in every sample, or nothing if it varies.
llvm::Expected<std::optional<HostArray>> constantValue(const Dataset &dataset,
                                                       const Port &port);

} // namespace npu
