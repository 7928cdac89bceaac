// Cuts a formula of many steps into pieces whose tensors can stay on chip.
#pragma once

#include "Builder/Builder.h"

namespace npu::frontend {

/// Joins the boxes that `compute` gives into a tensor of `shape`, stored in
/// row-major order. `largest` is the shape of the largest tensor that the
/// formula would touch if it were not cut, and `steps` about the number of its
/// operators.
Expr inPieces(GraphBuilder &graph, ArrayRef<int64_t> shape,
              ArrayRef<int64_t> largest, int64_t steps,
              llvm::function_ref<Expr(ArrayRef<Span> box)> compute);

} // namespace npu::frontend
