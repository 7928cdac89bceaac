// Keys's cubic filter, for numbers and for tensors.
#pragma once

namespace npu::frontend {

/// The weight at a distance up to 1.
template <typename T>
T nearCubic(const T &x, double a) {
  return (x * (a + 2) - (a + 3)) * x * x + 1;
}

/// The weight at a distance from 1 to 2.
template <typename T>
T farCubic(const T &x, double a) {
  return ((x * a - 5 * a) * x + 8 * a) * x - 4 * a;
}

} // namespace npu::frontend
