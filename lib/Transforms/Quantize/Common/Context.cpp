// What the user asked of each layer, and reading samples.
#include "Common/Context.h"

#include "npu/Transforms/Entries.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

std::vector<size_t> quantizer::spread(ArrayRef<size_t> all, size_t count) {
  count = std::min(count, all.size());
  std::vector<size_t> picked(count);
  for (size_t n = 0; n < count; ++n)
    picked[n] = all[(2 * n + 1) * all.size() / (2 * count)];
  return picked;
}

std::vector<ProductOpInterface> QuantizeContext::products() const {
  std::vector<ProductOpInterface> found;
  for (auto op : body().getOps<ProductOpInterface>())
    if (holdsFloats(op.getWeights()))
      found.push_back(op);
  return found;
}

/// Filters have the cell's width, and as many terms as they need. Weights that
/// are computed have no terms (N11), so they are as wide as those would be.
static Requirement multiplierWeights(const FormatChoice &choice,
                                     bool areFilters, const Target &target) {
  Requirement weights{choice.weights.value_or(FormatName{
                          FormatKind::Fixed, target.cellWeightBits()}),
                      /*anyWidth=*/!choice.weights && !choice.terms};
  unsigned terms = std::min(choice.terms.value_or(1), weights.mostTerms());
  if (!areFilters)
    weights.name.bits = weights.name.bits * terms > 8 ? 16 : 8;
  else if (!weights.anyWidth)
    weights.terms = terms;
  return weights;
}

Requirements QuantizeContext::requirementsOf(ProductOpInterface op) const {
  FormatChoice choice = options.formats;
  auto prefer = [](auto &general, const auto &particular) {
    if (particular)
      general = particular;
  };
  for (const auto &[layer, formats] : options.layers)
    if (layer == layerName(op)) {
      prefer(choice.weights, formats.weights);
      prefer(choice.activations, formats.activations);
      prefer(choice.terms, formats.terms);
    }
  Requirement weights{choice.weights.value_or(FormatName())};
  if (target.hasMultipliers())
    weights = multiplierWeights(choice, hasFilters(op), target);
  else if (!weights.isPower() && hasFilters(op))
    weights.terms = 1;
  Requirement input{choice.activations.value_or(FormatName())};
  if (!choice.activations && (weights.isPower() || target.hasMultipliers()))
    input = {{FormatKind::Fixed, 8}, /*anyWidth=*/true};
  for (Requirement *operand : {&input, &weights})
    if (operand->isPower())
      operand->terms = choice.terms;
  return {input, weights};
}

double QuantizeContext::work() const {
  // Writing and converting an element takes as long as this many.
  constexpr int64_t elementWork = 100;
  int64_t total = 0;
  for (Operation &op : body().without_terminator()) {
    int64_t elements = sizeOf(op.getResult(0));
    total += elementWork * elements;
    if (auto product = dyn_cast<ProductOpInterface>(op))
      total += elements * product.getDepth();
  }
  return static_cast<double>(total);
}

std::string QuantizeContext::describe(Value value) const {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return "input '" + getInputPorts(model)[argument.getArgNumber()].name + "'";
  return ("node '" + layerName(value.getDefiningOp()) + "'").str();
}

LogicalResult QuantizeContext::bindSamples() const {
  if (!options.calibration)
    return emitError(location(),
                     "quantizing needs samples of the model's inputs; give "
                     "--calib DATA, or --calib random to study timing alone");
  if (cache.dataset == options.calibration)
    return success();
  cache = SampleCache(model);
  std::unique_ptr<Dataset> completed = withStates(*options.calibration, model);
  if (llvm::Error error =
          Samples::bind(completed ? *completed : *options.calibration,
                        getInputPorts(model))
              .moveInto(cache.samples))
    return failInData(std::move(error));
  cache.dataset = options.calibration;
  return success();
}

llvm::Expected<ArrayRef<Inputs>>
QuantizeContext::readHeld(const Interpreter &interpreter) const {
  if (cache.held != held()) {
    if (llvm::Error error = read(interpreter, held()).moveInto(cache.inputs))
      return error;
    cache.held = held();
  }
  return cache.inputs;
}

llvm::Expected<std::vector<Inputs>>
QuantizeContext::read(const Interpreter &interpreter,
                      ArrayRef<size_t> indices) const {
  std::vector<Inputs> all;
  for (size_t index : indices) {
    llvm::Expected<std::vector<HostArray>> arrays = samples().read(index);
    if (!arrays)
      return arrays.takeError();
    llvm::Expected<Inputs> inputs = interpreter.toArguments(*arrays);
    if (!inputs)
      return inputs.takeError();
    all.push_back(std::move(*inputs));
  }
  return all;
}
