// The form of the npu dialect that the tiler takes.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu {

/// Adds the copies without which some tensor would have no layout that suits
/// all its users, and expands pads and requirements.
void legalize(mlir::func::FuncOp model, const Target &target);

/// An operator that legalize() would rewrite, or null. It changes no IR.
mlir::Operation *findIllegal(mlir::func::FuncOp model, const Target &target);

} // namespace npu
