// The inner loops of the matrix unit: the processor's dot products of four
// bytes, or of two 16-bit words.
#pragma once

#include "Digits.h"

namespace npu::fast {

/// Longer sums of products of bytes could leave 32 bits.
inline constexpr int64_t maxDepth = INT16_MAX;

/// The weights that a dot product of bytes takes. Without VNNI, two products
/// must fit in 16 bits.
inline Range byteRange(Simd simd) {
  return simd == Simd::Avx512 ? Range{INT8_MIN, INT8_MAX} : Range{-64, 64};
}

/// One plane of the neurons by one limb of the weights.
struct Pass {
  /// Group g of position p meets the bytes at `positions[p] + groups[g]`.
  const uint8_t *neurons;
  llvm::ArrayRef<int32_t> positions, groups;
  /// Signed words, or else unsigned bytes that are `bias` too large.
  bool hasWords;
  uint8_t bias;
  /// A lane takes neuron `lane` of those, and a group is one 16-bit weight.
  bool depthwise;
  /// As Weights::Layout has them, for a multiple of `vectorSize` lanes.
  const int32_t *weights;
  int64_t lanes;

  /// Rows of int32 if they are narrow, and else of int64.
  void *sums;
  bool isNarrow;
  int64_t rowPitch;
  unsigned shift, accumulatorBits;
  bool accumulate;
};

void runPass(Simd simd, const Pass &pass);

} // namespace npu::fast
