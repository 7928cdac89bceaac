// Folds scales, biases, clamps and padding into convolutions and matmuls.
#include "AroundProducts.h"
#include "Rewriting.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

#include <cmath>

namespace npu {
#define GEN_PASS_DEF_FOLDINTOPRODUCTS
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;

/// A constant's value for each channel, or `absent` for each if it is null.
/// Nothing if it varies along another axis, or is not finite.
static std::optional<std::vector<float>>
perChannel(Value constant, int64_t channels, float absent) {
  std::optional<float> splat = constant ? splatOf(constant) : absent;
  if (!splat && elementCount(shapeOf(constant).drop_back()) != 1)
    return std::nullopt;
  std::vector<float> values = splat ? std::vector{*splat} : floatsOf(constant);
  values.resize(channels, values[0]);
  if (!llvm::all_of(values, [](float x) { return std::isfinite(x); }))
    return std::nullopt;
  return values;
}

/// Whether one float can do the work of two factors.
static bool canMerge(float a, float b) {
  return a == 0 || b == 0 || std::isnormal(a * b);
}

/// Whether a product is in floats, with zero padding and a constant scale and
/// bias.
static bool isFoldable(ProductOpInterface op) {
  return isFloat(op.getInput()) && op.getPaddingValue() == 0 &&
         isConstant(op.getScale()) && isConstant(op.getBias());
}

static void setOutputStage(PatternRewriter &rewriter, ProductOpInterface op,
                           ArrayRef<float> scale, ArrayRef<float> bias,
                           Clamp clamp) {
  auto constant = [&](ArrayRef<float> values) {
    return makeConstant(rewriter, op,
                        Tensor::fromFloats(std::ssize(values), values));
  };
  rewriter.modifyOpInPlace(op, [&] {
    op->setOperands(
        {op.getInput(), op.getWeights(), constant(scale), constant(bias)});
    op.setClamp(clamp);
  });
}

/// Moves one factor for a whole operand into the product's scale.
static LogicalResult foldFactor(PatternRewriter &rewriter,
                                ProductOpInterface op, Value operand) {
  while (operand.hasOneUse() &&
         isa_and_present<ReshapeOp, TransposeOp>(operand.getDefiningOp()))
    operand = operand.getDefiningOp()->getOperand(0);
  std::optional<Affine> affine = Affine::matchInner(operand);
  std::optional<float> factor = affine ? affine->factor() : std::nullopt;
  if (!factor || !std::isnormal(*factor))
    return failure();
  std::vector<float> scale = floatsOf(op.getScale());
  if (!llvm::all_of(scale, std::bind_front(canMerge, *factor)))
    return failure();
  for (float &channel : scale)
    channel *= *factor;
  rewriter.replaceOp(affine->op, affine->input);
  setOutputStage(rewriter, op, scale, floatsOf(op.getBias()), op.getClamp());
  return success();
}

/// `clamp(product(x, w) * a + b)`, with an `a` and a `b` for each channel.
static LogicalResult foldAffineUser(PatternRewriter &rewriter,
                                    ProductOpInterface op) {
  if (!op->hasOneUse() || op.getClamp() != Clamp())
    return failure();
  auto user = dyn_cast<ElementwiseOp>(*op->user_begin());
  std::optional<Affine> affine = user ? Affine::match(user) : std::nullopt;
  if (!affine)
    return failure();
  std::vector<float> scale = floatsOf(op.getScale());
  std::vector<float> bias = floatsOf(op.getBias());
  auto factors = perChannel(affine->scale, std::ssize(scale), 1);
  auto terms = perChannel(affine->offset, std::ssize(scale), 0);
  if (!factors || !terms || !llvm::equal(scale, *factors, canMerge))
    return failure();
  for (auto [own, added, factor, term] :
       llvm::zip(scale, bias, *factors, *terms)) {
    own *= factor;
    added = std::fma(added, factor, term);
  }
  Clamp clamp = user.getClamp();
  rewriter.replaceOp(user, op);
  setOutputStage(rewriter, op, scale, bias, clamp);
  return success();
}

namespace {
struct FoldIntoOutputStage : OpInterfaceRewritePattern<ProductOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ProductOpInterface op,
                                PatternRewriter &rewriter) const override {
    return success(isFoldable(op) &&
                   (succeeded(foldFactor(rewriter, op, op.getInput())) ||
                    succeeded(foldFactor(rewriter, op, op.getWeights())) ||
                    succeeded(foldAffineUser(rewriter, op))));
  }
};
} // namespace

/// Whether it only multiplies each channel by a finite factor.
static bool keepsZeros(const Affine &affine) {
  return affine.scale && !affine.offset &&
         elementCount(shapeOf(affine.scale).drop_back()) == 1 &&
         perChannel(affine.scale, shapeOf(affine.input).back(), 1);
}

/// `conv(pad(x))` or `conv(pad(x) * a)`, where the padding is zeros around the
/// image, and `a` has a factor for each channel.
static LogicalResult foldPadding(ConvOp op, PatternRewriter &rewriter) {
  std::optional<Affine> scaled = Affine::matchInner(op.getInput());
  if (scaled && !keepsZeros(*scaled))
    return failure();
  OpOperand &padded =
      scaled ? scaled->op->getOpOperand(0) : op.getInputMutable();
  auto pad = padded.get().getDefiningOp<PadOp>();
  if (!isFoldable(op) || !pad || !pad.getValue().isZero())
    return failure();
  ArrayRef<int64_t> low = pad.getLow(), high = pad.getHigh(),
                    own = op.getPads();
  if (low[0] + high[0] + low[3] + high[3] != 0)
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.setPads(
        {own[0] + low[1], own[1] + low[2], own[2] + high[1], own[3] + high[2]});
    padded.set(pad.getInput());
    if (scaled)
      scaled->op.getResult().setType(pad.getInput().getType());
  });
  return success();
}

namespace {
struct FoldIntoProducts : npu::impl::FoldIntoProductsBase<FoldIntoProducts> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model))
      return signalPassFailure();
    // Padding goes first, since it may hide a factor of the input.
    RewritePatternSet padding(&getContext()), scaling(&getContext());
    padding.add(foldPadding);
    walkAndApplyPatterns(*model, std::move(padding));
    scaling.add<FoldIntoOutputStage>(&getContext());
    scaling.add(foldSpaceToDepth);
    scaling.add(trimKernel);
    scaling.add(normalizeAfterProduct);
    scaling.add(multiplyIntegers);
    applyTopDown(*model, std::move(scaling));
    // Last, since its reshapes hide a product's neighbours from the others.
    RewritePatternSet sharing(&getContext());
    sharing.add(shareRepeatedWeights);
    applyTopDown(*model, std::move(sharing));
  }
};
} // namespace
