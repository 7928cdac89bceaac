// The class of each sample.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace npu {

/// From a `.npy` of whole numbers, or a text file with one on each line, which
/// may follow a file's name. `#` starts a comment.
llvm::Expected<std::vector<int64_t>> readLabels(llvm::StringRef path);

} // namespace npu
