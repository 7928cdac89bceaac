// Between the isa dialect and the program that a `.npu` file holds.
#pragma once

#include "npu/Machine/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace npu {

/// The verified program of a module whose buffers all have addresses; or a
/// diagnostic.
mlir::FailureOr<Program> exportProgram(mlir::ModuleOp module);

/// A module that exports to the same program. It has one buffer for each
/// memory.
mlir::OwningOpRef<mlir::ModuleOp> importProgram(const Program &program,
                                                mlir::MLIRContext *context);

void registerBinaryTranslations();

} // namespace npu
