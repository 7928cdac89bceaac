// The blocks in which the matrix unit takes a layer's weights.
#pragma once

#include "npu/Interpreter/Windows.h"

namespace npu {

/// How filters are cut into blocks, each with its own number of terms.
struct BlockGrid {
  /// The target's weight blocks (U2, U4), whose zero terms the tiler skips.
  /// Those of `sharers` neighbouring channel groups may count as one.
  BlockGrid(const ProductShape &shape, const Target &target,
            int64_t sharers = 1);
  /// One block of everything.
  explicit BlockGrid(const ProductShape &shape);

  int64_t channels, depth;
  /// No block has channels of two such runs.
  int64_t run;
  int64_t lanes, units;

  int64_t columns() const { return llvm::divideCeilSigned(depth, units); }
  int64_t size() const { return of(channels - 1, depth - 1) + 1; }
  int64_t of(int64_t channel, int64_t k) const {
    int64_t row = channel / run * llvm::divideCeilSigned(run, lanes) +
                  channel % run / lanes;
    return row * columns() + k / units;
  }
  /// Each block's share of the weights.
  std::vector<double> shares() const;
};

/// The terms that the tiler cannot skip in each block: a bit for each.
std::vector<uint8_t> liveTerms(const Tensor &weights, const BlockGrid &grid);

} // namespace npu
