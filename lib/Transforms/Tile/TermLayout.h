// What a product's constant weights let the tiler leave out.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

namespace npu::tile {

/// For terms that have their own scales.
struct TermLayout {
  TermLayout(ProductOpInterface op, const Target &target);

  /// The most neighbouring channel groups that have one second term.
  int64_t sharers = 1;
  /// For each such set of channel groups, the weight blocks that it runs.
  std::vector<int64_t> blocks;
};

} // namespace npu::tile
