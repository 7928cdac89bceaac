// An image in memory: decoding and resizing it.
#pragma once

#include "npu/Numerics/HostArray.h"

namespace npu {

struct Picture {
  /// Height x width x channels, of uint8, uint16 or float32. The channels are
  /// grey or RGB, and then perhaps alpha, which is ignored.
  HostArray pixels;
  /// The value of a white pixel.
  double white = 255;

  /// Tells the format by the file's contents, since names often lie.
  static llvm::Expected<Picture> load(const std::string &path);
  /// A black one, whose white is the type's largest value, or 1 for floats.
  /// Refuses sizes past the limits.
  static llvm::Expected<Picture> create(int64_t height, int64_t width,
                                        int64_t channels, HostType type);

  int64_t height() const { return pixels.shape[0]; }
  int64_t width() const { return pixels.shape[1]; }
  int64_t channels() const { return pixels.shape[2]; }
  int64_t pixelBytes() const { return channels() * byteWidth(pixels.type); }
  /// The offset of a pixel in `pixels.bytes`.
  int64_t offsetOf(int64_t row, int64_t column) const {
    return (row * width() + column) * pixelBytes();
  }
  uint8_t *at(int64_t row, int64_t column = 0) {
    return &pixels.bytes[offsetOf(row, column)];
  }

  /// Crops as ImageOptions::crop says, and resamples with a bicubic filter.
  Picture fitted(int64_t newHeight, int64_t newWidth, double crop) const;
  /// The pixels as grey (1 channel) or RGB (3), whatever the picture has.
  std::vector<double> values(int64_t newChannels) const;
};

} // namespace npu
