// Arrays as the host holds them: in the model's own types and layout.
#pragma once

#include "npu/Support/EnumNames.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <vector>

namespace npu {

using Shape = llvm::SmallVector<int64_t, 4>;

inline int64_t elementCount(llvm::ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  return count;
}

enum class HostType : uint8_t {
  Float32,
  Float16,
  Float64,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Bool,
  BFloat16
};
constexpr auto enumNames(HostType) {
  return std::array{"float32", "float16", "float64", "int8",   "int16",
                    "int32",   "int64",   "uint8",   "uint16", "uint32",
                    "uint64",  "bool",    "bfloat16"};
}

constexpr bool isFloat(HostType type) {
  return type <= HostType::Float64 || type == HostType::BFloat16;
}
unsigned byteWidth(HostType type);

/// Dense, row-major and little-endian.
struct HostArray {
  HostType type = HostType::Float32;
  Shape shape;
  std::vector<uint8_t> bytes;

  /// Every element, converted. T is float, double or int64_t.
  template <typename T>
  std::vector<T> values() const;
  /// Converts from T, which is float, double or int64_t. Integers saturate.
  template <typename T>
  static HostArray from(HostType type, Shape shape, llvm::ArrayRef<T> values);

  static HostArray zeros(HostType type, Shape shape);
  /// End to end along an axis. They are alike in all else.
  static HostArray join(llvm::ArrayRef<HostArray> arrays, size_t axis);
  HostArray slice(size_t axis, int64_t first, int64_t count) const;

  bool operator==(const HostArray &) const = default;
};

/// Refuses a value that an integer type cannot hold exactly.
llvm::Expected<HostArray> convert(HostArray array, HostType type);

} // namespace npu
