// How `map` and `reduce` keep integers right on a device that has only i32.
// Each tracks the range of its result, and checks only what that leaves open.
#pragma once

#include "Builder/GraphBuilder.h"

namespace npu::frontend {

inline bool isComparison(VectorOp op) {
  return op >= VectorOp::Equal && op <= VectorOp::LessEqual;
}

/// Refuses a constant that was too large to hold, where its value matters, and
/// makes a divisor of zero an error.
void checkOperands(VectorOp op, llvm::MutableArrayRef<Expr> operands,
                   Scalar type);

/// The result, with its range. It is an error for a wide one to have wrapped.
Expr checkedResult(VectorOp op, ArrayRef<Expr> operands, const Expr &result);
Expr checkedSum(const Expr &x, ArrayRef<int64_t> axes, const Expr &result);

/// A wide integer that is an error wherever it does not fit.
Expr requireFit(const Expr &x, const Expr &fits);

} // namespace npu::frontend
