// How npu.constant stores a Tensor.
#include "npu/Dialect/Npu/Npu.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace npu;

/// Larger constants are blobs, since attributes are copied and never freed.
static constexpr size_t inlineElements = 64;

static unsigned storageBytes(const Format &format) {
  return format.isPower() ? llvm::bit_ceil(format.terms()) : format.bits / 8;
}

static RankedTensorType storageType(RankedTensorType type) {
  if (type.getElementType().isF32())
    return type;
  return type.clone(
      IntegerType::get(type.getContext(), 8 * storageBytes(formatOf(type))));
}

/// One element's bytes for a splat, and none for a missing blob.
static ArrayRef<char> rawData(ElementsAttr value) {
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense.getRawData();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return resource.getData();
  return {};
}

void ConstantOp::build(OpBuilder &builder, OperationState &state,
                       const Tensor &tensor) {
  RankedTensorType type =
      tensorType(builder.getContext(), tensor.shape, tensor.format);
  size_t width = storageBytes(tensor.format);
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(tensor.words.size() * width, alignof(Word));
  char *bytes = blob.getMutableData().data();
  if (width == sizeof(Word))
    std::memcpy(bytes, tensor.words.data(), tensor.words.size() * width);
  else
    for (Word word : tensor.words)
      for (size_t byte = 0; byte < width; ++byte)
        *bytes++ = static_cast<char>(word >> (8 * byte));

  ElementsAttr value;
  if (tensor.words.size() <= inlineElements || llvm::all_equal(tensor.words))
    value =
        DenseElementsAttr::getFromRawBuffer(storageType(type), blob.getData());
  else
    value = DenseResourceElementsAttr::get(storageType(type), "data",
                                           std::move(blob));
  build(builder, state, type, value);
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
  ArrayRef<char> bytes = rawData(getValue());
  bool extendSign = tensor.format.isFixed() && tensor.format.isSigned;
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
  auto dense = dyn_cast<DenseElementsAttr>(getValue());
  size_t bytes = expected.getNumElements() * storageBytes(formatOf(getType()));
  if (!dense && rawData(getValue()).size() != bytes)
    return emitOpError() << "expected " << bytes << " bytes of data, got "
                         << rawData(getValue()).size();
  return success();
}
