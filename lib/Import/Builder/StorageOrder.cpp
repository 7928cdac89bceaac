// The algebra of pending reshapes and transposes.
#include "Builder/StorageOrder.h"

using namespace llvm;

namespace npu::frontend {

std::optional<SmallVector<StorageOrder::Digits>>
StorageOrder::split(ArrayRef<int64_t> shape) const {
  Digits rest = isPlain() ? Digits{{elementCount(shape), 1}} : digits;
  Digit *next = rest.begin();
  SmallVector<Digits> axes;
  for (int64_t size : shape) {
    Digits &axis = axes.emplace_back();
    while (size > 1) {
      int64_t taken = std::min(size, next->size);
      if (std::max(size, next->size) % taken != 0)
        return std::nullopt;
      size /= taken;
      next->size /= taken;
      axis.push_back({taken, next->stride * next->size});
      if (next->size == 1)
        ++next;
    }
  }
  return axes;
}

std::optional<StorageOrder>
StorageOrder::transposed(ArrayRef<int64_t> shape,
                         ArrayRef<int64_t> permutation) const {
  auto axes = split(shape);
  if (!axes)
    return std::nullopt;
  StorageOrder result;
  for (int64_t axis : permutation)
    for (Digit digit : (*axes)[axis]) {
      if (!result.digits.empty() &&
          result.digits.back().stride == digit.size * digit.stride)
        digit.size *= result.digits.pop_back_val().size;
      result.digits.push_back(digit);
    }
  return result;
}

std::optional<SmallVector<Shape>>
StorageOrder::factors(ArrayRef<int64_t> shape) const {
  auto axes = split(shape);
  if (!axes)
    return std::nullopt;
  SmallVector<Shape> result(shape.size());
  for (auto [sizes, axis] : zip(result, *axes))
    for (Digit digit : axis)
      sizes.push_back(digit.size);
  return result;
}

Shape StorageOrder::order(ArrayRef<int64_t> shape) const {
  Shape result = identityOrder(shape.size());
  auto axes = split(shape);
  if (!axes)
    return result;
  Shape strides;
  int64_t stride = INT64_MAX;
  for (const Digits &axis : *axes) {
    if (!axis.empty())
      stride = axis.front().stride;
    strides.push_back(stride);
  }
  llvm::sort(result, [&](int64_t a, int64_t b) {
    return std::pair(-strides[a], a) < std::pair(-strides[b], b);
  });
  return result;
}

bool StorageOrder::isPermutationOf(ArrayRef<int64_t> shape) const {
  std::optional<StorageOrder> sorted = transposed(shape, order(shape));
  return sorted && sorted->isPlain();
}

StorageOrder StorageOrder::inverse() const {
  Shape shape = sizes();
  return *StorageOrder().transposed(shape, order(shape));
}

Shape StorageOrder::sizes() const {
  Shape shape;
  for (Digit digit : digits)
    shape.push_back(digit.size);
  return shape;
}

} // namespace npu::frontend
