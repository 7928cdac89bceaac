// Types and attributes of the npu dialect, and their plain C++ counterparts.
#include "npu/Dialect/Npu/Limits.h"
#include "npu/Dialect/Npu/Npu.h"
#include "npu/Numerics/Permutation.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace npu;

namespace npu {
/// For TargetAttr. A context holds few targets, so a weak hash will do.
// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for this name.
static llvm::hash_code hash_value(const Target &target) {
  return llvm::hash_value(target.name);
}
} // namespace npu

#define GET_ATTRDEF_CLASSES
#include "npu/Dialect/Npu/Npu-attrdef.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "npu/Dialect/Npu/Npu-typedef.cpp.inc"

void NpuDialect::registerTypesAndAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "npu/Dialect/Npu/Npu-attrdef.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "npu/Dialect/Npu/Npu-typedef.cpp.inc"
      >();
}

using EmitError = function_ref<InFlightDiagnostic()>;

static LogicalResult verifyFormat(EmitError emitError, const Format &format) {
  if (llvm::Error error = format.verify())
    return emitError() << toString(std::move(error));
  return success();
}

static Format powerFormat(unsigned bits, int point, Rounding rounding,
                          ArrayRef<TableAttr> tables) {
  Format format = Format::power(bits, {}, point, rounding);
  for (TableAttr table : tables)
    format.tables.push_back({llvm::to_vector<16>(table.getExponents())});
  return format;
}

Format npu::formatOf(Type type) {
  type = getElementTypeOrSelf(type);
  if (auto fixed = dyn_cast<FixedType>(type))
    return Format::fixed(fixed.getInteger().getWidth(),
                         fixed.getInteger().isSigned(), fixed.getPoint());
  if (auto sum = dyn_cast<FixedTermsType>(type))
    return Format::fixed(sum.getBits(), true, sum.getPoint())
        .withTerms(sum.getTerms());
  if (auto power = dyn_cast<PowerType>(type))
    return powerFormat(power.getBits(), power.getPoint(), power.getRounding(),
                       power.getTables());
  return type.isF32() ? Format::float32() : Format::int32();
}

Type npu::elementType(MLIRContext *context, const Format &format) {
  Builder builder(context);
  if (format.isWeightsOnly())
    return FixedTermsType::get(context, format.bits, format.terms(),
                               format.point);
  if (format.isFixed())
    return FixedType::get(context,
                          builder.getIntegerType(format.bits, format.isSigned),
                          format.point);
  if (format.isPower()) {
    SmallVector<TableAttr> tables;
    for (const CodingTable &table : format.tables)
      tables.push_back(TableAttr::get(context, table.exponents));
    return PowerType::get(context, format.bits, format.point, format.rounding,
                          tables);
  }
  if (format.kind == FormatKind::Int32)
    return builder.getI32Type();
  return builder.getF32Type();
}

RankedTensorType npu::tensorType(MLIRContext *context, ArrayRef<int64_t> shape,
                                 const Format &format) {
  return RankedTensorType::get(shape, elementType(context, format));
}

Clamp npu::toClamp(DenseF32ArrayAttr bounds) {
  return bounds ? Clamp{bounds[0], bounds[1]} : Clamp{};
}

DenseF32ArrayAttr npu::toBounds(MLIRContext *context, Clamp clamp) {
  if (clamp == Clamp{})
    return {};
  return DenseF32ArrayAttr::get(context, {clamp.low, clamp.high});
}

LogicalResult FixedType::verify(EmitError emitError, IntegerType integer,
                                int point) {
  if (integer.isSignless())
    return emitError() << "expected a signed or unsigned integer, got "
                       << integer;
  if (integer.getWidth() == 4)
    return emitError() << "expected fixed point of 8 or 16 bits (N5); weights "
                          "of 4 bits are !npu.fixed_terms";
  return verifyFormat(
      emitError, Format::fixed(integer.getWidth(), integer.isSigned(), point));
}

LogicalResult FixedTermsType::verify(EmitError emitError, unsigned bits,
                                     unsigned terms, int point) {
  Format format = Format::fixed(bits, true, point).withTerms(terms);
  if (!format.isWeightsOnly())
    return emitError() << "expected 4 bits, or several terms (N11)";
  return verifyFormat(emitError, format);
}

LogicalResult PowerType::verify(EmitError emitError, unsigned bits, int point,
                                Rounding rounding, ArrayRef<TableAttr> tables) {
  return verifyFormat(emitError, powerFormat(bits, point, rounding, tables));
}

Type PowerType::parse(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  unsigned bits = 0;
  int point = 0;
  if (parser.parseLess() || parser.parseInteger(bits) || parser.parseComma() ||
      parser.parseInteger(point) || parser.parseComma())
    return {};
  FailureOr<Rounding> rounding = parseKeywordAs<Rounding>(parser);
  SmallVector<TableAttr> tables;
  auto parseTable = [&] {
    return parser.parseCustomAttributeWithFallback(tables.emplace_back());
  };
  if (failed(rounding) || parser.parseComma() ||
      parser.parseCommaSeparatedList(parseTable) || parser.parseGreater())
    return {};
  return parser.getChecked<PowerType>(location, parser.getContext(), bits,
                                      point, *rounding, ArrayRef(tables));
}

void PowerType::print(AsmPrinter &printer) const {
  printer << '<' << getBits() << ", " << getPoint() << ", "
          << nameOf(getRounding());
  for (TableAttr table : getTables()) {
    printer << ", ";
    table.print(printer);
  }
  printer << '>';
}

Attribute TableAttr::parse(AsmParser &parser, Type) {
  SmallVector<int8_t> exponents;
  auto parseEntry = [&]() -> ParseResult {
    if (succeeded(parser.parseOptionalKeyword("zero"))) {
      exponents.push_back(CodingTable::zero);
      return success();
    }
    int exponent = 0;
    if (parser.parseInteger(exponent))
      return failure();
    if (exponent < -INT8_MAX || exponent > INT8_MAX)
      return parser.emitError(parser.getCurrentLocation())
             << "expected an exponent from -127 to 127, got " << exponent;
    exponents.push_back(static_cast<int8_t>(exponent));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseEntry))
    return {};
  return get(parser.getContext(), exponents);
}

void TableAttr::print(AsmPrinter &printer) const {
  printer << '[';
  llvm::interleaveComma(getExponents(), printer, [&](int exponent) {
    if (exponent == CodingTable::zero)
      printer << "zero";
    else
      printer << exponent;
  });
  printer << ']';
}

PortAttr PortAttr::get(MLIRContext *context, const Port &port) {
  return get(context, StringAttr::get(context, port.name), port.type,
             DenseI64ArrayAttr::get(context, port.shape),
             DenseI64ArrayAttr::get(context, port.permutation));
}

Port PortAttr::getPort() const {
  return {getLabel().str(), getHostType(), Shape(getShape().asArrayRef()),
          Shape(getPermutation().asArrayRef())};
}

LogicalResult PortAttr::verify(EmitError emitError, StringAttr, HostType,
                               DenseI64ArrayAttr shape,
                               DenseI64ArrayAttr permutation) {
  uint64_t count = 1;
  for (uint64_t size : shape.asArrayRef())
    count = llvm::SaturatingMultiply(count, std::max<uint64_t>(size, 1));
  if (count > maxTensorElements)
    return emitError() << "expected a shape of at most " << maxTensorElements
                       << " elements, got [" << shape.asArrayRef() << "]";
  auto axes = llvm::seq<int64_t>(shape.size());
  ArrayRef<int64_t> order = permutation;
  if (!std::is_permutation(order.begin(), order.end(), axes.begin(),
                           axes.end()))
    return emitError() << "expected a permutation of " << shape.size()
                       << " axes, got [" << order << "]";
  return success();
}

FrozenAttr FrozenAttr::get(MLIRContext *context, const FrozenInput &input) {
  const HostArray &value = input.value;
  Port port{input.name, value.type, value.shape,
            identityOrder(value.shape.size())};
  SmallVector<int8_t> bytes(value.bytes.begin(), value.bytes.end());
  return get(context, PortAttr::get(context, port),
             DenseI8ArrayAttr::get(context, bytes));
}

LogicalResult FrozenAttr::verify(EmitError emitError, PortAttr port,
                                 DenseI8ArrayAttr bytes) {
  int64_t expected =
      elementCount(port.getShape()) * byteWidth(port.getHostType());
  bool isDigest =
      bytes.size() == FrozenInput::digestBytes && bytes.size() < expected;
  if (bytes.size() != expected && !isDigest)
    return emitError() << "expected " << expected << " bytes, got "
                       << bytes.size();
  return success();
}

FrozenInput FrozenAttr::getInput() const {
  Port port = getPort().getPort();
  ArrayRef<int8_t> bytes = getBytes();
  return {port.name, {port.type, port.shape, {bytes.begin(), bytes.end()}}};
}

ToleranceAttr ToleranceAttr::get(MLIRContext *context,
                                 const Tolerance &tolerance) {
  Builder builder(context);
  auto type =
      RankedTensorType::get(std::ssize(tolerance.harms), builder.getF32Type());
  return get(context, builder.getStringAttr(tolerance.name), tolerance.isInput,
             builder.getF32FloatAttr(tolerance.low),
             builder.getF32FloatAttr(tolerance.high),
             DenseFPElementsAttr::get(type, ArrayRef(tolerance.harms)),
             builder.getF32FloatAttr(tolerance.leastLevel));
}

static Tolerance toleranceOf(StringAttr label, bool isInput, FloatAttr low,
                             FloatAttr high, DenseFPElementsAttr harms,
                             FloatAttr leastLevel) {
  auto valueOf = [](FloatAttr number) {
    return static_cast<float>(number.getValueAsDouble());
  };
  auto values = harms.getValues<float>();
  return {label.str(),
          isInput,
          valueOf(low),
          valueOf(high),
          {values.begin(), values.end()},
          valueOf(leastLevel)};
}

LogicalResult ToleranceAttr::verify(EmitError emitError, StringAttr label,
                                    bool isInput, FloatAttr low, FloatAttr high,
                                    DenseFPElementsAttr harms,
                                    FloatAttr leastLevel) {
  if (!harms.getElementType().isF32() ||
      harms.getNumElements() > maxTensorElements)
    return emitError() << "expected a harm in f32 for each channel";
  if (llvm::Error error =
          toleranceOf(label, isInput, low, high, harms, leastLevel).verify())
    return emitError() << toString(std::move(error));
  return success();
}

Tolerance ToleranceAttr::getTolerance() const {
  return toleranceOf(getLabel(), getIsInput(), getLow(), getHigh(), getHarms(),
                     getLeastLevel());
}

LogicalResult CacheAttr::verify(EmitError emitError, int64_t tokens,
                                int64_t held, int64_t capacity, StringAttr,
                                StringAttr) {
  if (llvm::Error error = CacheUse{tokens, held, capacity}.verify())
    return emitError() << toString(std::move(error));
  return success();
}

EntryAttr EntryAttr::get(MLIRContext *context, const EntryPoint &entry) {
  auto text = [&](StringRef own) { return StringAttr::get(context, own); };
  auto dims = llvm::map_to_vector(entry.dims, [&](const Dimension &dim) {
    return DimAttr::get(context, text(dim.name), dim.size);
  });
  const std::optional<CacheUse> &cache = entry.cache;
  return get(context, dims,
             cache ? CacheAttr::get(context, cache->tokens, cache->held,
                                    cache->capacity, text(cache->mask),
                                    text(cache->positions))
                   : nullptr);
}

EntryPoint EntryAttr::getEntry() const {
  EntryPoint entry;
  for (DimAttr dim : getDims())
    entry.dims.push_back({dim.getLabel().str(), dim.getSize()});
  if (CacheAttr cache = getCache())
    entry.cache = {cache.getTokens(), cache.getHeld(), cache.getCapacity(),
                   cache.getMask().str(), cache.getPositions().str()};
  return entry;
}

void npu::printExactly(AsmPrinter &printer, ArrayRef<float> numbers) {
  printer << "[";
  llvm::interleaveComma(numbers, printer.getStream(), [&](float number) {
    printer.getStream() << llvm::format("%#.9g", number);
  });
  printer << "]";
}

LogicalResult FunctionAttr::verify(EmitError emitError, int16_t, int16_t,
                                   DenseF32ArrayAttr slopes,
                                   DenseF32ArrayAttr intercepts) {
  if (slopes.empty() || slopes.size() > PiecewiseLinear::segments ||
      slopes.size() != intercepts.size())
    return emitError() << "expected a slope and an intercept for each of 1 to "
                       << PiecewiseLinear::segments << " segments (U9)";
  return success();
}

FunctionAttr FunctionAttr::get(MLIRContext *context,
                               const PiecewiseLinear &function) {
  return get(context, function.point, function.first,
             DenseF32ArrayAttr::get(context, function.slopes),
             DenseF32ArrayAttr::get(context, function.intercepts));
}

PiecewiseLinear FunctionAttr::getSegments() const {
  auto filled = [](ArrayRef<float> given) {
    std::array<float, PiecewiseLinear::segments> all;
    std::fill(llvm::copy(given, all.begin()), all.end(), given.back());
    return all;
  };
  return {getPoint(), getFirst(), filled(getSlopes()), filled(getIntercepts())};
}
