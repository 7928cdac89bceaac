// Which instructions of an isa.program wait for which (I3).
#pragma once

#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Dependencies.h"

namespace npu {

/// An analysis of a program whose module has a valid target.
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
