// NumPy's `.npy` format, read piece by piece.
#pragma once

#include "npu/Numerics/HostArray.h"

#include "llvm/Support/Error.h"

#include <functional>

namespace npu {

/// Bytes that several threads may read at once, anywhere below `size`.
struct ByteSource {
  uint64_t size = 0;
  std::function<llvm::Error(uint64_t offset, llvm::MutableArrayRef<uint8_t>)>
      read;

  static llvm::Expected<ByteSource> ofFile(llvm::StringRef path);
  /// The bytes must outlive the source.
  static ByteSource ofMemory(llvm::ArrayRef<uint8_t> bytes);
};

/// An array whose `data` is row-major and little-endian, however it is stored.
struct StoredArray {
  HostType type = HostType::Float32;
  Shape shape;
  ByteSource data;

  /// The `index`th run of as many elements as `part` has.
  llvm::Expected<HostArray> read(size_t index, const Shape &part) const;
};

inline constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";

/// Checks the header against the file's size. Only an array in Fortran order is
/// read into memory.
llvm::Expected<StoredArray> openNpy(const ByteSource &file);

/// The type in which NumPy is given an array: it has no bfloat16.
constexpr HostType numpyType(HostType type) {
  return type == HostType::BFloat16 ? HostType::Float32 : type;
}

/// What comes before the elements in a file.
std::string npyHeader(HostType type, llvm::ArrayRef<int64_t> shape);

} // namespace npu
