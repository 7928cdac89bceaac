// How tensors lie in memory: each run along the last axis starts on a byte.
#pragma once

#include "npu/Numerics/Format.h"
#include "npu/Numerics/HostArray.h"

#include <numeric>

namespace npu {

/// A packed run starts on a byte (N1), so only at a multiple of this.
inline int64_t alignmentOf(const Format &format) {
  return 8 / std::gcd(8U, format.elementBits());
}

/// The bytes of a dense tensor.
inline int64_t bytesOf(llvm::ArrayRef<int64_t> shape, const Format &format) {
  if (shape.empty())
    return static_cast<int64_t>(format.bytesFor(1));
  return elementCount(shape.drop_back()) *
         static_cast<int64_t>(format.bytesFor(shape.back()));
}

} // namespace npu
