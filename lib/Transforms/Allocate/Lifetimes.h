// When each buffer of an isa.program holds something that is still needed.
#pragma once

#include "npu/Dialect/Isa/Isa.h"

namespace npu {

/// From the first instruction that uses a buffer to the last, by their numbers.
struct Lifetime {
  static constexpr int64_t never = -2, beforeStart = -1, forever = INT64_MAX;

  Isa::BufferOp buffer;
  int64_t first = forever;
  int64_t last = never;
};

/// An analysis of a program whose module has a valid target.
struct LifetimeAnalysis {
  explicit LifetimeAnalysis(mlir::Operation *program);

  /// In the order in which the buffers are declared.
  std::vector<Lifetime> lifetimes;
};

} // namespace npu
