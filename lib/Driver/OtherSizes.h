// Measures the entry points whose sizes the calibration data does not have.
#pragma once

#include "SizePlan.h"
#include "npu/Driver/Compiler.h"

namespace npu {

/// Runs each on calibration samples that are cut short or joined end to end,
/// and fails where that is far from the goal. `source` has the float entry
/// points.
llvm::Error checkOtherSizes(const SizePlan &plan, mlir::ModuleOp source,
                            const QuantizeOptions &options,
                            Compilation &compilation);

} // namespace npu
