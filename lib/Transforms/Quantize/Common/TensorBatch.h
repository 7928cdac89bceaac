// Runs a model on many samples at once, operator by operator.
#pragma once

#include "Common/Context.h"

#include "llvm/ADT/SetVector.h"

namespace npu::quantizer {

/// Elementwise operators that together are a function of one tensor. Only the
/// last one's result is read by others.
struct Activation {
  mlir::Value input;
  llvm::SmallVector<mlir::Operation *, 4> ops;

  mlir::Value result() const { return ops.back()->getResult(0); }
};

/// An activation, and the function that replaces it (U9).
struct Tabulated {
  Activation activation;
  PiecewiseLinear function;
};

/// Holds the live tensors of each sample, so that a layer can be fitted to all
/// of its inputs before any sample passes through it.
class TensorBatch {
public:
  /// The format of each tensor that does not keep the one of its type.
  using Formats = llvm::DenseMap<mlir::Value, Format>;
  /// By the first operator of each.
  using Tables = llvm::DenseMap<mlir::Operation *, Tabulated>;

  TensorBatch(const QuantizeContext &context, const Interpreter &interpreter,
              llvm::ArrayRef<Inputs> inputs, Formats formats = Formats(),
              Tables tables = Tables());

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
  Format format(mlir::Value value) const;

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
  Formats formats;
  Tables tables;
  llvm::DenseSet<mlir::Operation *> tabulated;
  /// A constant in a new format has one tensor for all samples.
  llvm::DenseMap<mlir::Value, std::vector<Tensor>> live;
};

} // namespace npu::quantizer
