// A whole program, prepared once for all samples and threads.
#pragma once

#include "Fast.h"

#include <deque>

namespace npu::fast {

/// It gives the outputs and lasting bytes that `step` does. Between
/// instructions its memories differ: it leaves out loads of constants that only
/// prepared tasks read, keeps sums in 32 bits where they fit, and clears only
/// what a sample may read before writing it.
class Plan {
public:
  Plan(const Program &program, llvm::ArrayRef<uint32_t> order,
       const MemoryMap &map, Simd simd, WeightCache &cache);

  struct Step {
    std::unique_ptr<Task> task;
    int64_t device, layer;
  };
  std::vector<Step> steps;
  Clearing clearing;
  /// Of all matrix instructions.
  int64_t products = 0;

private:
  std::deque<SumBlock> sums;
};

} // namespace npu::fast
