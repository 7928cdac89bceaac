// Registration of the calib dialect, and its generated attribute classes.
#include "npu/Dialect/Calib/Calib.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace npu::calib {

template <typename Attr>
static FailureOr<SmallVector<Attr>> parseList(AsmParser &parser) {
  SmallVector<Attr> list;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseAttribute(list.emplace_back());
      }))
    return failure();
  return list;
}

static void printList(AsmPrinter &printer, auto list) {
  printer << '[';
  llvm::interleaveComma(list, printer);
  printer << ']';
}

} // namespace npu::calib

using namespace npu::calib;

#include "npu/Dialect/Calib/Calib-dialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "npu/Dialect/Calib/Calib-attrdef.cpp.inc"

void CalibDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "npu/Dialect/Calib/Calib-attrdef.cpp.inc"
      >();
}

LogicalResult CalibDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  Attribute value = attribute.getValue();
  if (llvm::StringSwitch<bool>(attribute.getName())
          .Case(samplesAttrName, isa<SamplesAttr>(value))
          .Case(criteriaAttrName, isa<CriteriaAttr>(value))
          .Case(profileAttrName, isa<ProfileAttr>(value))
          .Case(formatAttrName, isa<TypeAttr>(value))
          .Case(rescalingAttrName, isa<DenseF32ArrayAttr>(value))
          .Case(rowScalesAttrName, isa<UnitAttr>(value))
          .Case(weightsAttrName, isa<WeightsAttr>(value))
          .Case(tableAttrName, value.getDialect().getNamespace() == "npu")
          .Case(predictedNoiseAttrName, isa<FloatAttr>(value))
          .Default(false))
    return success();
  return op->emitError() << "the calib dialect has no attribute "
                         << attribute.getName() << " of this kind";
}
