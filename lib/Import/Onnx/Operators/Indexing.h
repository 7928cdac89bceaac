// The positions that gathers read and scatters write.
#pragma once

#include "Onnx/Table.h"

namespace npu::frontend {

/// Indices from 0 on, where a negative one counted from the end.
Expr fromStart(const Expr &indices, int64_t size);

/// Refuses indices that GatherElements cannot apply to `x`.
void checkElementIndices(const Expr &x, int64_t axis, const Expr &indices);
/// The row-major positions in `x` that GatherElements reads.
Expr elementPositions(const Expr &x, int64_t axis, const Expr &indices);
Expr gatherElements(const Expr &x, int64_t axis, const Expr &indices);

/// What GatherND reads: rows of `x`, once its indexed axes are one.
struct GatheredRows {
  GatheredRows(const Expr &x, const Expr &indices, int64_t batchAxes);
  Expr table, index;
};

} // namespace npu::frontend
