// What the kinds of dataset share.
#include "Datasets.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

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

Expected<std::unique_ptr<Dataset>> openDataset(StringRef path,
                                               const ImageOptions &images) {
  bool isFolder = sys::fs::is_directory(path);
  if (!isFolder && sys::fs::exists(path) && images != ImageOptions())
    return makeError("{0}: the --image options are for a folder of images; "
                     "arrays are taken as they are",
                     path);
  auto dataset = isFolder ? openImages(path, images) : openArrays(path);
  if (!dataset)
    return within(path, dataset.takeError());
  return dataset;
}

} // namespace npu
