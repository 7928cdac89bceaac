// Picks a gain for each class of channels, and applies it.
#include "Equalize.h"

#include "ChannelClasses.h"

#include "npu/Dialect/Npu/Channels.h"
#include "npu/Interpreter/Windows.h"
#include "npu/Numerics/Strides.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// An activation such as SiLU has no constant that could take a gain, so each
/// gets a copy, which can become a multiplication.
static std::vector<ElementwiseOp> insertAmplifiers(const Job &job,
                                                   Profile &profile) {
  ChannelClasses classes(job, profile);
  auto passesGain = [](Operation *user) {
    auto next = dyn_cast<ElementwiseOp>(user);
    return next ? next.getKind() == VectorOp::Add
                : isa<ProductOpInterface, PoolOp>(user) || isMovement(user);
  };
  std::vector<ElementwiseOp> amplifiers;
  for (ElementwiseOp op : llvm::to_vector(job.body().getOps<ElementwiseOp>())) {
    if (!holdsFloats(op) || classes.of(op, 0) != 0 || affineOperand(op) ||
        op.getKind() == VectorOp::Add ||
        !llvm::all_of(op->getUsers(), passesGain))
      continue;
    ElementwiseOp copy = insertCopy(op, op.getLoc(), profile);
    op.getResult().replaceAllUsesExcept(copy, copy);
    amplifiers.push_back(copy);
  }
  return amplifiers;
}

/// A channel that is rarely active may pass its peak by far, so only very
/// uneven tensors are equalised, and a channel stays well under its tensor's
/// peak. The whole tensor then grows to fill its format, unless that is
/// `costly`.
static std::vector<float> chooseGains(const Job &job, const Profile &profile,
                                      const ChannelClasses &classes,
                                      const llvm::BitVector &costly) {
  constexpr double mostGain = 0x1p20, worthTheRisk = 16;
  double doubt = 1 / std::sqrt(static_cast<double>(job.samples.size()));
  struct Bounds {
    double wanted = 1, room = mostGain, fill = 2;
  };
  std::vector<std::optional<Bounds>> bounds(classes.size());
  for (ProductOpInterface op : job.products()) {
    const TensorProfile &tensor = profile.tensors.at(op.getInput());
    // The noise of rounding, were every channel as large as the peak.
    double peak = tensor.peak(), even = 0;
    for (auto [own, sensitivity] : llvm::zip(tensor.peaks, tensor.sensitivity))
      even += sensitivity * std::pow(own / peak, 2);
    if (!(even > 0))
      continue;
    bool isUneven = llvm::sum_of(tensor.sensitivity) > worthTheRisk * even;
    double share = even / static_cast<double>(tensor.peaks.size()) / 2;
    double range = peak * (1 + 3 * doubt);
    for (auto [channel, own, sensitivity] :
         llvm::enumerate(tensor.peaks, tensor.sensitivity)) {
      unsigned n = classes.of(op.getInput(), static_cast<int64_t>(channel));
      std::optional<Bounds> &entry = bounds[n];
      auto &[wanted, room, fill] = entry ? *entry : entry.emplace();
      fill = costly[n]
                 ? 1
                 : std::min(fill, std::ldexp(2.0, std::ilogb(range)) / range);
      room = std::min(room, peak / own / (1 + 10 * doubt));
      if (own > 0 && isUneven)
        wanted = std::max(wanted, std::sqrt(sensitivity / share));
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
  scaleConstant(scaleUse(op), result);
  scaleConstant(biasUse(op), result);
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
  replaceConstant(weightsUse(op),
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
  std::vector<ElementwiseOp> amplifiers = insertAmplifiers(job, profile);
  ChannelClasses classes(job, profile);
  llvm::BitVector costly(classes.size());
  for (ElementwiseOp op : amplifiers)
    for (int64_t channel = 0; channel < channelsOf(op); ++channel)
      costly.set(classes.of(op, channel));
  std::vector<float> gains = chooseGains(job, profile, classes, costly);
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
  for (Operation &op : job.body().without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    if (auto own = gainsOf(op.getResult(0)); !allOnes(own))
      op.setAttr(channelGainsAttrName,
                 DenseF32ArrayAttr::get(op.getContext(), own));
    if (auto product = dyn_cast<ProductOpInterface>(op))
      rescale(product, gainsOf(product.getInput()), gainsOf(op.getResult(0)));
    if (auto elementwise = dyn_cast<ElementwiseOp>(op))
      if (Value x = affineOperand(elementwise))
        rescale(elementwise, x, gainsOf(x), gainsOf(elementwise));
  }
  for (ElementwiseOp op : amplifiers)
    if (op.getKind() == VectorOp::Copy) {
      profile.tensors.erase(op);
      op.replaceAllUsesWith(op.getInputs()[0]);
      op.erase();
    }
}
