// Bulk data in attributes, for the constants of both dialects.
#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace npu {

/// Small or uniform data is a dense attribute. The rest is a blob, since
/// attributes are copied and never freed.
mlir::ElementsAttr makeElements(mlir::RankedTensorType type,
                                llvm::ArrayRef<char> bytes);

/// One element's bytes for a splat, and none for a missing blob.
llvm::ArrayRef<char> rawBytes(mlir::ElementsAttr value);

/// Checks that the data is all there.
mlir::LogicalResult verifyElements(mlir::Operation *op,
                                   mlir::ElementsAttr value);

} // namespace npu
