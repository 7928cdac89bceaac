#include "npu/Dialect/Npu/Elements.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace npu;

ElementsAttr npu::makeElements(RankedTensorType type, ArrayRef<char> bytes) {
  constexpr int64_t inlineElements = 64;
  size_t width = type.getElementTypeBitWidth() / 8;
  if (type.getNumElements() <= inlineElements ||
      bytes.drop_front(width) == bytes.drop_back(width))
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  // MLIR tells equal names apart by counting, in time quadratic in their
  // number.
  uint64_t hash = llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
  return DenseResourceElementsAttr::get(
      type, "data_" + llvm::utohexstr(hash >> 32, /*LowerCase=*/true),
      HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignof(uint32_t)));
}

ArrayRef<char> npu::rawBytes(ElementsAttr value) {
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return dense.getRawData();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return resource.getData();
  return {};
}

LogicalResult npu::verifyElements(Operation *op, ElementsAttr value) {
  size_t bytes = value.getNumElements() *
                 (value.getShapedType().getElementTypeBitWidth() / 8);
  if (!isa<DenseElementsAttr>(value) && rawBytes(value).size() != bytes)
    return op->emitOpError() << "expected " << bytes << " bytes of data, got "
                             << rawBytes(value).size();
  return success();
}
