// What the kinds of dataset share.
#include "Datasets.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace npu {

Expected<HostArray> convert(HostArray array, HostType type) {
  if (array.type == type)
    return array;
  std::vector<double> values = array.values<double>();
  if (isFloat(type))
    return HostArray::from<double>(type, array.shape, values);
  HostArray result =
      HostArray::from<int64_t>(type, array.shape, array.values<int64_t>());
  for (auto [before, after] : zip(values, result.values<double>()))
    if (before != after)
      return makeError("the value {0} does not fit the type {1}",
                       format("%.15g", before), nameOf(type));
  return result;
}

Error within(const Twine &context, Error error) {
  return createStringError(context + ": " + toString(std::move(error)));
}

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
