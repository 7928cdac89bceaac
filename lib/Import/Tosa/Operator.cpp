// TOSA's types, constants and operands, and the table of handlers.
#include "Tosa/Operator.h"

#include "Builder/Bytes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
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

Expr TosaOperator::operator[](size_t operand) const {
  return inType(operands[operand], scalarOf(op->getOperand(operand).getType()));
}

Shape TosaOperator::ints(size_t operand, size_t count) const {
  const Expr &x = operands[operand];
  if (!x.isConstant() || x.count() != static_cast<int64_t>(count))
    refuse("expected a constant of {0} values as operand {1}", count, operand);
  return llvm::to_vector_of<int64_t, 4>(convert(x, int64).values());
}

Shape TosaOperator::getInts(StringRef name) const {
  Shape values(get<DenseI64ArrayAttr>(name).asArrayRef());
  for (int64_t &value : values)
    value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  return values;
}

TosaHandler findTosaHandler(Operation *op) {
  static const llvm::StringMap<TosaHandler> handlers = [] {
    llvm::StringMap<TosaHandler> all;
    for (const TosaFamily &family :
         {tosaArithmetic(), tosaMovement(), tosaWindows()})
      all.insert(family.begin(), family.end());
    return all;
  }();
  if (!isa_and_present<tosa::TosaDialect>(op->getDialect()))
    return nullptr;
  auto nanMode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  if (nanMode && nanMode.getValue() == tosa::NanPropagationMode::IGNORE)
    return nullptr;
  return handlers.lookup(op->getName().stripDialect());
}

} // namespace npu::frontend
