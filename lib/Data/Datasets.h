// What the kinds of dataset share.
#pragma once

#include "npu/Data/Dataset.h"

namespace npu {

/// Refuses a value that an integer type cannot hold exactly.
llvm::Expected<HostArray> convert(HostArray array, HostType type);

/// Puts `context` before an error's message.
llvm::Error within(const llvm::Twine &context, llvm::Error error);

/// The shape with a batch of 1 if only that is free, and else nothing.
std::optional<Shape> withBatchOfOne(llvm::ArrayRef<int64_t> declared);

llvm::Expected<std::unique_ptr<Dataset>> openArrays(llvm::StringRef path);
llvm::Expected<std::unique_ptr<Dataset>>
openImages(llvm::StringRef folder, const ImageOptions &options);

} // namespace npu
