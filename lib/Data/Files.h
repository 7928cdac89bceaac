// Files and archives that are read and written at offsets.
#pragma once

#include "npu/Data/Npy.h"

#include <memory>

namespace npu {

llvm::Error writeAt(int descriptor, uint64_t offset,
                    llvm::ArrayRef<uint8_t> bytes);

llvm::Expected<std::vector<std::string>> listArchive(const std::string &path);
/// Reads the whole entry once, to refuse it if it is damaged.
llvm::Expected<ByteSource> openArchiveEntry(const std::string &path,
                                            const std::string &name);

} // namespace npu
