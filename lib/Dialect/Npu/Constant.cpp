// How npu.constant stores a Tensor.
#include "npu/Dialect/Npu/Elements.h"
#include "npu/Dialect/Npu/Npu.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;

static unsigned storageBytes(const Format &format) {
  return format.isPacked() ? llvm::bit_ceil(format.terms()) : format.bits / 8;
}

static RankedTensorType storageType(RankedTensorType type) {
  if (type.getElementType().isF32())
    return type;
  return type.clone(
      IntegerType::get(type.getContext(), 8 * storageBytes(formatOf(type))));
}

void ConstantOp::build(OpBuilder &builder, OperationState &state,
                       const Tensor &tensor) {
  RankedTensorType type =
      tensorType(builder.getContext(), tensor.shape, tensor.format);
  size_t width = storageBytes(tensor.format);
  std::vector<char> bytes(tensor.words.size() * width);
  for (auto [index, word] : llvm::enumerate(tensor.words))
    for (size_t byte = 0; byte < width; ++byte)
      bytes[index * width + byte] = static_cast<char>(word >> (8 * byte));
  build(builder, state, type, makeElements(storageType(type), bytes));
}

template <typename T>
static void widen(ArrayRef<char> bytes, MutableArrayRef<Word> words) {
  size_t step = bytes.size() == sizeof(T) ? 0 : sizeof(T);
  for (size_t index = 0; index < words.size(); ++index) {
    T element;
    std::memcpy(&element, bytes.data() + index * step, sizeof(T));
    words[index] = static_cast<Word>(int64_t{element});
  }
}

Tensor ConstantOp::getTensor() {
  Tensor tensor{Shape(getType().getShape()), formatOf(getType()),
                std::vector<Word>(getType().getNumElements())};
  ArrayRef<char> bytes = rawBytes(getValue());
  bool extendSign = !tensor.format.isPacked() && tensor.format.isSigned;
  switch (storageBytes(tensor.format)) {
  case 1:
    (extendSign ? widen<int8_t> : widen<uint8_t>)(bytes, tensor.words);
    break;
  case 2:
    (extendSign ? widen<int16_t> : widen<uint16_t>)(bytes, tensor.words);
    break;
  default:
    widen<Word>(bytes, tensor.words);
  }
  return tensor;
}

LogicalResult ConstantOp::verify() {
  RankedTensorType expected = storageType(getType());
  if (getValue().getType() != expected)
    return emitOpError() << "expected a value of type " << expected << ", got "
                         << getValue().getType();
  return verifyElements(*this, getValue());
}
