// Cuts filters into blocks, and finds those that are zero.
#include "npu/Interpreter/Blocks.h"

using namespace mlir;
using namespace npu;

BlockGrid::BlockGrid(const ProductShape &shape)
    : channels(shape.channels), depth(shape.depth), run(channels),
      lanes(channels), units(depth) {}

BlockGrid::BlockGrid(const ProductShape &shape, const Target &target,
                     int64_t sharers)
    : channels(shape.channels), depth(shape.depth),
      run(shape.isDepthwise() ? channels : shape.filters()),
      lanes(sharers * target.lanes), units(target.units) {}

std::vector<double> BlockGrid::shares() const {
  std::vector<double> all(size());
  for (int64_t channel = 0; channel < channels; ++channel)
    for (int64_t k = 0; k < depth; k += units)
      all[of(channel, k)] += static_cast<double>(std::min(units, depth - k)) /
                             static_cast<double>(channels * depth);
  return all;
}

std::vector<uint8_t> npu::liveTerms(const Tensor &weights,
                                    const BlockGrid &grid) {
  const Format &format = weights.format;
  Codec codec(format);
  std::vector<uint8_t> masks(grid.size());
  for (int64_t channel = 0; channel < grid.channels; ++channel)
    for (int64_t k = 0; k < grid.depth; k += grid.units) {
      ArrayRef<Word> words(&weights.words[channel * grid.depth + k],
                           std::min(grid.units, grid.depth - k));
      uint8_t &mask = masks[grid.of(channel, k)];
      for (unsigned term = 0; term < format.terms(); ++term)
        if ((mask >> term & 1) == 0 && !llvm::all_of(words, [&](Word word) {
              return format.isPacked() ? codec.isZeroTerm(word, term)
                                       : codec.decode(word) == 0;
            }))
          mask |= 1U << term;
    }
  return masks;
}
