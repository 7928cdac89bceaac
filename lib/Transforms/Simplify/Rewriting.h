// What the simplifying passes share: constants, and `x * scale + offset`.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu::simplify {

/// Runs `rewrite` on the model, then folds data movement and erases dead code.
mlir::LogicalResult
rewriteModel(mlir::ModuleOp module,
             llvm::function_ref<void(mlir::func::FuncOp)> rewrite);

/// Erases an unused value's operator, and those that only it used.
void eraseIfDead(mlir::Value value);
/// Replaces an operator's operands, and erases what that leaves unused.
void setOperands(mlir::Operation *op, llvm::ArrayRef<mlir::Value> operands);
/// Changes an operator in place. It gives true, for a rule to return.
bool become(ElementwiseOp op, VectorOp kind,
            llvm::ArrayRef<mlir::Value> operands);
/// The operator of this kind that defines a value, if it has no clamp.
ElementwiseOp unclamped(mlir::Value value, VectorOp kind);

bool isFloat(mlir::Value value);
bool isConstant(mlir::Value value);

std::vector<float> floatsOf(mlir::Value constant);
/// The value of a constant whose elements are all equal.
std::optional<float> splatOf(mlir::Value value);

/// A rule makes no larger constant, since the context keeps every one for good.
inline constexpr int64_t mostNewElements = 16384;

/// Makes constants just before an operator, with its location.
class Constants {
public:
  explicit Constants(mlir::Operation *user) : user(user) {}

  mlir::Value of(const Tensor &tensor) const;
  /// One float, with the rank of the operator's result.
  mlir::Value scalar(float value) const;
  /// Evaluates an operation on constants, broadcast to at least `shape`.
  mlir::Value fold(VectorOp op, llvm::ArrayRef<mlir::Value> operands,
                   llvm::ArrayRef<int64_t> shape = {}) const;
  /// Evaluates a new operator on constants, and erases it.
  mlir::Value evaluated(mlir::Operation *op) const;

private:
  mlir::Operation *user;
};

/// An operator on floats that neither broadcasts its input nor converts it. The
/// scale and offset are constants, or null. Its clamp is no part of this.
struct Affine {
  ElementwiseOp op;
  mlir::Value input, scale, offset;

  static std::optional<Affine> match(mlir::Value value);
  /// Also requires that it has no clamp and just one use.
  static std::optional<Affine> matchInner(mlir::Value value);
  /// The factor, if all that it does is multiply every element by it.
  std::optional<float> factor() const;
};

} // namespace npu::simplify
