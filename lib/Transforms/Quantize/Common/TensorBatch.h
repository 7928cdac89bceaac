// Runs a model on many samples at once, operator by operator.
#pragma once

#include "Common/Approximation.h"
#include "Common/Context.h"

#include "llvm/ADT/SetVector.h"

namespace npu::quantizer {

/// Holds the live tensors of each sample, so that a layer can be fitted to all
/// of its inputs before any sample passes through it.
class TensorBatch {
public:
  TensorBatch(const QuantizeContext &context, const Interpreter &interpreter,
              llvm::ArrayRef<Inputs> inputs, Approximation given = {});
  /// One for `count` samples that has no tensors until they are set.
  TensorBatch(const QuantizeContext &context, const Interpreter &interpreter,
              size_t count)
      : context(context), interpreter(interpreter), count(count) {}
  TensorBatch blank() const { return {context, interpreter, count}; }

  /// A live tensor of each sample.
  std::vector<const Tensor *> of(mlir::Value value) const;
  /// The same of the held-out samples, which follow the fitted ones.
  std::vector<const Tensor *> measured(mlir::Value value) const {
    return llvm::ArrayRef(of(value)).drop_front(context.fitted.size()).vec();
  }
  std::vector<Tensor> copyOf(mlir::Value value) const;
  Format format(mlir::Value value) const {
    return approximation.formatOf(value);
  }

  void set(mlir::Value value, std::vector<Tensor> tensors) {
    live[value] = std::move(tensors);
  }
  /// Gives the operator's result its tensors. `constants`, if any, stand for
  /// its operands after the first.
  void run(mlir::Operation *op, llvm::ArrayRef<Tensor> constants = {});
  /// Frees the operands that no later operator reads, unless they are `kept`.
  void release(mlir::Operation *op,
               const llvm::SetVector<mlir::Value> &kept = {});

private:
  void lookUp(const Tabulated &table);

  const QuantizeContext &context;
  const Interpreter &interpreter;
  size_t count;
  Approximation approximation;
  llvm::DenseSet<mlir::Operation *> tabulated;
  /// A constant in a new format has one tensor for all samples.
  llvm::DenseMap<mlir::Value, std::vector<Tensor>> live;
};

} // namespace npu::quantizer
