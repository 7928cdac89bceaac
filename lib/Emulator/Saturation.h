// Counts the values that fixed-point and power formats cannot hold.
#pragma once

#include "Memories.h"

namespace npu {

/// Those that lie further out than rounding, or a format that clips a little by
/// choice, would explain.
int64_t countSaturated(const Codec &codec, llvm::ArrayRef<float> values);

using Execute = llvm::function_ref<void(const InstructionBody &)>;

/// What an instruction would saturate if it ran now. Memory stays as it is.
Saturation probeSaturation(const Device &device, const InstructionBody &body,
                           Execute execute);

} // namespace npu
