// The inner loops of the matrix unit: unsigned bytes by signed bytes.
#pragma once

#include "../Memories.h"

namespace npu::fast {

/// Weights are taken in groups of four, as the processor's dot products are.
inline constexpr int64_t groupSize = 4;
/// Slaves are padded with zero weights to a multiple of this.
inline constexpr int64_t panelLanes = 16;
/// Longer sums of one digit could leave 32 bits.
inline constexpr int64_t maxDepth = INT32_MAX / (255 * 64);

/// The groups of one digit of the weights end at `end`. The sums are then
/// shifted up by `rise`, into the unit of the next digit.
struct Stage {
  size_t end;
  unsigned rise = 0;
};

/// One digit of the neurons by some digits of the weights, highest first.
struct Pass {
  /// Group g of position p meets the bytes at `positions[p] + groups[g]`.
  const uint8_t *neurons;
  llvm::ArrayRef<int64_t> positions, groups;
  llvm::ArrayRef<Stage> stages;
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

/// How rows hold a digit of each weight: as it is, or as a 4-bit field to look
/// up, in a byte or alone.
enum class Packing : uint8_t { Digits, Bytes, Nibbles };

/// The weights of `panelLanes` slaves, a row for each.
struct Panel {
  const uint8_t *rows;
  int64_t pitch, groups;
  Packing packing = Packing::Digits;
  const uint8_t *table = nullptr;
  /// Of the field in its byte.
  unsigned shift = 0;
};

/// interleavePanel may write so many groups past the last.
inline constexpr int64_t spareGroups = 32;

/// Lays a panel out as Pass::weights has it, for a pass of so many lanes.
void interleavePanel(Simd simd, const Panel &panel, uint8_t *weights,
                     int64_t lanes);

} // namespace npu::fast
