// Reading an image between its pixels, at computed coordinates.
#pragma once

#include "Onnx/Table.h"

namespace npu::frontend {

enum class Border : uint8_t { Zeros, Clamp, Reflection };
constexpr auto enumNames(Border) {
  return std::array{"zeros", "border", "reflection"};
}

enum class GridMode : uint8_t { Linear, Bilinear, Nearest, Cubic, Bicubic };
constexpr auto enumNames(GridMode) {
  return std::array{"linear", "bilinear", "nearest", "cubic", "bicubic"};
}

/// The index and the weight of each pixel that a sample is made from.
using Corners = std::vector<std::pair<Expr, Expr>>;

/// One axis of the image.
struct GridAxis {
  int64_t size;
  GridMode mode = GridMode::Linear;
  Border border = Border::Zeros;
  bool alignCorners = false;

  /// Adds this axis to the corners of those before it. The coordinate is in
  /// pixels, and the padding has no weight.
  Corners extend(const Corners &corners, const Expr &coordinate) const;

private:
  Expr inside(const Expr &coordinate) const;
  Corners taps(Expr x) const;
};

/// The weighted sum of some rows of `[pixels, channels]`.
Expr blend(const Expr &pixels, const Corners &corners);

} // namespace npu::frontend
