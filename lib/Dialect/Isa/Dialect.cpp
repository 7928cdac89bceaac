// Registration of the isa dialect, and the generated classes.
#include "npu/Dialect/Isa/Isa.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace npu;
using namespace npu::Isa;

/// An isa.buffer names its memory, which gives its type.
static void printMemory(OpAsmPrinter &printer, Operation *, Type type) {
  printer << nameOf(cast<BufferType>(type).getMemory());
}

static ParseResult parseMemory(OpAsmParser &parser, Type &type) {
  FailureOr<Memory> memory = parseKeywordAs<Memory>(parser);
  if (succeeded(memory))
    type = parser.getChecked<BufferType>(parser.getContext(), *memory);
  return failure(!type);
}

#include "npu/Dialect/Isa/Isa-dialect.cpp.inc"
#include "npu/Dialect/Isa/Isa-op-interface.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "npu/Dialect/Isa/Isa-attrdef.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "npu/Dialect/Isa/Isa-typedef.cpp.inc"
#define GET_OP_CLASSES
#include "npu/Dialect/Isa/Isa-op.cpp.inc"

void IsaDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "npu/Dialect/Isa/Isa-attrdef.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "npu/Dialect/Isa/Isa-typedef.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "npu/Dialect/Isa/Isa-op.cpp.inc"
      >();
}

LayerAttr LayerAttr::get(MLIRContext *context, const Layer &layer) {
  Builder builder(context);
  return get(context, builder.getStringAttr(layer.name), layer.macs,
             builder.getF64FloatAttr(layer.passes), layer.weightBytes);
}

Layer LayerAttr::getLayer() const {
  return {getLabel().str(), getMacs(), getPasses().getValueAsDouble(),
          getWeightBytes()};
}

void ProgramOp::setLayerList(ArrayRef<Layer> layers) {
  SmallVector<Attribute> attributes;
  for (const Layer &layer : layers)
    attributes.push_back(LayerAttr::get(getContext(), layer));
  setLayersAttr(ArrayAttr::get(getContext(), attributes));
}
