// The `step` engine: each instruction as the manual words it, with no regard
// for speed.
#pragma once

#include "../Memories.h"

namespace npu::step {

void execute(const Device &device, const InstructionBody &body);
void run(const Device &device, const Matrix &matrix);

/// How a reduction's elements combine. `step` goes stage after stage, and
/// `fast` has a shorter way.
enum class Reduction : uint8_t { ByStage, BySegment };
void run(const Device &device, const Reduce &reduce,
         Reduction reduction = Reduction::ByStage);

/// The input that a tap of a position reads, unless that is padding.
inline std::optional<int64_t> inputOf(const WindowAxis &axis, int64_t position,
                                      int64_t tap) {
  int64_t input = position * axis.stride + tap * axis.dilation - axis.pad;
  return input >= 0 && input < axis.input ? std::optional(input) : std::nullopt;
}

/// The inputs that a position's taps read, padding left out.
inline llvm::SmallVector<int64_t> inputsOf(const WindowAxis &axis,
                                           int64_t position) {
  llvm::SmallVector<int64_t> inputs;
  for (int64_t tap = 0; tap < axis.kernel; ++tap)
    if (std::optional<int64_t> input = inputOf(axis, position, tap))
      inputs.push_back(*input);
  return inputs;
}

/// The vector operation that a transfer amounts to, unless it copies bits (I4).
inline std::optional<Vector> conversionOf(const Transfer &transfer) {
  if (transfer.source.format == transfer.result.format &&
      transfer.source.memory != Memory::Immediate)
    return std::nullopt;
  Vector copy;
  copy.extents = transfer.extents;
  copy.a = transfer.source;
  copy.result = transfer.result;
  return copy;
}

/// Whether a matrix instruction masks out a term of a weight block (I2).
inline bool isSkipped(const Matrix &matrix, int64_t block, int64_t term) {
  int64_t bit = block * matrix.weights.format.terms + term;
  return bit < 64 && (matrix.skip >> bit & 1) != 0;
}

} // namespace npu::step
