// Questions about a model's values, and changes to its constants.
#pragma once

#include "npu/Accuracy/Difference.h"
#include "npu/Interpreter/Interpreter.h"

namespace npu::quantizer {

inline bool holdsFloats(mlir::Value value) {
  return mlir::cast<mlir::ShapedType>(value.getType()).getElementType().isF32();
}
inline bool isConstant(mlir::Value value) {
  return value.getDefiningOp<ConstantOp>();
}
inline Tensor tensorOf(mlir::Value constant) {
  return constant.getDefiningOp<ConstantOp>().getTensor();
}
inline bool isMovement(mlir::Operation *op) {
  return mlir::isa_and_present<DataMovementOpInterface>(op);
}
inline mlir::OperandRange movedOperands(mlir::Operation *op) {
  return mlir::cast<DataMovementOpInterface>(op).getMovedOperands();
}
/// Whether the weights are constant filters, each with a scale of its own.
inline bool hasFilters(ProductOpInterface op) {
  return isConstant(op.getWeights()) &&
         (mlir::isa<ConvOp>(op) || shapeOf(op.getWeights())[0] == 1);
}
/// The operands that are converted as whole tensors: all but filters.
inline llvm::MutableArrayRef<mlir::OpOperand>
tensorOperands(ProductOpInterface op) {
  return op->getOpOperands().take_front(hasFilters(op) ? 1 : 2);
}
inline mlir::OpOperand &weightsUse(ProductOpInterface op) {
  return op->getOpOperand(1);
}
inline mlir::OpOperand &scaleUse(ProductOpInterface op) {
  return op->getOpOperand(2);
}
inline mlir::OpOperand &biasUse(ProductOpInterface op) {
  return op->getOpOperand(3);
}
/// Channels lie along the last axis.
inline int64_t channelsOf(mlir::Value value) {
  return shapeOf(value).empty() ? 1 : shapeOf(value).back();
}
inline int64_t sizeOf(mlir::Value value) {
  return elementCount(shapeOf(value));
}

/// The arguments and then the results, in order.
llvm::SmallVector<mlir::Value> valuesIn(mlir::Block &body);
/// The tensors that some product is computed from.
llvm::DenseSet<mlir::Value> feedingProducts(mlir::Block &body);

/// A new constant just before `user`.
mlir::Value makeConstant(mlir::Operation *user, const Tensor &tensor);
/// Gives `use` another value, and erases the constant it had if none needs
/// that.
void replaceConstant(mlir::OpOperand &use, mlir::Value value);
inline void replaceConstant(mlir::OpOperand &use, const Tensor &tensor) {
  replaceConstant(use, makeConstant(use.getOwner(), tensor));
}
/// Gives a use of a constant that has others a copy of its own.
void unshareConstant(mlir::OpOperand &use);

/// Tensors as evaluate() takes them.
inline llvm::SmallVector<const Tensor *>
pointersTo(llvm::ArrayRef<Tensor> tensors) {
  return llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(tensors));
}
inline Tensor convert(const Tensor &tensor, const Format &format) {
  return Tensor::fromFloats(tensor.shape, tensor.toFloats(), format);
}

Difference differenceOf(llvm::ArrayRef<const Tensor *> wanted,
                        llvm::ArrayRef<const Tensor *> got);

/// The largest magnitude. NaNs have none.
float peakOf(llvm::ArrayRef<float> values);
bool allFinite(llvm::ArrayRef<float> values);

} // namespace npu::quantizer
