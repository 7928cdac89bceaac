// How `map` and `reduce` keep integers right on a device that has only i32.
// Each tracks the range of its result, and checks only what that leaves open.
#pragma once

#include "Builder/GraphBuilder.h"

namespace npu::frontend {

inline bool isComparison(VectorOp op) {
  return op >= VectorOp::Equal && op <= VectorOp::LessEqual;
}

/// Refuses a constant that did not fit i32, if its exact value matters, and
/// adds a check for a divisor of zero.
void checkOperands(VectorOp op, llvm::MutableArrayRef<Expr> operands,
                   Scalar type);

/// The result with its range, and a check for overflow if its type is wider
/// than i32.
Expr checkedResult(VectorOp op, ArrayRef<Expr> operands, const Expr &result);
Expr checkedSum(const Expr &x, ArrayRef<int64_t> axes, const Expr &result);

/// An integer of a type wider than i32, with a check that it fits.
Expr requireFit(const Expr &x, const Expr &fits);

} // namespace npu::frontend
