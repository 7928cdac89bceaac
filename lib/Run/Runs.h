// The bytes that an operand really covers, which its interval only bounds.
#pragma once

#include "npu/Machine/Box.h"

namespace npu {

/// Calls `visit(begin, end)` for each contiguous run, in the box's order.
inline void forEachRun(const Box &box,
                       llvm::function_ref<void(int64_t, int64_t)> visit) {
  auto [extents, steps] = std::pair(box.extents, box.steps);
  if (box.elements() == 0)
    return;
  int64_t length = 1;
  if (steps[3] == box.elementBits())
    std::swap(length, extents[3]);
  int64_t bytes = box.format.bytesFor(length);
  int64_t begin = box.address, end = begin;
  for (int64_t run = 0; run < box.elements() / length; ++run) {
    int64_t address = box.address, rest = run;
    for (size_t axis = 4; axis-- > 0; rest /= extents[axis])
      address += rest % extents[axis] * steps[axis] / 8;
    if (address != end)
      visit(std::exchange(begin, address), end);
    end = address + bytes;
  }
  visit(begin, end);
}

} // namespace npu
