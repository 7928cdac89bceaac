// A matrix product whose bits do not depend on how its work is divided.
#pragma once

#include <cstdint>

namespace npu {

/// A strided view of elements that someone else owns.
template <typename T>
struct MatrixView {
  T *data;
  int64_t rows, columns;
  int64_t rowStride = columns, columnStride = 1;

  T &operator()(int64_t row, int64_t column) const {
    return data[row * rowStride + column * columnStride];
  }
  MatrixView transposed() const {
    return {data, columns, rows, columnStride, rowStride};
  }
  MatrixView block(int64_t row, int64_t column, int64_t height,
                   int64_t width) const {
    return {data + row * rowStride + column * columnStride, height, width,
            rowStride, columnStride};
  }
  MatrixView rowRange(int64_t first, int64_t count) const {
    return block(first, 0, count, columns);
  }
  MatrixView columnRange(int64_t first, int64_t count) const {
    return block(0, first, rows, count);
  }
  operator MatrixView<const T>() const {
    return {data, rows, columns, rowStride, columnStride};
  }
};

/// `sums += left * right` on the calling thread. Each sum meets its products in
/// order. The rows of `sums` are contiguous. T is float, double or uint64_t.
template <typename T>
void multiplyAdd(MatrixView<T> sums, MatrixView<const T> left,
                 MatrixView<const T> right);

} // namespace npu
