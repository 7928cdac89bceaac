// Transposes a matrix of elements of a few bytes.
#pragma once

#include <cstdint>

namespace npu::fast {

inline bool canTranspose(int64_t elementBytes) {
  return elementBytes == 1 || elementBytes == 2 || elementBytes == 4;
}

/// Writes `rows` rows of `columns` elements, one after another. Column n comes
/// from the consecutive elements at `from + n * stride`.
void transpose(const uint8_t *from, int64_t stride, uint8_t *to, int64_t rows,
               int64_t columns, int64_t elementBytes);

} // namespace npu::fast
