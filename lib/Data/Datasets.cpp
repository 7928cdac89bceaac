// What the kinds of dataset share.
#include "Datasets.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace npu {

std::optional<Shape> withBatchOfOne(ArrayRef<int64_t> declared) {
  Shape shape(declared);
  if (!shape.empty() && shape[0] < 0)
    shape[0] = 1;
  if (any_of(shape, [](int64_t size) { return size < 0; }))
    return std::nullopt;
  return shape;
}

std::string shapeText(ArrayRef<int64_t> shape) {
  auto sizeText = [](int64_t size) {
    return size < 0 ? "?" : std::to_string(size);
  };
  return shape.empty() ? "scalar" : join(map_range(shape, sizeText), "x");
}

} // namespace npu
