// Converts an assignment to attributes and back, and checks what is read.
#include "Fit/Assignment.h"

#include "AssignFormats/Activations.h"
#include "Common/Attributes.h"

using namespace mlir;
using namespace npu;
using namespace npu::calib;
using namespace npu::quantizer;

void FormatAssignment::record(const QuantizeContext &context) const {
  func::FuncOp model = context.model;
  Builder builder(model);
  auto toAttr = [&](const Format &format) {
    return TypeAttr::get(elementType(model.getContext(), format));
  };
  for (const auto &[value, format] : formats)
    setValueAttr(value, formatAttrName, toAttr(format));
  for (const auto &[value, rescaling] : rescalings)
    setValueAttr(
        value, calib::rescalingAttrName,
        builder.getDenseF32ArrayAttr({rescaling.gain, rescaling.offset}));
  for (Value value : rowScaled)
    setValueAttr(value, rowScalesAttrName, builder.getUnitAttr());
  for (const auto &[op, own] : weights) {
    std::vector<float> ratios(own.format.ratios.begin(),
                              own.format.ratios.end());
    op->setAttr(
        weightsAttrName,
        builder.getAttr<WeightsAttr>(
            toAttr(own.format.format),
            ratios.empty() ? nullptr : toElements(model.getContext(), ratios),
            own.format.sharers, toElements(model.getContext(), own.terms),
            own.isExact));
  }
  for (const Tabulated &table : llvm::make_second_range(tables))
    table.activation.ops.back()->setAttr(
        tableAttrName, FunctionAttr::get(model.getContext(), table.function));
  model->setAttr(predictedNoiseAttrName,
                 builder.getF64FloatAttr(predictedNoise));
}

/// Float32 for anything but a fixed or power type.
static Format formatIn(Attribute attribute) {
  auto type = dyn_cast_if_present<TypeAttr>(attribute);
  return type && isa<FixedType, FixedTermsType, PowerType>(type.getValue())
             ? formatOf(type.getValue())
             : Format::float32();
}

static std::optional<WeightFormats> readWeights(ProductOpInterface op,
                                                const Target &target) {
  auto attr = op->getAttrOfType<WeightsAttr>(weightsAttrName);
  if (!attr)
    return std::nullopt;
  ProductShape shape(op);
  unsigned sharers = attr.getSharers();
  if (sharers == 0 ||
      (sharers > 1 &&
       (shape.groups > 1 || shape.channels % (sharers * target.lanes) != 0 ||
        !attr.getRatios() || attr.getRatios().size() != 2)))
    return std::nullopt;
  WeightFormats own{attr.getTerms().size() == 1
                        ? BlockGrid(shape)
                        : BlockGrid(shape, target, sharers),
                    {formatIn(attr.getFormat()), {}, sharers},
                    {},
                    attr.getIsExact()};
  std::vector<float> ratios;
  bool isRead = fromElements(attr.getTerms(), own.terms) &&
                fromElements(attr.getRatios(), ratios);
  own.format.ratios.assign(ratios.begin(), ratios.end());
  auto isRatio = [](float ratio) {
    return std::isnormal(ratio) && 0x1p-20F < ratio && ratio < 0x1p20F;
  };
  if (!isRead || std::ssize(own.terms) != own.grid.size() ||
      *llvm::max_element(own.terms) > own.format.terms() ||
      own.format.format == Format::float32() ||
      (!ratios.empty() &&
       (ratios.size() != own.format.terms() || ratios.size() < 2 ||
        ratios[0] != 1 || !llvm::all_of(ratios, isRatio) ||
        !Codebook::canSearch(own.format.format) ||
        own.format.format.rounding != Rounding::Nearest)))
    return std::nullopt;
  return own;
}

static bool readRescalings(const QuantizeContext &context,
                           FormatAssignment &assignment) {
  for (Value value : valuesIn(context.body()))
    if (auto pair = dyn_cast_if_present<DenseF32ArrayAttr>(
            getValueAttr(value, calib::rescalingAttrName));
        pair && pair.size() == 2)
      assignment.rescalings[value] = {pair[0], pair[1]};
  for (Value value : valuesIn(context.body()))
    if (getValueAttr(value, rowScalesAttrName)) {
      if (!allowsRowScales(value) || assignment.rescalings.contains(value))
        return false;
      assignment.rowScaled.insert(value);
    }
  return llvm::all_of(assignment.rescalings, [&](const auto &entry) {
    const auto &[value, own] = entry;
    Format format = assignment.formats.lookup(value);
    return format.isFixed() && std::isnormal(own.gain) && own.gain > 0 &&
           std::isfinite(own.offset) &&
           allowsRescaling(value, own.offset != 0, [&](Value other) {
             return assignment.rescalings.lookup(other) == own &&
                    assignment.formatOf(other) == format;
           });
  });
}

FailureOr<FormatAssignment>
FormatAssignment::read(const QuantizeContext &context, const Profile &profile) {
  auto noise = context.model->getAttrOfType<FloatAttr>(predictedNoiseAttrName);
  if (!noise)
    return reportMissing(context, "npu-assign-formats");
  FormatAssignment assignment;
  assignment.predictedNoise = noise.getValueAsDouble();
  for (Value value : valuesIn(context.body()))
    if (Attribute format = getValueAttr(value, formatAttrName);
        format && holdsFloats(value))
      assignment.formats[value] = formatIn(format);
  if (llvm::any_of(llvm::make_second_range(assignment.formats),
                   std::mem_fn(&Format::isWeightsOnly)) ||
      !readRescalings(context, assignment))
    return reportMissing(context, "npu-assign-formats");
  for (ProductOpInterface op : context.products()) {
    std::optional<WeightFormats> own = readWeights(op, context.target);
    if (own.has_value() != hasFilters(op) ||
        llvm::any_of(tensorOperands(op), [&](OpOperand &use) {
          return assignment.formatOf(use.get()) == Format::float32();
        }))
      return reportMissing(context, "npu-assign-formats");
    if (own)
      assignment.weights.insert({op, std::move(*own)});
  }
  for (const Activation &activation : findActivations(context, profile))
    if (auto table =
            activation.ops.back()->getAttrOfType<FunctionAttr>(tableAttrName))
      assignment.tables[activation.ops.front()] = {activation,
                                                   table.getSegments()};
  return assignment;
}
