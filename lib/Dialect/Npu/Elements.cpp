#include "npu/Dialect/Npu/Elements.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace npu;

static DialectResourceBlobManager &blobsOf(MLIRContext *context) {
  return DenseResourceElementsHandle::getManagerInterface(context)
      .getBlobManager();
}

ElementsAttr npu::makeElements(RankedTensorType type, ArrayRef<char> bytes) {
  constexpr int64_t inlineElements = 64;
  size_t width = type.getElementTypeBitWidth() / 8;
  if (type.getNumElements() <= inlineElements ||
      bytes.drop_front(width) == bytes.drop_back(width))
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  // MLIR tells equal names apart by counting, in time quadratic in their
  // number.
  uint64_t hash = llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
  std::string name = "data_" + llvm::utohexstr(hash >> 32, /*LowerCase=*/true);
  MLIRContext *context = type.getContext();
  DialectResourceBlobManager::BlobEntry *known = blobsOf(context).lookup(name);
  ArrayRef<char> held = known && known->getBlob() ? known->getBlob()->getData()
                                                  : ArrayRef<char>();
  if (held != bytes) {
    AsmResourceBlob copy =
        HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignof(uint32_t));
    if (!known || !known->getBlob() || !held.empty())
      return DenseResourceElementsAttr::get(type, name, std::move(copy));
    // It was released.
    known->setBlob(std::move(copy));
  }
  return DenseResourceElementsAttr::get(
      type, DenseResourceElementsHandle(
                known, context->getLoadedDialect<BuiltinDialect>()));
}

void npu::releaseUnusedElements(ArrayRef<ModuleOp> live) {
  llvm::StringSet<> used;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr value) {
    used.insert(value.getRawHandle().getKey());
  });
  for (ModuleOp module : live)
    module.walk([&](Operation *op) {
      if (Attribute value = op->getAttr("value"))
        walker.walk(value);
      walker.walk(op->getRawDictionaryAttrs());
    });
  DialectResourceBlobManager &blobs = blobsOf(ModuleOp(live[0]).getContext());
  std::vector<StringRef> unused;
  blobs.getBlobMap([&](const auto &all) {
    llvm::copy_if(all.keys(), std::back_inserter(unused),
                  [&](StringRef name) { return !used.contains(name); });
  });
  for (StringRef name : unused)
    blobs.update(name, AsmResourceBlob());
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
