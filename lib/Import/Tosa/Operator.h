// A TOSA operator as its handler sees it, and the table of handlers.
#pragma once

#include "Builder/Builder.h"

namespace npu::frontend {

Scalar scalarOf(mlir::Type type);
Expr readConstant(Graph &graph, mlir::ElementsAttr value);

/// A handler may give an integer result as floats that are close to it. So a
/// quantized model's sums reach the next rescale with no conversion between.
struct TosaOperator {
  mlir::Operation *op;
  Graph &graph;
  SmallVector<Expr> operands;

  /// An operand in its own type, or as floats.
  Expr operator[](size_t operand) const;
  Expr real(size_t operand) const {
    return convert(operands[operand], float32);
  }
  /// The values of a constant operand, such as a shape.
  Shape ints(size_t operand, size_t count) const;
  Scalar resultType() const { return scalarOf(op->getResult(0).getType()); }

  template <typename T>
  T get(StringRef name) const {
    return mlir::cast<T>(*op->getInherentAttr(name));
  }
  int64_t getInt(StringRef name) const {
    return get<mlir::IntegerAttr>(name).getValue().getSExtValue();
  }
  bool getFlag(StringRef name) const { return getInt(name) != 0; }
  Shape getInts(StringRef name) const;
};

/// A tensor that a handler gave, in the type that it stands for.
Expr inType(const Expr &x, Scalar type);

using TosaHandler = Expr (*)(const TosaOperator &);
/// Null for an operator that is not supported.
TosaHandler findTosaHandler(mlir::Operation *op);

} // namespace npu::frontend
