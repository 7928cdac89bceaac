// Decoding and resizing PNG and JPEG files.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace npu {

/// Rows of pixels, with a byte for each channel.
struct Picture {
  int height = 0, width = 0, channels = 0;
  std::vector<uint8_t> pixels = {};

  /// As grey (1 channel) or RGB (3), whatever the file holds.
  static llvm::Expected<Picture> load(const std::string &path, int channels);
  /// Crops as ImageOptions::crop says, and resamples with a bicubic filter.
  Picture fitted(int newHeight, int newWidth, double crop) const;
};

} // namespace npu
