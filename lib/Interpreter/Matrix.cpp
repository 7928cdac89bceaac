// A register-tiled matrix product, compiled for each instruction set. Eigen is
// as quick, at 52 G multiply-adds a second on a Zen 4 core, only where it is
// built for that processor: a portable build makes 19. Its blocks, and so its
// bits, also depend on the caches' sizes.
#include "npu/Interpreter/Matrix.h"

#include "npu/Numerics/Simd.h"

#include <algorithm>
#include <cstring>
#include <memory>

using namespace npu;

/// Six rows of two vectors take 12 of AVX2's 16 registers, which leaves enough
/// for the operands.
static constexpr int64_t tileRows = 6;
/// A panel of the right operand stays in the second-level cache.
static constexpr int64_t panelDepth = 256, panelColumns = 256;

namespace {
/// Works on tiles of `tileRows` rows by `Count` vectors of `Bytes` bytes.
template <typename T, int Bytes, int Count>
struct Kernel {
  using Vector [[gnu::vector_size(Bytes)]] = T;
  static constexpr int64_t lanes = Bytes / sizeof(T), width = Count * lanes;
  struct alignas(Bytes) Row {
    T elements[width];
  };

  /// Lays `right` out in strips of one tile's width, padded with zeros.
  NPU_INLINE static void pack(MatrixView<const T> right, Row *strip) {
    for (int64_t first = 0; first < right.columns; first += width) {
      int64_t count = std::min(width, right.columns - first);
      if (count < width)
        std::fill_n(strip, right.rows, Row{});
      if (right.columnStride == 1 && count == width)
        for (int64_t k = 0; k < right.rows; ++k)
          std::memcpy(&strip[k], &right(k, first), sizeof(Row));
      else // Transposes 16 rows at a time, which is a cache line of floats.
        for (int64_t top = 0; top < right.rows; top += 16)
          for (int64_t n = 0; n < count; ++n)
            for (int64_t k = top; k < std::min(top + 16, right.rows); ++k)
              strip[k].elements[n] = right(k, first + n);
      strip += right.rows;
    }
  }

  /// A tile that is short of rows repeats its last one.
  NPU_INLINE static void wholeTile(MatrixView<T> sums, MatrixView<const T> left,
                                   const Row *strip) {
#pragma clang fp contract(on)
    Vector tile[tileRows][Count];
    const T *rows[tileRows];
#pragma unroll
    for (int64_t m = 0; m < tileRows; ++m) {
      int64_t row = std::min(m, left.rows - 1);
      rows[m] = &left(row, 0);
#pragma unroll
      for (int n = 0; n < Count; ++n)
        std::memcpy(&tile[m][n], &sums(row, n * lanes), Bytes);
    }
    for (int64_t k = 0; k < left.columns; ++k) {
#pragma unroll
      for (int64_t m = 0; m < tileRows; ++m) {
#pragma unroll
        for (int n = 0; n < Count; ++n) {
          Vector right;
          std::memcpy(&right, strip[k].elements + n * lanes, Bytes);
          tile[m][n] += right * rows[m][k * left.columnStride];
        }
      }
    }
#pragma unroll
    for (int64_t m = 0; m < tileRows; ++m) {
#pragma unroll
      for (int n = 0; n < Count; ++n)
        std::memcpy(&sums(std::min(m, left.rows - 1), n * lanes), &tile[m][n],
                    Bytes);
    }
  }

  NPU_INLINE static void tile(MatrixView<T> sums, MatrixView<const T> left,
                              const Row *strip) {
    if (sums.columns == width)
      return wholeTile(sums, left, strip);
    T padded[tileRows * width] = {};
    for (int64_t m = 0; m < sums.rows; ++m)
      std::copy_n(&sums(m, 0), sums.columns, padded + m * width);
    wholeTile({padded, sums.rows, width}, left, strip);
    for (int64_t m = 0; m < sums.rows; ++m)
      std::copy_n(padded + m * width, sums.columns, &sums(m, 0));
  }

  NPU_INLINE static void panel(MatrixView<T> sums, MatrixView<const T> left,
                               MatrixView<const T> right) {
    auto strips = std::make_unique_for_overwrite<Row[]>(
        right.rows * ((right.columns + width - 1) / width));
    pack(right, strips.get());
    for (int64_t m = 0; m < sums.rows; m += tileRows) {
      int64_t height = std::min(tileRows, sums.rows - m);
      for (int64_t n = 0; n < sums.columns; n += width)
        tile(sums.block(m, n, height, std::min(width, sums.columns - n)),
             left.rowRange(m, height), &strips[n / width * right.rows]);
    }
  }
};
} // namespace

/// Takes the widest tile that the registers hold and the columns fill.
template <typename T>
static void multiplyPanel(MatrixView<T> sums, MatrixView<const T> left,
                          MatrixView<const T> right) {
  size_t bytes = sums.columns * sizeof(T);
  Simd simd = bestSimd();
  if (simd == Simd::Portable)
    Kernel<T, 16, 2>::panel(sums, left, right);
  else if (simd == Simd::Avx2 || bytes <= 64)
    detail::runAvx2([=] { Kernel<T, 32, 2>::panel(sums, left, right); });
  else if (bytes <= 128)
    detail::runAvx512([=] { Kernel<T, 64, 2>::panel(sums, left, right); });
  else
    detail::runAvx512([=] { Kernel<T, 64, 4>::panel(sums, left, right); });
}

template <typename T>
void npu::multiplyAdd(MatrixView<T> sums, MatrixView<const T> left,
                      MatrixView<const T> right) {
  for (int64_t n = 0; n < sums.columns; n += panelColumns) {
    int64_t width = std::min(panelColumns, sums.columns - n);
    for (int64_t k = 0; k < left.columns; k += panelDepth) {
      int64_t depth = std::min(panelDepth, left.columns - k);
      multiplyPanel(sums.columnRange(n, width), left.columnRange(k, depth),
                    right.block(k, n, depth, width));
    }
  }
}

template void npu::multiplyAdd(MatrixView<float>, MatrixView<const float>,
                               MatrixView<const float>);
template void npu::multiplyAdd(MatrixView<double>, MatrixView<const double>,
                               MatrixView<const double>);
template void npu::multiplyAdd(MatrixView<uint64_t>, MatrixView<const uint64_t>,
                               MatrixView<const uint64_t>);
