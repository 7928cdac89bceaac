// Reads TOSA's types, constants and operands.
#include "Tosa/Values.h"

#include "Builder/Bytes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace npu::frontend {

Scalar scalarOf(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    return {quantized.isSigned() ? Scalar::Signed : Scalar::Unsigned,
            quantized.getStorageTypeIntegralWidth()};
  if (type.isBF16())
    return bfloat16;
  if (type.isF16() || type.isF32() || type.isF64())
    return {Scalar::Float, type.getIntOrFloatBitWidth()};
  if (type.isInteger(1))
    return boolean;
  if (type.isInteger() &&
      llvm::is_contained({4U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()))
    return {type.isUnsignedInteger() ? Scalar::Unsigned : Scalar::Signed,
            type.getIntOrFloatBitWidth()};
  if (type.isIndex())
    return int64;
  refuse("the element type {0} is not supported", type);
}

Expr readConstant(GraphBuilder &graph, ElementsAttr value) {
  Scalar type = scalarOf(value.getElementType());
  ArrayRef<int64_t> shape = value.getShapedType().getShape();
  int64_t count = checkedCount(shape);
  auto dense = dyn_cast<DenseElementsAttr>(value);
  if (dense && type.bits < 8)
    return graph.tabulate(shape, type, [&](int64_t index) {
      APInt element = dense.getValues<APInt>()[index];
      return element.roundToDouble(type.kind == Scalar::Signed);
    });
  ArrayRef<char> data;
  if (dense)
    data = dense.getRawData();
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    data = resource.getData();
  StringRef bytes(data.data(), data.size());
  if (dense && dense.isSplat())
    return graph.full(shape, decode(graph, {}, type, bytes).values()[0], type);
  if (bytes.size() != bytesFor(count, type))
    refuse("expected {0} bytes of data, got {1}; were the weights elided?",
           bytesFor(count, type), bytes.size());
  return decode(graph, shape, type, bytes);
}

Expr inType(const Expr &x, Scalar type) {
  if (x.type().isFloat() && !type.isFloat())
    return convert(round(x), int32).retyped(type);
  return x.type().isFloat() == type.isFloat() ? x.retyped(type)
                                              : convert(x, type);
}

Expr TosaValues::operator[](Value value) const {
  return inType(held(value), scalarOf(value));
}

Shape TosaValues::ints(OpOperand &operand, size_t count) const {
  const Expr &x = held(operand.get());
  if (!x.isConstant() || x.count() != static_cast<int64_t>(count))
    refuse("expected a constant of {0} values as operand {1}", count,
           operand.getOperandNumber());
  return llvm::to_vector_of<int64_t, 4>(convert(x, int64).values());
}

} // namespace npu::frontend
