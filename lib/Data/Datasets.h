// What the kinds of dataset share.
#pragma once

#include "npu/Data/Dataset.h"

namespace npu {

/// The shape with a batch of 1 if only that is free, and else nothing.
std::optional<Shape> withBatchOfOne(llvm::ArrayRef<int64_t> declared);

llvm::Expected<std::unique_ptr<Dataset>> openArrays(llvm::StringRef path);
llvm::Expected<std::unique_ptr<Dataset>>
openImages(llvm::StringRef folder, const ImageOptions &options);

} // namespace npu
