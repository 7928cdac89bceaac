// Patterns for a gate: a tensor that is multiplied by a function of itself, as
// in SiLU and GELU. Each is rooted at that multiplication.
#pragma once

#include "npu/Dialect/Npu/Npu.h"

#include "mlir/IR/PatternMatch.h"

namespace npu::simplify {

/// A sigmoid is `(tanh(x / 2) + 1) / 2`, with one slow operation in place of
/// two. Its error is then absolute, about 2^-25, so below -17 it gives 0.
mlir::LogicalResult gateByTanh(ElementwiseOp op,
                               mlir::PatternRewriter &rewriter);

/// `x * (f(u) + 1) * a` with `u = x * c` is `(u * f(u) + u) * (a / c)`. Both
/// factors then fold into the products around.
mlir::LogicalResult shortenGate(ElementwiseOp op,
                                mlir::PatternRewriter &rewriter);

} // namespace npu::simplify
