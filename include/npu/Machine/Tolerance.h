// What calibration says of the data that a program suits.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace npu {

/// Of an input, or of a layer's results in one format. A harm is a noise at the
/// outputs, as a multiple of what the default goal allows them.
struct Tolerance {
  /// Of the input or the layer.
  std::string name;
  bool isInput = false;
  /// The values that the program holds. A layer's format is known by `high`.
  float low = 0, high = 0;
  /// The harm of one value that lies 1 beyond those, in each channel of an
  /// input, or in any of a layer. Channels are the device's last axis.
  std::vector<float> harms = {};
  /// An input whose root mean square stays under this drowns in rounding noise.
  float leastLevel = 0;

  llvm::Error verify() const;
  bool operator==(const Tolerance &) const = default;
};

} // namespace npu
