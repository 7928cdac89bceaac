// Backpropagation through the npu dialect, to learn where noise matters.
#pragma once

#include "Calibrate/Postprocessing.h"

#include "npu/Accuracy/Parts.h"

namespace npu::quantizer {

/// The gradients of one sample. Rounding and integers pass them straight
/// through, and comparisons stop them.
class Gradients {
public:
  /// For each channel, the sum of the squares of all gradients so far: those of
  /// a tensor, of a product's sums, and of their total over its positions.
  struct Squares {
    llvm::DenseMap<mlir::Value, std::vector<double>> tensors, sums, totals;
    /// Those of a tensor again, each times its element's square; and the sums
    /// of those squares themselves.
    llvm::DenseMap<mlir::Value, std::vector<double>> weighted, weights;
    /// For the inputs of matrix products, those of the gradients times the
    /// errors that 8 bits with a scale for each row would have.
    llvm::DenseMap<mlir::Value, std::vector<double>> rows;
  };

  /// Runs the sample forward.
  Gradients(const Interpreter &interpreter, Inputs inputs);

  /// Scales the postprocessing's logits, and runs the postprocessing again.
  void makeUnsure(const Postprocessing &postprocessing, float logitScale,
                  ReducerShape reducer);

  Floats valuesOf(mlir::Value value) const;
  /// Zeros until something is added.
  llvm::MutableArrayRef<float> of(mlir::Value value);
  /// Takes the gradients back through `ops`, last first, and clears them.
  void propagate(llvm::ArrayRef<mlir::Operation *> ops);
  Squares takeSquares() { return std::move(squares); }

private:
  const Tensor *tensorAt(mlir::Value value) const;
  /// Records a finished gradient and gives it up; empty if there is none.
  Floats finish(mlir::Value value);
  void through(mlir::Operation *op, Floats gradient);
  void throughProduct(ProductOpInterface op, Floats gradient);
  void throughPool(PoolOp op, const Floats &gradient);
  void throughElementwise(ElementwiseOp op, const Floats &gradient);
  void throughReduction(mlir::Operation *op, ReduceKind kind,
                        llvm::ArrayRef<int64_t> lengths,
                        const Floats &gradient);
  void throughSlice(SliceOp op, const Floats &gradient);
  void throughMovement(mlir::Operation *op, const Floats &gradient);

  const Interpreter &interpreter;
  llvm::DenseMap<mlir::Value, Tensor> tensors;
  llvm::DenseMap<mlir::Value, Floats> gradients;
  Squares squares;
};

} // namespace npu::quantizer
