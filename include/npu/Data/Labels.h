// The class of each sample.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace npu {

/// From a `.npy` of whole numbers, or a text file with one on each line. Lines
/// that start with a file's name take the order of `images`, which are paths
/// below their folder, and none if the samples are arrays.
llvm::Expected<std::vector<int64_t>>
readLabels(llvm::StringRef path, llvm::ArrayRef<std::string> images);

} // namespace npu
