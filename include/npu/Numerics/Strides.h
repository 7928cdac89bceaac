// Walks over dense, row-major tensors.
#pragma once

#include "npu/Numerics/HostArray.h"

namespace npu {

/// The elements between neighbours along each axis; zero where an axis has size
/// 1, so that the tensor broadcasts along it.
inline Shape stridesOf(llvm::ArrayRef<int64_t> shape) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  return strides;
}

/// Calls `visit(index, offset)` for each element of a box in order: `index`
/// counts them, and `offset` follows `strides`.
void forEachOffset(llvm::ArrayRef<int64_t> shape,
                   llvm::ArrayRef<int64_t> strides, auto visit) {
  int64_t run = shape.empty() ? 1 : shape.back();
  int64_t step = shape.empty() ? 0 : strides.back();
  Shape counters(shape.size());
  int64_t offset = 0, count = elementCount(shape);
  for (int64_t index = 0; index < count; index += run) {
    for (int64_t n = 0; n < run; ++n)
      visit(index + n, offset + n * step);
    for (int64_t axis = std::ssize(shape) - 2; axis >= 0; --axis) {
      offset += strides[axis];
      if (++counters[axis] < shape[axis])
        break;
      offset -= strides[axis] * shape[axis];
      counters[axis] = 0;
    }
  }
}

/// The elements of a box, made dense.
template <typename T>
std::vector<T> readBox(const T *first, llvm::ArrayRef<int64_t> shape,
                       llvm::ArrayRef<int64_t> strides) {
  std::vector<T> box(elementCount(shape));
  forEachOffset(shape, strides,
                [to = box.data(), first](int64_t index, int64_t offset) {
                  to[index] = first[offset];
                });
  return box;
}

} // namespace npu
