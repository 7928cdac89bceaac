// --npu-equalize: picks a gain for each class of channels, and applies it.
#include "Calibrate/Record.h"
#include "Equalize/ChannelClasses.h"
#include "Passes.h"

#include "npu/Dialect/Npu/Channels.h"
#include "npu/Interpreter/Windows.h"
#include "npu/Numerics/Strides.h"

#include "llvm/ADT/SetVector.h"

#include <cmath>

namespace npu::quantizer {
#define GEN_PASS_DEF_EQUALIZEPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// An activation such as SiLU has no constant that could take a gain, so each
/// gets a copy, which can become a multiplication.
static std::vector<ElementwiseOp>
insertAmplifiers(const QuantizeContext &context, Profile &profile) {
  ChannelClasses classes(context, profile);
  auto passesGain = [](Operation *user) {
    auto next = dyn_cast<ElementwiseOp>(user);
    return next ? next.getKind() == VectorOp::Add
                : isa<ProductOpInterface, PoolOp>(user) || isMovement(user);
  };
  std::vector<ElementwiseOp> amplifiers;
  for (ElementwiseOp op :
       llvm::to_vector(context.body().getOps<ElementwiseOp>())) {
    if (!holdsFloats(op) || classes.of(op, 0) != 0 || affineOperand(op) ||
        op.getKind() == VectorOp::Add ||
        !llvm::all_of(op->getUsers(), passesGain))
      continue;
    ElementwiseOp copy = insertCopy(op, op, profile);
    op.getResult().replaceAllUsesExcept(copy, copy);
    amplifiers.push_back(copy);
  }
  // A normalisation's result may go on to a residual sum too, which cannot take
  // gains. The products then get a copy of their own.
  auto isProductInput = [](OpOperand &use) {
    auto product = dyn_cast<ProductOpInterface>(use.getOwner());
    return product && hasFilters(product) && use.getOperandNumber() == 0;
  };
  ChannelClasses amplified(context, profile);
  for (ElementwiseOp op :
       llvm::to_vector(context.body().getOps<ElementwiseOp>()))
    if (holdsFloats(op) && amplified.of(op, 0) == 0 && affineOperand(op) &&
        llvm::any_of(op->getUses(), isProductInput) &&
        !llvm::all_of(op->getUses(), isProductInput)) {
      ElementwiseOp copy = insertCopy(op, op, profile);
      op.getResult().replaceUsesWithIf(copy, isProductInput);
      amplifiers.push_back(copy);
    }
  return amplifiers;
}

/// What each channel may reach on new samples. One that is rarely active may
/// pass its peak by far, and nothing of its own shows that. So it is taken to
/// reach as high as any channel did that looked no larger with one sample left
/// out. Sizes are compared by their effect on the outputs, since a channel's
/// own scale is arbitrary.
static std::vector<double> foreseenPeaks(const TensorProfile &tensor) {
  struct Surprise {
    double looked, reached;
  };
  std::vector<Surprise> surprises;
  for (auto [peak, runnerUp, sensitivity] :
       llvm::zip(tensor.peaks, tensor.runnersUp, tensor.sensitivity)) {
    double effect = std::sqrt(sensitivity);
    surprises.push_back({runnerUp * effect, peak * effect});
  }
  std::ranges::sort(surprises, {}, &Surprise::looked);
  for (size_t n = 1; n < surprises.size(); ++n)
    surprises[n].reached =
        std::max(surprises[n].reached, surprises[n - 1].reached);

  std::vector<double> foreseen;
  for (auto [peak, sensitivity] : llvm::zip(tensor.peaks, tensor.sensitivity)) {
    double effect = std::sqrt(sensitivity);
    // The channel itself is among those that looked no larger.
    auto larger = std::ranges::upper_bound(surprises, peak * effect, {},
                                           &Surprise::looked);
    foreseen.push_back(effect > 0 ? std::prev(larger)->reached / effect : peak);
  }
  return foreseen;
}

namespace {
/// What the products that read a class of channels ask of its gain.
struct Bounds {
  /// Enough to leave its noise no more than the other channels'.
  double wanted = 1;
  /// The most that keeps it under its tensor's peak.
  double room = 0x1p20;
  /// A further gain, with which the whole tensor fills its format.
  double fill = 2;
};
} // namespace

/// Tightens the bounds of each channel of a product's input.
static void boundGains(const QuantizeContext &context,
                       const TensorProfile &tensor, int64_t positions,
                       function_ref<Bounds &(int64_t channel)> boundsOf) {
  // Zeros are never rounded, so a channel that is mostly idle has little noise.
  std::vector<double> exposure;
  for (auto [sensitivity, nonzeros] :
       llvm::zip(tensor.sensitivity, tensor.nonzeros))
    exposure.push_back(sensitivity * nonzeros);
  // The noise of rounding, were every channel as large as the peak.
  double peak = tensor.peak(), even = 0;
  for (auto [own, exposed] : llvm::zip(tensor.peaks, exposure))
    even += exposed * std::pow(own / peak, 2);
  if (!(even > 0))
    return;
  // Equalising risks saturation, so it must gain 3 dB. With few positions the
  // risk is greater and 16 bits cost little, so it must gain 12.
  constexpr int64_t manyPositions = 16;
  double worthTheRisk = positions >= manyPositions ? 2 : 16;
  bool isUneven = llvm::sum_of(exposure) > worthTheRisk * even;
  // Gains past this would remove under a decibel.
  double share = even / static_cast<double>(tensor.peaks.size()) / 6;
  // The fewer the samples and positions, the more a tensor or a channel may
  // pass its peak. The factors keep the detectors' test pictures from
  // saturating.
  double doubt = 1 / std::sqrt(static_cast<double>(context.distinct.size()));
  double range = peak * (1 + 3 * doubt);
  double channelMargin =
      1 + doubt * (1.5 + 8.5 / std::sqrt(static_cast<double>(positions)));
  for (auto [channel, own, foreseen, exposed] :
       llvm::enumerate(tensor.peaks, foreseenPeaks(tensor), exposure)) {
    auto &[wanted, room, fill] = boundsOf(static_cast<int64_t>(channel));
    fill = std::min(fill, std::ldexp(2.0, std::ilogb(range)) / range);
    room = std::min({room, peak / own / channelMargin, peak / foreseen});
    if (own > 0 && isUneven)
      wanted = std::max(wanted, std::sqrt(exposed / share));
  }
}

/// A gain for each class. Filling a format is not worth an operation, so those
/// that need one of the `amplifiers` go without.
static std::vector<float> chooseGains(const QuantizeContext &context,
                                      const Profile &profile,
                                      const ChannelClasses &classes,
                                      ArrayRef<ElementwiseOp> amplifiers) {
  std::vector<std::optional<Bounds>> bounds(classes.size());
  for (ProductOpInterface op : context.products())
    boundGains(context, profile.tensors.at(op.getInput()),
               sizeOf(op.getInput()) / channelsOf(op.getInput()),
               [&](int64_t channel) -> Bounds & {
                 std::optional<Bounds> &entry =
                     bounds[classes.of(op.getInput(), channel)];
                 return entry ? *entry : entry.emplace();
               });
  for (ElementwiseOp op : amplifiers)
    for (int64_t channel = 0; channel < channelsOf(op); ++channel)
      if (std::optional<Bounds> &entry = bounds[classes.of(op, channel)])
        entry->fill = 1;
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

/// Gives each class its gain, in the model and in the profile.
static void applyGains(const QuantizeContext &context,
                       const ChannelClasses &classes, ArrayRef<float> gains,
                       Profile &profile) {
  auto gainsOf = [&](Value value) {
    return llvm::map_to_vector(llvm::seq(channelsOf(value)), [&](int64_t n) {
      return gains[classes.of(value, n)];
    });
  };
  for (auto &[value, tensor] : profile.tensors)
    for (auto [gain, peak, runnerUp, power, sensitivity] :
         llvm::zip(gainsOf(value), tensor.peaks, tensor.runnersUp,
                   tensor.powers, tensor.sensitivity)) {
      power *= double{gain} * gain;
      peak *= gain;
      runnerUp *= gain;
      sensitivity /= double{gain} * gain;
    }
  for (OpOperand *use : classes.following())
    scaleConstant(*use, gainsOf(use->getOwner()->getResult(0)));
  for (Operation &op : context.body().without_terminator()) {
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
}

static void equalizeChannels(const QuantizeContext &context, Profile &profile) {
  std::vector<ElementwiseOp> amplifiers = insertAmplifiers(context, profile);
  ChannelClasses classes(context, profile);
  applyGains(context, classes,
             chooseGains(context, profile, classes, amplifiers), profile);
  // An amplifier that is still a copy was given no gain.
  for (ElementwiseOp op : amplifiers)
    if (op.getKind() == VectorOp::Copy) {
      profile.tensors.erase(op);
      op.replaceAllUsesWith(op.getInputs()[0]);
      op.erase();
    }
}

namespace npu::quantizer {
namespace {
struct EqualizePass : QuantizerPass<impl::EqualizePassBase<EqualizePass>> {
  using QuantizerPass::QuantizerPass;

  LogicalResult run(QuantizeContext &context) override {
    return rewriteChannels(context, equalizeChannels);
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createEqualize(SharedOptions options) {
  return std::make_unique<EqualizePass>(std::move(options));
}
