// The steps of a plan, from when their instructions are prepared until the
// whole program is known.
#pragma once

#include "Plan.h"
#include "Product.h"

namespace npu::fast {

using Sums = llvm::SmallVector<SumBlock *, maxTerms>;

struct PendingStep {
  const Instruction *instruction;
  Sums sums;
  /// Nothing, once a matrix instruction has gone to its output.
  std::variant<std::monostate, std::unique_ptr<Task>, DecodedMatrix,
               std::unique_ptr<OutputStage>>
      work = {};
  /// Of the neuron buffer: what a matrix instruction reads, or another writes.
  int64_t begin = 0, end = 0;
  /// Whether it loads constants that nothing has yet read.
  bool isUnread = false;
};

/// Drops unread loads, and fuses each output with the matrix instructions that
/// make its sums, where those can wait for it.
std::vector<Plan::Step> finishSteps(const MemoryMap &map,
                                    std::vector<PendingStep> pending,
                                    Scratch &scratch);

} // namespace npu::fast
