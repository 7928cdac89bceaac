// Registration of the npu dialect, and the generated operator classes.
#include "npu/Dialect/Npu/Npu.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;

/// A constant's own type is written only where it differs from its value's.
static void printConstantType(OpAsmPrinter &printer, Operation *,
                              ElementsAttr value, Type type) {
  if (type != value.getType())
    printer << "as " << type;
}

static ParseResult parseConstantType(OpAsmParser &parser, ElementsAttr value,
                                     Type &type) {
  type = value.getType();
  return failure(succeeded(parser.parseOptionalKeyword("as")) &&
                 parser.parseType(type));
}

/// An array's own syntax would print an infinity that it cannot read back.
static void printBounds(OpAsmPrinter &printer, Operation *,
                        DenseF32ArrayAttr bounds) {
  printer << '[';
  llvm::interleaveComma(bounds.asArrayRef(), printer, [&](float bound) {
    printer.printFloat(APFloat(bound));
  });
  printer << ']';
}

static ParseResult parseBounds(OpAsmParser &parser, DenseF32ArrayAttr &bounds) {
  SmallVector<float, 2> values;
  ParseResult result =
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Square, [&] {
        APFloat bound(0.0F);
        ParseResult parsed = parser.parseFloat(APFloat::IEEEsingle(), bound);
        values.push_back(static_cast<float>(bound.convertToDouble()));
        return parsed;
      });
  bounds = parser.getBuilder().getDenseF32ArrayAttr(values);
  return result;
}

#include "npu/Dialect/Npu/Npu-dialect.cpp.inc"
#include "npu/Dialect/Npu/Npu-op-interface.cpp.inc"
#define GET_OP_CLASSES
#include "npu/Dialect/Npu/Npu-op.cpp.inc"

namespace {
/// Prints each power type once, at the top, since its tables are long.
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::getAlias;
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    if (!isa<PowerType>(type))
      return AliasResult::NoAlias;
    os << "power";
    return AliasResult::FinalAlias;
  }
};
} // namespace

void NpuDialect::initialize() {
  registerTypesAndAttributes();
  registerGroupOps();
  addInterfaces<Aliases>();
  addOperations<
#define GET_OP_LIST
#include "npu/Dialect/Npu/Npu-op.cpp.inc"
      >();
}
