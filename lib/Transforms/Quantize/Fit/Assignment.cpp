// Converts an assignment to attributes and back, and checks what is read.
#include "Fit/Assignment.h"

#include "Common/Attributes.h"

using namespace mlir;
using namespace npu;
using namespace npu::calib;
using namespace npu::quantizer;

void FormatAssignment::record(const QuantizeContext &context) const {
  func::FuncOp model = context.model;
  Builder builder(model);
  auto toAttr = [&](const Format &format) -> Attribute {
    return TypeAttr::get(elementType(model.getContext(), format));
  };
  for (const auto &[value, format] : tensors)
    setValueAttr(value, formatAttrName, toAttr(format));
  for (const auto &[op, own] : weights)
    op->setAttr(
        weightsAttrName,
        builder.getAttr<WeightsAttr>(
            builder.getArrayAttr(llvm::map_to_vector(own.formats, toAttr)),
            toElements(model.getContext(), own.blocks), own.isExact));
  model->setAttr(predictedNoiseAttrName,
                 builder.getF64FloatAttr(predictedNoise));
}

/// Float32 for anything but a fixed or power type.
static Format formatIn(Attribute attribute) {
  auto type = dyn_cast_if_present<TypeAttr>(attribute);
  return type && isa<FixedType, PowerType>(type.getValue())
             ? formatOf(type.getValue())
             : Format::float32();
}

static std::optional<WeightFormats> readWeights(ProductOpInterface op,
                                                const Target &target) {
  auto attr = op->getAttrOfType<WeightsAttr>(weightsAttrName);
  if (!attr)
    return std::nullopt;
  ProductShape shape(op);
  WeightFormats own{attr.getBlocks().size() == 1 ? BlockGrid(shape)
                                                 : BlockGrid(shape, target),
                    {},
                    {},
                    attr.getIsExact()};
  llvm::append_range(own.formats, llvm::map_range(attr.getFormats(), formatIn));
  if (attr.getBlocks().size() != own.grid.size() ||
      !fromElements(attr.getBlocks(), own.blocks) ||
      *llvm::max_element(own.blocks) >= own.formats.size() ||
      llvm::is_contained(own.formats, Format::float32()) ||
      !std::ranges::is_sorted(own.formats, {}, &Format::terms))
    return std::nullopt;
  return own;
}

FailureOr<FormatAssignment>
FormatAssignment::read(const QuantizeContext &context) {
  auto noise = context.model->getAttrOfType<FloatAttr>(predictedNoiseAttrName);
  if (!noise)
    return reportMissing(context, "npu-assign-formats");
  FormatAssignment assignment{.predictedNoise = noise.getValueAsDouble()};
  for (Value value : valuesIn(context.body()))
    if (Attribute format = getValueAttr(value, formatAttrName);
        format && holdsFloats(value))
      assignment.tensors[value] = formatIn(format);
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
  return assignment;
}
