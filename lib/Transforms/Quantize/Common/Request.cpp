// The mistakes that a model or the flags may have.
#include "Common/Request.h"

#include "Common/PowerFormats.h"

#include "npu/Support/Error.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static llvm::Error checkFormats(const QuantizeContext &context,
                                ProductOpInterface op) {
  StringRef name = layerName(op);
  auto [input, weights] = context.requirementsOf(op);
  if (llvm::Error error = context.target.checkProduct(
          input.name.kind, weights.name.kind, weights.name.bits, 1))
    return makeError("layer '{0}' cannot have the formats that were named: {1}",
                     name, toString(std::move(error)));
  for (const Requirement &operand : {input, weights})
    if (operand.isPower())
      if (llvm::Error error =
              firstTable(context.options.table, operand.name).takeError())
        return within("--table", std::move(error));
  return llvm::Error::success();
}

bool quantizer::limitsFormats(const QuantizeOptions &options) {
  const auto &[weights, activations, terms] = options.formats;
  return weights || activations || terms || !options.layers.empty() ||
         options.hasBudget();
}

llvm::Error quantizer::checkOptions(const QuantizeContext &context) {
  if (context.options.maxPasses && context.options.maxCycles)
    return makeError("give --max-passes or --max-cycles, not both");
  if (context.target.hasMultipliers() && context.options.table != TableChoice())
    return makeError("--table is for power data, which an {0} cell does not "
                     "take (N10)",
                     nameOf(context.target.cell));
  std::vector<ProductOpInterface> products = context.products();
  for (const LayerChoice &choice : context.options.layers) {
    auto distance = [&](ProductOpInterface op) {
      return layerName(op).edit_distance(choice.layer);
    };
    auto nearest = std::ranges::min_element(products, {}, distance);
    if (nearest == products.end())
      return makeError("--layer: the model has no layer to quantize");
    if (distance(*nearest) != 0)
      return makeError("--layer: no convolution or matrix product is called "
                       "'{0}'; the nearest is '{1}'",
                       choice.layer, layerName(*nearest));
  }
  for (ProductOpInterface op : products)
    if (llvm::Error error = checkFormats(context, op))
      return error;
  return llvm::Error::success();
}

llvm::Error quantizer::checkLayers(const QuantizeContext &context) {
  if (context.products().empty())
    return llvm::Error::success();
  // Equalising rescales the layers that are quantized already, too.
  for (auto op : context.body().getOps<ProductOpInterface>())
    if (!isConstant(op.getScale()) || !isConstant(op.getBias()))
      return makeError("layer '{0}' has a scale or a bias that is not constant",
                       layerName(op));
  for (ProductOpInterface op : context.products()) {
    if (!holdsFloats(op->getResult(0)))
      return makeError(
          "layer '{0}' has float operands, but not a float result; "
          "make that f32, and convert it with a copy",
          layerName(op));
    if (hasFilters(op) && !allFinite(tensorOf(op.getWeights()).toFloats()))
      return makeError(
          "layer '{0}' has weights that are infinite or NaN, which "
          "no format of the matrix unit holds",
          layerName(op));
  }
  return llvm::Error::success();
}
