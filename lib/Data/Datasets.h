// What the kinds of dataset share.
#pragma once

#include "npu/Data/Dataset.h"

namespace npu {

/// The shape with a batch of 1 if only that is free, and else nothing.
std::optional<Shape> withBatchOfOne(llvm::ArrayRef<int64_t> declared);

bool isImageName(llvm::StringRef path);
/// The order of images: `2.png` comes before `10.png`.
inline bool comesBefore(llvm::StringRef a, llvm::StringRef b) {
  return a.compare_numeric(b) < 0;
}

llvm::Expected<std::unique_ptr<Dataset>> openArrays(llvm::StringRef path);
llvm::Expected<std::unique_ptr<Dataset>>
openImages(llvm::StringRef folder, const ImageOptions &options);

} // namespace npu
