// A dataset as the inputs of one model.
#include "npu/Data/Samples.h"
#include "npu/Support/Error.h"

#include <cmath>

using namespace llvm;

namespace npu {

Expected<Samples> Samples::bind(const Dataset &dataset, ArrayRef<Port> ports,
                                RandomState random) {
  auto isDrawn = [&](const Port &port) {
    return distributionOf(port.name) && !dataset.contains(port.name);
  };
  Samples samples;
  samples.name = dataset.origin();
  samples.ports = ports;
  std::vector<Port> given = ports;
  erase_if(given, isDrawn);
  if (!given.empty()) {
    if (Error error = dataset.columns(given).moveInto(samples.columns))
      return error;
    samples.count = samples.columns.front().count;
  }
  for (auto [port, column] : zip(given, samples.columns))
    if (column.count != samples.count)
      return makeError("{0}: input '{1}' has {2} samples, but '{3}' has {4}",
                       samples.name, given.front().name, samples.count,
                       port.name, column.count);
  for (auto [index, port] : enumerate(ports))
    if (isDrawn(port)) {
      auto draw = [input = port, random](size_t sample) {
        return drawRandomInput(input, {random.seed, random.inference + sample});
      };
      samples.columns.insert(samples.columns.begin() + index,
                             {samples.count, draw, samples.repeats()});
    }
  return samples;
}

Expected<std::vector<HostArray>> Samples::read(size_t sample) const {
  std::vector<HostArray> arrays;
  for (const Column &column : columns)
    if (Error error = column.read(sample).moveInto(arrays.emplace_back()))
      return error;
  return arrays;
}

Error Samples::checkForCalibration() const {
  bool allZeros = !ports.empty();
  for (size_t sample = 0; sample < count; ++sample) {
    Expected<std::vector<HostArray>> arrays = read(sample);
    if (!arrays)
      return arrays.takeError();
    for (auto [port, array] : zip(ports, *arrays))
      for (float value : array.values<float>()) {
        if (std::isnan(value))
          return makeError("{0}: input '{1}', sample {2}: NaN in calibration "
                           "data; remove or repair the sample",
                           name, port.name, sample);
        allZeros &= value == 0;
      }
  }
  if (allZeros)
    return makeError(
        "{0}: the calibration data is nothing but zeros; give real "
        "samples, or --calib random to study timing alone",
        name);
  return Error::success();
}

Expected<std::optional<HostArray>> constantValue(const Dataset &dataset,
                                                 const Port &port) {
  Expected<std::vector<Column>> columns = dataset.columns(port);
  if (!columns)
    return columns.takeError();
  std::optional<HostArray> first;
  for (size_t sample = 0; sample < columns->front().count; ++sample) {
    Expected<HostArray> array = columns->front().read(sample);
    if (!array)
      return array.takeError();
    if (first && *first != *array)
      return std::nullopt;
    first = std::move(*array);
  }
  return first;
}

} // namespace npu
