// The steps that all forms of attention share.
#pragma once

#include "Onnx/Table.h"

namespace npu::frontend {

/// `[batch, time, heads * width]` as `[batch, heads, time, width]`, and back.
Expr splitHeads(const Expr &x, int64_t heads);
Expr joinHeads(const Expr &x);

/// `contract`, where several heads of `a` share each head of `b`. They go
/// through as more rows, so that `b` is not repeated.
Expr contractGrouped(const Expr &a, const Expr &b);

/// Rotates the first `width` elements of each head, in pairs. The cosines and
/// sines are `[batch, time, pairs]`.
Expr rotate(const Expr &x, const Expr &cosines, const Expr &sines,
            int64_t width, bool interleaved);

} // namespace npu::frontend
