// The tasks of matrix and output instructions, alone or fused.
#pragma once

#include "Matrix.h"
#include "Output.h"

namespace npu::fast {

/// Whether their sums are narrow must be settled by now.
std::unique_ptr<Task> makeTask(const MemoryMap &map,
                               const DecodedMatrix &matrix, Scratch &scratch);
std::unique_ptr<Task> makeTask(const MemoryMap &map, int64_t device,
                               const Output &output, OutputStage stage,
                               bool isNarrow);

/// All the instructions that make an output's narrow sums, and that output. The
/// sums pass through the first cache, a few rows at a time, and never reach the
/// accumulators.
std::unique_ptr<Task> makeTask(const MemoryMap &map,
                               llvm::ArrayRef<DecodedMatrix> matrices,
                               const Output &output, OutputStage stage,
                               Scratch &scratch);

} // namespace npu::fast
