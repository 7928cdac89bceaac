// Expands the plans of a model into an isa.program on virtual buffers.
#pragma once

#include "Plan.h"

namespace npu::tile {

/// Puts the program before the model; or gives a diagnostic.
mlir::LogicalResult expand(mlir::func::FuncOp model, const Graph &graph,
                           llvm::ArrayRef<Plan> plans);

} // namespace npu::tile
