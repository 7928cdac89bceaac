// Square tiles, turned in registers.
#include "Transpose.h"

#include "Fast.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

static constexpr int64_t side = 8;

/// Interleaving each line with the one half a tile on, three times, turns it.
template <typename T>
static void turnTile(const uint8_t *from, int64_t stride, uint8_t *to,
                     int64_t rowBytes) {
  std::array<VectorOf<T, side>, side> lines;
  for (int64_t n = 0; n < side; ++n)
    std::memcpy(&lines[n], from + n * stride, sizeof(lines[n]));
#pragma unroll
  for (int round = 0; round < 3; ++round) {
    auto before = lines;
#pragma unroll
    for (int64_t n = 0; n < side / 2; ++n) {
      const auto &a = before[n], &b = before[n + side / 2];
      lines[2 * n] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
      lines[2 * n + 1] =
          __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    }
  }
  for (int64_t n = 0; n < side; ++n)
    std::memcpy(to + n * rowBytes, &lines[n], sizeof(lines[n]));
}

template <typename T>
static void transposeAs(const uint8_t *from, int64_t stride, uint8_t *to,
                        int64_t rows, int64_t columns) {
  constexpr int64_t size = sizeof(T);
  int64_t rowBytes = columns * size;
  if (rows < side || columns < side) {
    for (int64_t column = 0; column < columns; ++column)
      for (int64_t row = 0; row < rows; ++row)
        std::memcpy(to + row * rowBytes + column * size,
                    from + column * stride + row * size, size);
    return;
  }
  // The last tile along each axis overlaps the one before.
  for (int64_t x = 0; x < columns; x += side)
    for (int64_t y = 0; y < rows; y += side) {
      int64_t column = std::min(x, columns - side),
              row = std::min(y, rows - side);
      turnTile<T>(from + column * stride + row * size, stride,
                  to + row * rowBytes + column * size, rowBytes);
    }
}

void fast::transpose(const uint8_t *from, int64_t stride, uint8_t *to,
                     int64_t rows, int64_t columns, int64_t elementBytes) {
  (elementBytes == 1 ? transposeAs<uint8_t>
   : elementBytes == 2
       ? transposeAs<uint16_t>
       : transposeAs<uint32_t>)(from, stride, to, rows, columns);
}
