// What the simplifying passes share: how patterns are applied, constants, and
// the matching of `x * scale + offset`.
#pragma once

#include "npu/Dialect/Npu/Model.h"

#include "mlir/IR/PatternMatch.h"

namespace npu::simplify {

/// Applies patterns and folders from the top of the model down, and erases dead
/// code as it goes. A rewritten operator is tried again before the next one, so
/// a pattern finds its producers simplified, and one sweep is enough.
void applyTopDown(mlir::func::FuncOp model, mlir::RewritePatternSet patterns,
                  mlir::RewriterBase::Listener *listener = nullptr);
/// Applies at most one pattern to each operator, in order, and then the
/// folders.
void applyOnceEach(mlir::func::FuncOp model, mlir::RewritePatternSet patterns);

/// Replaces an operator by one of another kind, on other operands, with the
/// same type and attributes. It always succeeds, so that a pattern can return
/// it.
mlir::LogicalResult replaceWith(mlir::PatternRewriter &rewriter,
                                ElementwiseOp op, VectorOp kind,
                                mlir::ValueRange operands,
                                std::optional<Clamp> newClamp = std::nullopt);
/// The operator of this kind that defines a value, if it has no clamp.
ElementwiseOp unclamped(mlir::Value value, VectorOp kind);

/// Whether a transpose moves only axes of size 1.
bool isReshape(llvm::ArrayRef<int64_t> input, llvm::ArrayRef<int64_t> order);
/// A pattern for such a transpose.
mlir::LogicalResult transposeToReshape(TransposeOp op,
                                       mlir::PatternRewriter &rewriter);

/// Whether the operator's model is to have several sizes. They must all come to
/// one graph, so no rewrite may then depend on which of two sizes is larger.
inline bool hasFreeSizes(mlir::Operation *op) {
  return op->getParentOfType<mlir::ModuleOp>()->hasAttr(entriesAttrName);
}

bool isFloat(mlir::Value value);
bool isConstant(mlir::Value value);

Tensor tensorOf(mlir::Value constant);
std::vector<float> floatsOf(mlir::Value constant);
/// The value of a constant whose elements are all equal.
std::optional<float> splatOf(mlir::Value value);

/// No pattern makes a larger constant than this, which is 64 KiB of floats. The
/// context never frees one, and a chain of operators makes one at each link.
inline constexpr int64_t mostNewElements = 16384;

/// A new constant in the layer of the operator that will read it.
mlir::Value makeConstant(mlir::OpBuilder &builder, Origin user,
                         const Tensor &tensor);
/// One float, with the rank of the operator's result.
Tensor scalarFor(ElementwiseOp op, float value);
/// An operation on two tensors of floats, which broadcast to each other.
Tensor calculate(VectorOp kind, const Tensor &a, const Tensor &b);

/// An operator that computes `input * scale + offset` in floats, and neither
/// broadcasts nor converts its input. The scale and offset are constants, or
/// null if it has none. It may also clamp.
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
