// Finds the channels that must share a gain, picks gains, and applies them.
#include "Equalize.h"

#include "Exact.h"

#include "npu/Interpreter/Strides.h"
#include "npu/Interpreter/Windows.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Whether clamping commutes with a positive gain.
static bool scalesFreely(Operation *op) {
  auto clamped = dyn_cast<ClampedOpInterface>(op);
  Clamp clamp = clamped ? clamped.getClamp() : Clamp();
  return (clamp.low == 0 || std::isinf(clamp.low)) &&
         (clamp.high == 0 || std::isinf(clamp.high));
}

/// The one computed operand `x` of an operator that is `x * a + b` for some
/// constants, which can take any gain on either side; or null.
static Value affineOperand(ElementwiseOp op) {
  auto computed = llvm::filter_to_vector(
      op.getInputs(), [](Value input) { return !isConstant(input); });
  if (computed.size() != 1 || shapeOf(computed[0]) != shapeOf(op))
    return {};
  VectorOp kind = op.getKind();
  bool isAffine =
      llvm::is_contained(
          {VectorOp::Copy, VectorOp::Add, VectorOp::Sub, VectorOp::Mul},
          kind) ||
      (kind == VectorOp::MulAdd && computed[0] != op.getInputs()[2]) ||
      (kind == VectorOp::Div && computed[0] == op.getInputs()[0]);
  return isAffine ? computed[0] : Value();
}

namespace {
/// Classes of channels that must have the same gain. In class 0 it is 1.
class ChannelClasses {
public:
  ChannelClasses(const Job &job, const Profile &profile);

  unsigned size() const { return classes.getNumClasses(); }
  unsigned of(Value value, int64_t channel) const {
    return classes[node(value, channel)];
  }
  /// The constants that take the gain of their operator's result.
  ArrayRef<OpOperand *> following() const { return followers; }

private:
  unsigned node(Value value, int64_t channel) const {
    auto found = firstNode.find(value);
    return found == firstNode.end()
               ? 0
               : found->second + channel % channelsOf(value);
  }
  bool isPinned(Value value) const {
    return classes.findLeader(node(value, 0)) == 0;
  }
  void pin(ValueRange values);
  void tie(OpOperand &operand);
  void link(Operation *op);
  void linkProduct(ProductOpInterface op);
  bool linkElementwise(ElementwiseOp op);
  void linkMovement(Operation *op);

  const Job &job;
  DenseMap<Value, unsigned> firstNode;
  llvm::IntEqClasses classes;
  std::vector<OpOperand *> followers;
};
} // namespace

ChannelClasses::ChannelClasses(const Job &job, const Profile &profile)
    : job(job) {
  unsigned nodes = 1;
  for (Operation &op : job.body().without_terminator()) {
    Value result = op.getResult(0);
    auto found = profile.tensors.find(result);
    if (found != profile.tensors.end() && !isConstant(result) &&
        found->second.isFinite && !found->second.isWhole && scalesFreely(&op)) {
      firstNode[result] = nodes;
      nodes += channelsOf(result);
    }
  }
  classes.grow(nodes);
  for (Operation &op : job.body())
    link(&op);
  classes.compress();
}

void ChannelClasses::pin(ValueRange values) {
  for (Value value : values)
    for (int64_t channel = 0; channel < channelsOf(value); ++channel)
      classes.join(0, node(value, channel));
}

/// Gives an operand the gains of the result.
void ChannelClasses::tie(OpOperand &operand) {
  Value result = operand.getOwner()->getResult(0);
  if (isConstant(operand.get()) && isa<ElementwiseOp>(operand.getOwner()))
    return followers.push_back(&operand);
  for (int64_t channel = 0; channel < channelsOf(result); ++channel)
    classes.join(node(operand.get(), channel), node(result, channel));
}

void ChannelClasses::link(Operation *op) {
  if (isa<ConstantOp>(op))
    return;
  if (auto product = dyn_cast<ProductOpInterface>(op))
    return linkProduct(product);
  auto pad = dyn_cast<PadOp>(op);
  if (isa<PoolOp, GatherOp>(op))
    return tie(op->getOpOperand(0));
  if (isMovement(op) && (!pad || pad.getValue().isZero()))
    return linkMovement(op);
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  if (elementwise && llvm::all_of(op->getOperands(), holdsFloats) &&
      linkElementwise(elementwise))
    return;
  pin(op->getOperands());
  pin(op->getResults());
}

/// Weights take the gains of the input, unless they are shared or exact.
void ChannelClasses::linkProduct(ProductOpInterface op) {
  Value weights = op.getWeights();
  bool canChange =
      hasFilters(op) && holdsFloats(weights) && weights.hasOneUse();
  if (canChange)
    if (auto exact = ShortWeights::find(tensorOf(weights), op.getDepth())) {
      std::optional<Format> format =
          exact->cheapestFormat(job, job.requirementsOf(op).weights.name, 1);
      canChange = !format || format->terms() > shortSumTerms;
    }
  if (!canChange)
    pin({op.getInput(), weights});
}

bool ChannelClasses::linkElementwise(ElementwiseOp op) {
  if (affineOperand(op))
    return true;
  MutableArrayRef<OpOperand> operands = op->getOpOperands();
  switch (op.getKind()) {
  case VectorOp::Copy:
  case VectorOp::Abs:
  case VectorOp::Add:
  case VectorOp::Sub:
  case VectorOp::Min:
  case VectorOp::Max:
    for (OpOperand &operand : operands)
      tie(operand);
    return true;
  case VectorOp::MulAdd:
    tie(operands[2]);
    [[fallthrough]];
  case VectorOp::Mul:
  case VectorOp::Div: {
    // One factor carries the gain, and the other is a gate.
    bool second = op.getKind() != VectorOp::Div &&
                  shapeOf(operands[1].get()) == shapeOf(op) &&
                  (isPinned(operands[0].get()) ||
                   shapeOf(operands[0].get()) != shapeOf(op));
    tie(operands[second ? 1 : 0]);
    pin(operands[second ? 0 : 1].get());
    return true;
  }
  default:
    return false;
  }
}

/// Moves each element's node, counted from 1, to learn where it goes.
void ChannelClasses::linkMovement(Operation *op) {
  SmallVector<Tensor, 2> nodes;
  for (Value operand : op->getOperands()) {
    int64_t channels = channelsOf(operand);
    std::vector<Word> words(sizeOf(operand));
    for (int64_t n = 0; n < std::ssize(words); ++n)
      words[n] = n < channels ? node(operand, n) + 1 : words[n - channels];
    nodes.push_back({Shape(shapeOf(operand)), Format(), std::move(words)});
  }
  Value result = op->getResult(0);
  Tensor moved = evaluate(
      op, llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(nodes)),
      {});
  size_t channels = channelsOf(result);
  for (auto [n, source] : llvm::enumerate(moved.words))
    if (source != 0 && (n < channels || source != moved.words[n - channels]))
      classes.join(source - 1, node(result, static_cast<int64_t>(n)));
}

/// A channel is amplified until its noise is no more than the others', but
/// stays under its tensor's peak, by a margin for what the samples did not
/// show. The whole tensor then grows to just under a power of two, to fill its
/// format.
static std::vector<float> chooseGains(const Job &job, const Profile &profile,
                                      const ChannelClasses &classes) {
  constexpr double mostGain = 0x1p20;
  double doubt = 1 / std::sqrt(static_cast<double>(job.samples.size()));
  struct Bounds {
    double wanted = 1, room = mostGain, fill = 2;
  };
  std::vector<std::optional<Bounds>> bounds(classes.size());
  for (ProductOpInterface op : job.products()) {
    Value input = op.getInput();
    const TensorProfile &tensor = profile.tensors.at(input);
    double peak = tensor.peak(), even = 0;
    for (auto [own, sensitivity] : llvm::zip(tensor.peaks, tensor.sensitivity))
      even += sensitivity * std::pow(own / peak, 2);
    even /= static_cast<double>(tensor.peaks.size());
    if (!(even > 0))
      continue;
    double range = peak * (1 + 1 * doubt);
    for (auto [channel, own, sensitivity] :
         llvm::enumerate(tensor.peaks, tensor.sensitivity)) {
      std::optional<Bounds> &entry =
          bounds[classes.of(input, static_cast<int64_t>(channel))];
      auto &[wanted, room, fill] = entry ? *entry : entry.emplace();
      fill = std::min(fill, std::ldexp(2.0, std::ilogb(range)) / range);
      if (own > 0) {
        wanted = std::max(wanted, std::sqrt(2 * sensitivity / even));
        room = std::min(room, peak / own / (1 + 4 * doubt));
      }
    }
  }
  std::vector<float> gains(classes.size(), 1);
  for (auto [gain, own] : llvm::drop_begin(llvm::zip(gains, bounds)))
    if (own)
      gain = static_cast<float>(
          own->fill * std::max(1.0, std::min(own->wanted, own->room)));
  return gains;
}

/// `tensor` times a factor for each channel, which it may have broadcast along.
static Tensor scaled(const Tensor &tensor, ArrayRef<float> factors) {
  if (llvm::all_equal(factors))
    factors = factors.take_front();
  Shape shape = tensor.shape;
  if (factors.size() > 1)
    shape.back() = std::ssize(factors);
  std::vector<float> values =
      readBox(tensor.toFloats().data(), shape, stridesOf(tensor.shape));
  for (auto [n, value] : llvm::enumerate(values))
    value *= factors[n % factors.size()];
  return Tensor::fromFloats(shape, values);
}

static bool allOnes(ArrayRef<float> gains) {
  return llvm::count(gains, 1.0F) == std::ssize(gains);
}

static void scaleConstant(OpOperand &use, ArrayRef<float> factors) {
  if (!allOnes(factors))
    replaceConstant(use, scaled(tensorOf(use.get()), factors));
}

static void rescale(ProductOpInterface op, ArrayRef<float> input,
                    ArrayRef<float> result) {
  scaleConstant(op->getOpOperand(2), result);
  scaleConstant(op->getOpOperand(3), result);
  if (allOnes(input))
    return;
  ProductShape shape(op);
  std::vector<float> weights = tensorOf(op.getWeights()).toFloats();
  int64_t run = shape.groupInputs();
  for (int64_t first = 0; first < std::ssize(weights); first += run) {
    int64_t group = first / shape.depth / shape.filters();
    for (int64_t n = 0; n < run; ++n)
      weights[first + n] /= input[group * run + n];
  }
  replaceConstant(op->getOpOperand(1),
                  Tensor::fromFloats(shapeOf(op.getWeights()), weights));
}

/// Rewrites the operator as a multiplication, or a multiply-add, of `x`.
static void rescale(ElementwiseOp op, Value x, ArrayRef<float> input,
                    ArrayRef<float> result) {
  if (allOnes(input) && allOnes(result))
    return;
  SmallVector<Value> old(op.getInputs());
  VectorOp kind = op.getKind();
  bool xIsFirst = old[0] == x;
  Tensor factor = Tensor::fromFloats(Shape(shapeOf(x).size(), 1), 1.0F);
  std::optional<Tensor> addend;
  if (kind == VectorOp::Add || kind == VectorOp::Sub)
    addend = tensorOf(old[xIsFirst ? 1 : 0]);
  else if (kind != VectorOp::Copy)
    factor = tensorOf(old[xIsFirst ? 1 : 0]);
  if (kind == VectorOp::MulAdd)
    addend = tensorOf(old[2]);
  if (kind == VectorOp::Sub) {
    Tensor &subtracted = xIsFirst ? *addend : factor;
    subtracted = scaled(subtracted, -1.0F);
  }

  bool divides = kind == VectorOp::Div;
  std::vector<float> ratios;
  for (auto [from, to] : llvm::zip(input, result))
    ratios.push_back(divides ? from / to : to / from);
  SmallVector<Value> inputs = {x, makeConstant(op, scaled(factor, ratios))};
  if (addend)
    inputs.push_back(makeConstant(op, scaled(*addend, result)));
  if (!divides)
    op.setKind(addend ? VectorOp::MulAdd : VectorOp::Mul);
  op.getInputsMutable().assign(inputs);
  for (Value operand : llvm::SmallSetVector<Value, 3>(old.begin(), old.end()))
    if (operand.use_empty())
      operand.getDefiningOp()->erase();
}

void quantizer::equalizeChannels(const Job &job, Profile &profile) {
  ChannelClasses classes(job, profile);
  std::vector<float> gains = chooseGains(job, profile, classes);
  auto gainsOf = [&](Value value) {
    return llvm::map_to_vector(llvm::seq(channelsOf(value)), [&](int64_t n) {
      return gains[classes.of(value, n)];
    });
  };
  for (auto &[value, tensor] : profile.tensors)
    for (auto [gain, peak, sensitivity] :
         llvm::zip(gainsOf(value), tensor.peaks, tensor.sensitivity)) {
      peak *= gain;
      sensitivity /= double{gain} * gain;
    }
  for (OpOperand *use : classes.following())
    scaleConstant(*use, gainsOf(use->getOwner()->getResult(0)));
  for (Operation &op : job.body()) {
    if (auto product = dyn_cast<ProductOpInterface>(op))
      rescale(product, gainsOf(product.getInput()), gainsOf(op.getResult(0)));
    if (auto elementwise = dyn_cast<ElementwiseOp>(op))
      if (Value x = affineOperand(elementwise))
        rescale(elementwise, x, gainsOf(x), gainsOf(elementwise));
  }
}
