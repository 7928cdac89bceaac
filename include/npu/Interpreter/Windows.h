// Convolutions, matrix products and pooling, seen as windows on their input.
#pragma once

#include "npu/Dialect/Npu/Npu.h"
#include "npu/Interpreter/Matrix.h"

namespace npu {

/// Calls `visit(tap, pixel)` for each tap of a window that is not padding, row
/// by row. Positions and pixels count through batch, height and width.
NPU_INLINE inline void forEachTap(const Window &window, int64_t position,
                                  auto visit) {
  const auto &[y, x] = window;
  int64_t image = position / (y.output * x.output);
  int64_t top = position / x.output % y.output * y.stride - y.pad;
  int64_t left = position % x.output * x.stride - x.pad;
  for (int64_t row = 0; row < y.kernel; ++row) {
    int64_t inputRow = top + row * y.dilation;
    if (inputRow < 0 || inputRow >= y.input)
      continue;
    for (int64_t column = 0; column < x.kernel; ++column) {
      int64_t inputColumn = left + column * x.dilation;
      if (inputColumn >= 0 && inputColumn < x.input)
        visit(row * x.kernel + column,
              (image * y.input + inputRow) * x.input + inputColumn);
    }
  }
}

/// A product as a grouped convolution; a matmul is one with a single tap. For
/// each group, windows [positions, depth] meet weights [filters, depth].
struct ProductShape {
  explicit ProductShape(ProductOpInterface op);

  Window window;
  int64_t positions, depth;
  int64_t inputChannels, channels;
  int64_t groups = 1;
  /// Sets of weights, each for an equal run of the positions.
  int64_t weightSets = 1;
  /// The value outside the input.
  float padding;

  int64_t filters() const { return channels / groups; }
  int64_t groupInputs() const { return inputChannels / groups; }
  bool isDepthwise() const {
    return groups > 1 && filters() == 1 && groupInputs() == 1;
  }

  /// Copies the taps of a group's window to `row`, and leaves padding alone.
  template <typename T>
  void gather(const T *input, int64_t group, int64_t position, T *row) const {
    int64_t run = groupInputs();
    forEachTap(window, position, [&](int64_t tap, int64_t pixel) {
      std::copy_n(input + pixel * inputChannels + group * run, run,
                  row + tap * run);
    });
  }

  /// The sums [positions, channels], with `outside` as the padding. T is float,
  /// double or uint64_t.
  template <typename T>
  std::vector<T> sums(llvm::ArrayRef<T> input, llvm::ArrayRef<T> weights,
                      T outside) const;
};

} // namespace npu
