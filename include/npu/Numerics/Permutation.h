// Orders of axes: axis `n` of a transposed tensor is its axis `order[n]`.
#pragma once

#include "npu/Numerics/HostArray.h"

#include "llvm/ADT/Sequence.h"

namespace npu {

inline Shape identityOrder(size_t rank) {
  return llvm::to_vector<4>(llvm::seq(static_cast<int64_t>(rank)));
}

inline Shape permuted(llvm::ArrayRef<int64_t> values,
                      llvm::ArrayRef<int64_t> order) {
  Shape result;
  for (int64_t axis : order)
    result.push_back(values[axis]);
  return result;
}

inline Shape inverted(llvm::ArrayRef<int64_t> order) {
  Shape result(order.size());
  for (auto [position, axis] : llvm::enumerate(order))
    result[axis] = position;
  return result;
}

} // namespace npu
