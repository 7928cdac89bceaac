// The form of the npu dialect that the tiler takes.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu::tile {

/// Adds the copies without which some tensor would have no layout that suits
/// all its users, and expands pads and requirements. Says whether it changed
/// anything.
bool legalize(mlir::func::FuncOp model, const Target &target);

} // namespace npu::tile
