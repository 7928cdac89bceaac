// Constants from the little-endian bytes that models store.
#pragma once

#include "Builder/GraphBuilder.h"

namespace npu::frontend {

/// A boolean takes a byte, and other narrow types are packed, lowest bits
/// first.
inline uint64_t bytesFor(int64_t count, Scalar type) {
  return type == boolean ? count : llvm::divideCeil(count * type.bits, 8);
}

/// There are as many bytes as `bytesFor` says.
Expr decode(GraphBuilder &graph, ArrayRef<int64_t> shape, Scalar type,
            StringRef bytes);
/// The same for the host, where an integer of under 8 bits takes a byte.
HostArray toHostArray(const Shape &shape, Scalar type, StringRef bytes);

} // namespace npu::frontend
