// A TOSA operator as its handler sees it, and the table of handlers.
#pragma once

#include "Builder/Builder.h"

namespace npu::frontend {

Scalar scalarOf(mlir::Type type);
Expr readConstant(GraphBuilder &graph, mlir::ElementsAttr value);

/// A handler may give an integer result as floats that round to it. A quantized
/// model then stays in floats from one product to the next, which lets the
/// quantizer follow it.
struct TosaOperator {
  mlir::Operation *op;
  GraphBuilder &graph;
  SmallVector<Expr> operands;

  /// An operand in its own type, or as floats.
  Expr operator[](size_t operand) const;
  Expr real(size_t operand) const {
    return convert(operands[operand], float32);
  }
  /// As floats, less the zero point in another operand.
  Expr centred(size_t operand, size_t zero) const {
    return real(operand) - real(zero).reshape({});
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

/// Clamps to the range of an integer type.
inline Expr saturate(const Expr &x, Scalar type) {
  return type.isFloat() ? x : clamp(x, type.lowest(), type.highest());
}

using TosaHandler = Expr (*)(const TosaOperator &);
/// By the operator's name without its dialect. Each file has one family.
using TosaFamily = std::vector<std::pair<StringRef, TosaHandler>>;
TosaFamily tosaArithmetic();
TosaFamily tosaMovement();
TosaFamily tosaWindows();

/// Null for an operator that is not supported.
TosaHandler findTosaHandler(mlir::Operation *op);

} // namespace npu::frontend
