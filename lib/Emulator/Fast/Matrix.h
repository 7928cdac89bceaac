// Matrix instructions as passes of the kernel: each plane of their neurons by
// each limb of their weights.
#pragma once

#include "DataBlock.h"
#include "Kernel.h"

namespace npu::fast {

/// A matrix instruction with its weights decoded.
struct DecodedMatrix {
  /// Nothing for one that is left to `step`.
  static std::optional<DecodedMatrix> of(const Site &site,
                                         const Matrix &matrix);

  const Matrix *matrix;
  std::shared_ptr<const Weights> weights;
  Place input, accumulators;
  const SumBlock *block;
  /// Which of an output's sets of sums it adds to.
  int64_t set = 0;
};

/// The passes of some instructions that have the same positions and lanes.
/// Those that read the same input share one data block.
class Passes {
public:
  Passes(const MemoryMap &map, llvm::ArrayRef<DecodedMatrix> matrices,
         Scratch &scratch);

  /// From one position's sums to the next one's.
  int64_t rowBytes() const {
    return common.rowPitch * sumBytes(common.isNarrow);
  }
  /// The dot products of vectors for each position.
  int64_t work() const {
    return std::ssize(groups) * common.lanes / vectorSize;
  }

  /// The first plane of each data block.
  using Neurons = llvm::SmallVector<const uint8_t *, 4>;
  Neurons gather(const Device &device, Scratch &scratch) const;
  /// For `count` positions from `first` on, whose sums start at `sums`.
  void run(Simd simd, const Neurons &neurons, int64_t first, int64_t count,
           uint8_t *sums, int64_t setBytes) const;

private:
  /// What differs from pass to pass.
  struct Entry {
    const int32_t *weights;
    int32_t block, planeOffset, firstGroup, groups;
    uint8_t set, shift, bias;
    bool hasWords, depthwise, accumulate;
  };

  void add(const DecodedMatrix &decoded, size_t block,
           llvm::MutableArrayRef<bool> isStarted);
  void joinShortPasses(Scratch &scratch);
  std::shared_ptr<const Buffer<int32_t>>
  joinWeights(llvm::ArrayRef<Entry> parts, int64_t count) const;

  Pass common = {};
  llvm::SmallVector<Entry, 3> entries;
  /// Where the neurons of each group lie, pass after pass.
  std::vector<int32_t> groups;
  /// The sets that are cleared first, since no pass overwrites all their lanes.
  llvm::SmallVector<uint8_t, maxTerms> cleared;
  int64_t copyBytes = 0;
  llvm::SmallVector<DataBlock, 1> blocks;
  /// What the entries point into.
  llvm::SmallVector<std::shared_ptr<const void>, 1> kept;
};

} // namespace npu::fast
