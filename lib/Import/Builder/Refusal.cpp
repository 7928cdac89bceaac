// Checks against the front ends' limits.
#include "Builder/Refusal.h"

namespace npu::frontend {

std::string str(llvm::ArrayRef<int64_t> shape) {
  llvm::ArrayRef<int64_t> shown = shape.take_front(limits::rank);
  return llvm::formatv("[{0}{1}]", llvm::iterator_range(shown),
                       shown.size() < shape.size() ? ", ..." : "");
}

void checkRank(int64_t rank) {
  if (rank > limits::rank)
    refuse("a tensor of {0} axes is past the limit of {1}", rank, limits::rank);
}

int64_t checkedCount(llvm::ArrayRef<int64_t> shape) {
  // Empty axes count as 1, so that no product of some of the sizes overflows.
  int64_t count = 1;
  for (int64_t size : shape) {
    if (size < 0)
      refuse("the shape {0} has a negative size", str(shape));
    if (size > limits::elements / count)
      refuse("a tensor of shape {0} is past the limit of {1} elements",
             str(shape), limits::elements);
    count *= std::max<int64_t>(size, 1);
  }
  return elementCount(shape);
}

void checkSteps(int64_t steps) {
  if (steps > limits::unrolledSteps)
    refuse("unrolling {0} steps is past the limit of {1}", steps,
           limits::unrolledSteps);
}

} // namespace npu::frontend
