// Expands the plans of a model into an isa.program on virtual buffers.
#pragma once

#include "TilePlan.h"

namespace npu::tile {

/// Puts the program before the model; or gives a diagnostic.
mlir::LogicalResult expand(const GroupedModel &model,
                           llvm::ArrayRef<TilePlan> plans);

} // namespace npu::tile
