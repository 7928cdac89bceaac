// A model's operators, as graphs of different sizes are compared by them.
#pragma once

#include "npu/Transforms/Entries.h"

namespace npu::entries {

inline mlir::func::FuncOp functionOf(mlir::ModuleOp module) {
  return *module.getOps<mlir::func::FuncOp>().begin();
}

inline ConstantOp constantOf(mlir::Value value) {
  return value.getDefiningOp<ConstantOp>();
}

inline void setShape(mlir::Value value, llvm::ArrayRef<int64_t> shape) {
  value.setType(
      mlir::cast<mlir::RankedTensorType>(value.getType()).clone(shape));
}

/// Gives a function the types that its body has.
inline void updateType(mlir::func::FuncOp model) {
  model.setType(mlir::FunctionType::get(
      model.getContext(), model.front().getArgumentTypes(),
      model.front().getTerminator()->getOperandTypes()));
}

/// The word that all of a constant's elements have, if they do.
std::optional<Word> splatWordOf(mlir::Value value);
/// Gives one use a constant of its own.
void setConstant(mlir::OpOperand &use, const Tensor &tensor);
void eraseUnusedConstants(mlir::func::FuncOp model);

} // namespace npu::entries
