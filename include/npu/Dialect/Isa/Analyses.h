// Analyses of an isa.program whose module has a valid target.
#pragma once

#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Dependencies.h"

namespace npu {

/// From the first instruction that uses a buffer to the last, by their numbers.
struct Lifetime {
  static constexpr int64_t never = -2, beforeStart = -1, forever = INT64_MAX;

  Isa::BufferOp buffer;
  int64_t first = forever;
  int64_t last = never;
};

/// When each buffer holds something that is still needed.
struct LifetimeAnalysis {
  explicit LifetimeAnalysis(mlir::Operation *program);

  /// In the order in which the buffers are declared.
  std::vector<Lifetime> lifetimes;
};

/// Which instructions wait for which (I3).
struct DependencyAnalysis {
  explicit DependencyAnalysis(mlir::Operation *program);

  /// False after a diagnostic: for a buffer with no address, an instruction
  /// that the target cannot run, or messages that do not match.
  bool isValid = false;
  Isa::Listing listing;
  /// For each instruction of the listing.
  Dependencies dependencies;
};

} // namespace npu
