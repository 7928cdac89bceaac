// Bulk data in attributes, for the constants of both dialects.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinOps.h"

namespace npu {

/// Small or uniform data is a dense attribute. The rest is a blob, since
/// attributes are copied and never freed. Equal data shares one.
mlir::ElementsAttr makeElements(mlir::RankedTensorType type,
                                llvm::ArrayRef<char> bytes);

/// Frees the blobs that none of these modules holds. They must be all that are
/// still in use in their context.
void releaseUnusedElements(llvm::ArrayRef<mlir::ModuleOp> live);

/// One element's bytes for a splat, and none for a missing blob.
llvm::ArrayRef<char> rawBytes(mlir::ElementsAttr value);

/// Checks that the data is all there.
mlir::LogicalResult verifyElements(mlir::Operation *op,
                                   mlir::ElementsAttr value);

} // namespace npu
