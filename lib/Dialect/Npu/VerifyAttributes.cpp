// Which `npu.*` attributes there are, where each may be, and what it holds.
#include "npu/Dialect/Npu/Channels.h"
#include "npu/Dialect/Npu/Model.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace npu;

namespace {
struct AttributeRule {
  StringLiteral name;
  bool (*accepts)(Attribute);
  const char *expected;
};
} // namespace

template <typename... Attrs>
static bool is(Attribute value) {
  return isa<Attrs...>(value);
}

template <typename Attr>
static bool isArrayOf(Attribute value) {
  auto array = dyn_cast<ArrayAttr>(value);
  return array && llvm::all_of(array, is<Attr>);
}

static bool isI64(Attribute value) {
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && integer.getType().isInteger(64);
}

static bool isPair(Attribute value) {
  auto array = dyn_cast<DenseF32ArrayAttr>(value);
  return array && array.size() == 2;
}

static constexpr AttributeRule onModule[] = {
    {targetAttrName, is<TargetAttr, StringAttr>,
     "an #npu.target or a string of YAML"},
    {frozenAttrName, isArrayOf<FrozenAttr>, "an array of #npu.frozen"},
    {tolerancesAttrName, isArrayOf<ToleranceAttr>,
     "an array of #npu.tolerance"},
    {entryAttrName, is<EntryAttr>, "an #npu.entry"},
    {entriesAttrName, isArrayOf<EntryAttr>, "an array of #npu.entry"},
    {float64AttrName, is<UnitAttr>, "no value"},
    {timingOnlyAttrName, is<UnitAttr>, "no value"}};

static constexpr AttributeRule variants = {
    variantsAttrName, isArrayOf<VariantAttr>, "an array of #npu.variant"};

static constexpr AttributeRule onOperator[] = {
    {layerAttrName, is<StringAttr>, "a string"},
    {deviceAttrName, isI64, "an i64"},
    {placementAttrName, is<PlacementAttr>, "an #npu.placement"},
    {channelGainsAttrName, is<DenseF32ArrayAttr>, "an array of f32"},
    {storedAsAttrName, isPair, "two f32"},
    {channelOrderAttrName, is<DenseI64ArrayAttr>, "an array of i64"},
    variants};

/// An argument may have all but the last.
static constexpr AttributeRule onResult[] = {
    {portAttrName, is<PortAttr>, "an #npu.port"},
    {stateAttrName, is<StateAttr>, "an #npu.state"},
    variants,
    {checkAttrName, is<StringAttr>, "a string"}};

static LogicalResult verifyAgainst(ArrayRef<AttributeRule> rules,
                                   StringRef holder, Operation *op,
                                   NamedAttribute attribute) {
  StringRef name = attribute.getName();
  const auto *rule = std::ranges::find(rules, name, &AttributeRule::name);
  if (rule == rules.end()) {
    auto known = llvm::map_range(rules, std::mem_fn(&AttributeRule::name));
    return op->emitError() << "unknown attribute " << name << "; " << holder
                           << " may have "
                           << (rules.empty() ? "none"
                                             : llvm::join(known, ", "));
  }
  if (!rule->accepts(attribute.getValue()))
    return op->emitError() << "expected " << rule->expected << " as " << name
                           << ", got " << attribute.getValue();
  return success();
}

LogicalResult NpuDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attribute) {
  if (isa<ModuleOp>(op))
    return verifyAgainst(onModule, "a module", op, attribute);
  if (op->getNumRegions() > 0)
    return verifyAgainst({}, op->getName().getStringRef(), op, attribute);
  return verifyAgainst(onOperator, "an operator", op, attribute);
}

LogicalResult NpuDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned,
                                                   NamedAttribute attribute) {
  return verifyAgainst(ArrayRef(onResult).drop_back(), "an argument", op,
                       attribute);
}

LogicalResult
NpuDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned,
                                        NamedAttribute attribute) {
  return verifyAgainst(onResult, "a result", op, attribute);
}
