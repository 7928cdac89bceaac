// TOSA's types and constants, and the tensors that its values were converted
// to.
#pragma once

#include "Builder/Builder.h"

namespace npu::frontend {

Scalar scalarOf(mlir::Type type);
inline Scalar scalarOf(mlir::Value value) { return scalarOf(value.getType()); }
Expr readConstant(GraphBuilder &graph, mlir::ElementsAttr value);

/// What each TOSA value has been converted to. This takes the place of a
/// pattern's adaptor, because an Expr need not be a value in the IR: it may be
/// a constant that is still being folded, or have a transpose pending.
///
/// A pattern may give an integer result as floats that round to it. A quantized
/// model then stays in floats from one product to the next, which lets the
/// quantizer follow it.
class TosaValues {
public:
  explicit TosaValues(GraphBuilder &graph) : graph(graph) {}

  void define(mlir::Value value, Expr tensor) {
    tensors[value] = std::move(tensor);
  }

  /// As its pattern gave it, so integers may be held as floats.
  const Expr &held(mlir::Value value) const { return tensors.at(value); }
  /// In the type that TOSA declares.
  Expr operator[](mlir::Value value) const;
  /// As floats.
  Expr real(mlir::Value value) const { return convert(held(value), float32); }
  /// As floats, less a zero point.
  Expr centred(mlir::Value value, mlir::Value zero) const {
    return real(value) - real(zero).reshape({});
  }
  /// The elements of a constant operand, such as a shape.
  Shape ints(mlir::OpOperand &operand, size_t count) const;

  GraphBuilder &graph;

private:
  llvm::DenseMap<mlir::Value, Expr> tensors;
};

/// Converts a tensor that may be held as floats to the type that it stands for.
Expr inType(const Expr &x, Scalar type);

/// Clamps to the range of an integer type.
inline Expr saturate(const Expr &x, Scalar type) {
  return type.isFloat() ? x : clamp(x, type.lowest(), type.highest());
}

} // namespace npu::frontend
