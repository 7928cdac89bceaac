// The inner loops of the matrix unit: unsigned bytes by signed bytes.
#pragma once

#include "../Memories.h"

namespace npu::fast {

/// Weights are taken in groups of four, as the processor's dot products are.
inline constexpr int64_t groupSize = 4;
/// Slaves are padded with zero weights to a multiple of this.
inline constexpr int64_t panelLanes = 16;
/// Longer sums could leave 32 bits.
inline constexpr int64_t maxDepth = INT32_MAX / (255 * 64);

/// One digit of the neurons by one digit of the weights.
struct Pass {
  /// Group g of position p meets the bytes at `positions[p] + groups[g]`.
  const uint8_t *neurons;
  llvm::ArrayRef<int64_t> positions, groups;
  uint8_t bias;
  /// A slave takes byte `slave` of those, for its group's first weight.
  bool depthwise;
  /// By group, slave, and place in the group.
  const uint8_t *weights;
  int64_t lanes;

  int64_t *accumulators;
  int64_t rowPitch;
  unsigned shift, accumulatorBits;
  bool accumulate;
};

void runPass(Simd simd, const Pass &pass);

/// Lays out one panel of slaves, whose rows of weights are `pitch` apart, as
/// Pass::weights has them. It moves whole multiples of `panelLanes` groups.
void interleavePanel(Simd simd, const uint8_t *rows, int64_t pitch,
                     int64_t groups, uint8_t *weights, int64_t lanes);

} // namespace npu::fast
