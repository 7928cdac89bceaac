// Imports a model at each of its sizes, into one module.
#pragma once

#include "SizePlan.h"

namespace npu {

/// Gives null after a diagnostic.
using ImportAtSizes = llvm::function_ref<mlir::OwningOpRef<mlir::ModuleOp>(
    llvm::ArrayRef<int64_t>)>;

/// The simplified model at the sizes of calibration, with a variant for each
/// entry point; or null, after a diagnostic.
mlir::OwningOpRef<mlir::ModuleOp> importSized(mlir::MLIRContext *context,
                                              const SizePlan &plan,
                                              ImportAtSizes importAt);

/// Fails unless each entry point of such a module, given part of a sample's
/// tokens in a padded cache, computes what the whole sequence gives.
mlir::LogicalResult checkCache(mlir::ModuleOp module, const Dataset &data);

} // namespace npu
