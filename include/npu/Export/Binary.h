// Between the isa dialect and the programs that a `.npu` file holds.
#pragma once

#include "npu/Machine/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace npu {

/// The verified binary of a module whose buffers all have addresses; or a
/// diagnostic.
mlir::FailureOr<Binary> exportBinary(mlir::ModuleOp module);

/// A module that exports to the same binary. Each program has one buffer for
/// each memory.
mlir::OwningOpRef<mlir::ModuleOp> importBinary(llvm::ArrayRef<Program> binary,
                                               mlir::MLIRContext *context);

void registerBinaryTranslations();

} // namespace npu
