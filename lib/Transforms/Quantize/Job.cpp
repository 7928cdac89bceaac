// Which samples the quantizer uses, and what the user asked of each layer.
#include "Job.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// With fewer samples, a fit would follow their accidents.
static constexpr size_t leastFitted = 8;
static constexpr size_t mostHeld = 256;
static constexpr int64_t heldBytes = int64_t{3} << 29;
/// One sample in this many is held out.
static constexpr size_t holdOutPeriod = 5;

std::vector<size_t> quantizer::spread(ArrayRef<size_t> all, size_t count) {
  count = std::min(count, all.size());
  std::vector<size_t> picked(count);
  for (size_t n = 0; n < count; ++n)
    picked[n] = all[(2 * n + 1) * all.size() / (2 * count)];
  return picked;
}

/// The most elements that are live at once in one inference.
static int64_t peakElements(Block &body) {
  DenseSet<Value> live;
  int64_t elements = 0, peak = 1;
  for (Operation &op : llvm::reverse(body)) {
    for (Value operand : op.getOperands())
      if (!isConstant(operand) && live.insert(operand).second)
        elements += sizeOf(operand);
    peak = std::max(peak, elements);
    for (Value result : op.getResults())
      if (live.erase(result))
        elements -= sizeOf(result);
  }
  return peak;
}

void Job::divideSamples() {
  // A fit holds the float and the quantized tensors of each sample.
  size_t room = heldBytes / (2 * sizeof(Word) * peakElements(body()));
  std::vector<size_t> held = spread(llvm::to_vector(llvm::seq(samples.size())),
                                    std::clamp(room, leastFitted, mostHeld));
  if (held.size() < leastFitted || options.rounding || options.timingOnly) {
    measured = held;
    return;
  }
  measured = spread(held, llvm::divideCeil(held.size(), holdOutPeriod));
  std::ranges::set_difference(held, measured, std::back_inserter(fitted));
}

std::vector<ProductOpInterface> Job::products() const {
  std::vector<ProductOpInterface> found;
  for (auto op : body().getOps<ProductOpInterface>())
    if (holdsFloats(op.getWeights()))
      found.push_back(op);
  return found;
}

Requirements Job::requirementsOf(ProductOpInterface op) const {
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
  Requirement input{choice.activations.value_or(FormatName())};
  if (!choice.activations && weights.isPower())
    input = {{FormatKind::Fixed, 8}, /*anyWidth=*/true};
  for (Requirement *operand : {&input, &weights})
    if (operand->isPower())
      operand->terms = choice.terms;
  return {input, weights};
}

double Job::work() const {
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

llvm::Expected<std::vector<Inputs>> Job::read(const Interpreter &interpreter,
                                              ArrayRef<size_t> indices) const {
  std::vector<Inputs> all;
  for (size_t index : indices) {
    llvm::Expected<std::vector<HostArray>> arrays = samples.read(index);
    if (!arrays)
      return arrays.takeError();
    llvm::Expected<Inputs> inputs = interpreter.toArguments(*arrays);
    if (!inputs)
      return inputs.takeError();
    all.push_back(std::move(*inputs));
  }
  return all;
}

Value quantizer::makeConstant(Operation *user, const Tensor &tensor) {
  OpBuilder builder(user);
  return ConstantOp::create(builder, user->getLoc(), tensor);
}

void quantizer::replaceConstant(OpOperand &use, Value value) {
  Value old = use.get();
  use.set(value);
  if (old.use_empty())
    old.getDefiningOp()->erase();
}
