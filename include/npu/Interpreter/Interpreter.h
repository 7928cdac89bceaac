// Runs the npu dialect, for constant folding, calibration and as an oracle.
#pragma once

#include "npu/Dialect/Npu/Model.h"

namespace npu {

/// The result of a verified operator of the npu dialect. It has the emulator's
/// bits, except for a product of floats, which the machine does not have.
Tensor evaluate(mlir::Operation *op, llvm::ArrayRef<const Tensor *> operands,
                ReducerShape reducer);

/// The same with a result in `format`, to try formats without changing the IR.
/// The operands' formats are always their own. Data movement keeps its input's.
Tensor evaluate(mlir::Operation *op, llvm::ArrayRef<const Tensor *> operands,
                ReducerShape reducer, const Format &format);

/// Fails if `value` is the condition of an npu.require, and does not hold.
/// evaluate() looks at no conditions, so this is for an observer to call.
llvm::Error checkRequirements(mlir::Value value, const Tensor &tensor);

/// Runs a whole model, which must not change meanwhile. Several threads may
/// share one.
class Interpreter {
public:
  /// Sees each argument and each result but those of constants, in order.
  using Observer = llvm::function_ref<void(mlir::Value, const Tensor &)>;

  /// `model` is what getModel() gives.
  Interpreter(mlir::func::FuncOp model, ReducerShape reducer);

  /// The inputs have the types of the function's arguments.
  std::vector<Tensor> run(std::vector<Tensor> inputs,
                          Observer observer = {}) const;
  /// Takes and gives an array for each port, as the host does (I6), and
  /// checks requirements.
  llvm::Expected<std::vector<HostArray>> run(llvm::ArrayRef<HostArray> inputs,
                                             Observer observer = {}) const;

  /// The function's arguments for an array of each port.
  llvm::Expected<std::vector<Tensor>>
  toArguments(llvm::ArrayRef<HostArray> inputs) const;

  /// The tensor of an npu.constant's result; for other values, null.
  const Tensor *constant(mlir::Value value) const;
  /// The operands that no later operator reads.
  llvm::ArrayRef<mlir::Value> lastUses(mlir::Operation *op) const;

private:
  mlir::func::FuncOp model;
  ReducerShape reducer;
  llvm::DenseMap<mlir::Value, Tensor> constants;
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Value, 2>> dying;
};

} // namespace npu
