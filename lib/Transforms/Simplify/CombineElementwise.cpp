// Peephole patterns for elementwise operators. Each one replaces an operator,
// and may absorb its producers.
#include "Gates.h"
#include "Precision.h"
#include "Rewriting.h"
#include "npu/Transforms/Simplify.h"

#include <cmath>

namespace npu {
#define GEN_PASS_DEF_COMBINEELEMENTWISE
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;
using enum VectorOp;

static bool isInt(Value value) { return formatOf(value) == Format::int32(); }

/// One clamp with the effect of two in turn.
static Clamp then(Clamp first, Clamp second) {
  return {second(first.low), second(first.high)};
}

// These patterns keep every bit.

static LogicalResult putConstantLast(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  if (!llvm::is_contained({Add, Mul, MulAdd, Min, Max}, op.getKind()) ||
      !isConstant(op.getOperand(0)) || isConstant(op.getOperand(1)))
    return failure();
  SmallVector<Value> operands(op.getInputs());
  std::swap(operands[0], operands[1]);
  return replaceWith(rewriter, op, op.getKind(), operands);
}

static LogicalResult subtractByAdding(ElementwiseOp op,
                                      PatternRewriter &rewriter) {
  if (op.getKind() != Sub || !isConstant(op.getOperand(1)) ||
      !isFloat(op.getOperand(1)))
    return failure();
  Tensor negated =
      calculate(Mul, tensorOf(op.getOperand(1)), scalarFor(op, -1));
  return replaceWith(rewriter, op, Add,
                     {op.getOperand(0), makeConstant(rewriter, op, negated)});
}

/// `x + 0`, `x * 1`, and `min` or `max` with one number, are copies.
static LogicalResult copyOrClamp(ElementwiseOp op, PatternRewriter &rewriter) {
  if (arity(op.getKind()) != 2 || !isFloat(op.getOperand(0)))
    return failure();
  std::optional<float> value = splatOf(op.getOperand(1));
  if (!value || std::isnan(*value))
    return failure();
  std::optional<Clamp> clamp;
  if (op.getKind() == Max)
    clamp = then({.low = *value}, op.getClamp());
  else if (op.getKind() == Min)
    clamp = then({.high = *value}, op.getClamp());
  else if (!(op.getKind() == Add && value == 0) &&
           !(op.getKind() == Mul && value == 1))
    return failure();
  return replaceWith(rewriter, op, Copy, op.getOperand(0), clamp);
}

/// Skips a copy that only broadcasts, since every operator does that itself. It
/// also skips a conversion to float, if the operator computes in floats anyway.
static LogicalResult readThroughCopy(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    ElementwiseOp copy = unclamped(input, Copy);
    if (!copy)
      continue;
    SmallVector<Value> operands(op.getInputs());
    Value source = operands[index] = copy.getOperand(0);
    bool staysFloat =
        isFloatOnly(op.getKind()) || llvm::any_of(operands, simplify::isFloat);
    if (formatOf(source) == formatOf(input) || (isFloat(input) && staysFloat))
      return replaceWith(rewriter, op, op.getKind(), operands);
  }
  return failure();
}

/// Merges a conversion to integers with the operator that computes its input.
static LogicalResult convertAtSource(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  Value input = op.getOperand(0);
  auto source = input.getDefiningOp<ElementwiseOp>();
  if (op.getKind() != Copy || !isInt(op) || !source || !isFloat(input) ||
      !input.hasOneUse() || shapeOf(input) != shapeOf(op) ||
      llvm::none_of(source.getInputs(), simplify::isFloat))
    return failure();
  return replaceWith(rewriter, op, source.getKind(), source.getInputs(),
                     then(source.getClamp(), op.getClamp()));
}

/// QuantizeLinear adds a zero point to whole numbers, and DequantizeLinear
/// subtracts it again. What remains is a rounding and a clamp.
static LogicalResult cancelZeroPoint(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  auto source = op.getOperand(0).getDefiningOp<ElementwiseOp>();
  if (!source || !isInt(source) || !isFloat(op) || op.getBounds() ||
      !llvm::is_contained({Add, Copy}, op.getKind()))
    return failure();
  std::optional<float> taken =
      op.getKind() == Add ? splatOf(op.getOperand(1)) : 0;
  bool isShifted = source.getKind() == Add;
  std::optional<float> zero = isShifted ? splatOf(source.getOperand(1)) : 0;
  ElementwiseOp round =
      isShifted ? unclamped(source.getOperand(0), Round) : source;
  Clamp range = source.getClamp();
  // Up to the range of 16-bit quantization, every sum here is exact in floats.
  auto isSmallWhole = [](float x) {
    return std::abs(x) <= 0x1p16F && x == std::floor(x);
  };
  if (!round || round.getKind() != Round || !zero || taken != -*zero ||
      !llvm::all_of(std::array{*zero, range.low, range.high}, isSmallWhole))
    return failure();
  return replaceWith(rewriter, op, Round, round.getOperand(0),
                     Clamp{range.low - *zero, range.high - *zero});
}

/// Replaces a copy by its input, whose operator takes over any clamp.
static LogicalResult eraseCopy(ElementwiseOp op, PatternRewriter &rewriter) {
  Value input = op.getOperand(0);
  if (op.getKind() != Copy || input.getType() != op.getType() || !isFloat(op))
    return failure();
  if (op.getBounds()) {
    auto source = input.getDefiningOp<ClampedOpInterface>();
    if (!source || !input.hasOneUse())
      return failure();
    rewriter.modifyOpInPlace(source, [&] {
      source.setClamp(then(source.getClamp(), op.getClamp()));
    });
  }
  rewriter.replaceOp(op, input);
  return success();
}

// These may change the last bit.

/// `x / c` is `x * (1 / c)`. That is exact if `c` is a power of two.
template <Loss loss>
static LogicalResult divideByMultiplying(ElementwiseOp op,
                                         PatternRewriter &rewriter) {
  if (op.getKind() != Div || !isConstant(op.getOperand(1)) ||
      !isFloat(op.getOperand(1)))
    return failure();
  Tensor divisors = tensorOf(op.getOperand(1));
  for (float divisor : divisors.toFloats()) {
    int exponent = 0;
    if (!std::isnormal(1 / divisor) ||
        (loss == Loss::None &&
         std::abs(std::frexp(divisor, &exponent)) != 0.5F))
      return failure();
  }
  Tensor factors = calculate(Div, scalarFor(op, 1), divisors);
  return replaceWith(rewriter, op, Mul,
                     {op.getOperand(0), makeConstant(rewriter, op, factors)});
}

/// A divisor that is broadcast is inverted once. A root's inverse is never
/// subnormal, nor infinite unless the root is 0, so this takes only those.
static LogicalResult divideByInverse(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  auto root = op.getKind() == Div
                  ? op.getOperand(1).getDefiningOp<ElementwiseOp>()
                  : nullptr;
  if (!root || root.getKind() != Sqrt || root.getBounds() || !isFloat(root) ||
      2 * elementCount(shapeOf(root)) > elementCount(shapeOf(op)))
    return failure();
  Value one = makeConstant(rewriter, op, scalarFor(op, 1));
  Value inverse = Origin(op).create<ElementwiseOp>(
      rewriter, root.getType(), Div, ValueRange{one, root}, nullptr);
  return replaceWith(rewriter, op, Mul, {op.getOperand(0), inverse});
}

namespace {
/// A scale or an offset, which becomes a constant only once a match is certain.
struct Coefficient {
  Tensor tensor;
  /// The constant that already holds it, if any.
  Value constant;
};
using MaybeCoefficient = std::optional<Coefficient>;
} // namespace

static MaybeCoefficient coefficientOf(Value constant) {
  if (!constant)
    return std::nullopt;
  return Coefficient{tensorOf(constant), constant};
}

/// The sum or product of those that are present.
static MaybeCoefficient combine(VectorOp kind, const MaybeCoefficient &a,
                                const MaybeCoefficient &b) {
  if (a && b)
    return Coefficient{calculate(kind, a->tensor, b->tensor), {}};
  return a ? a : b;
}

/// Whether a merged constant is no larger than its parts, and has not
/// overflowed or underflowed.
static bool isGoodMerge(const Tensor &merged, ArrayRef<Value> parts) {
  return llvm::any_of(parts,
                      [&](Value part) {
                        return part && shapeOf(part) == ArrayRef(merged.shape);
                      }) &&
         llvm::all_of(merged.toFloats(),
                      [](float x) { return x == 0 || std::isnormal(x); });
}

/// `(x * a + b) * c + d` is `x * (a * c) + (b * c + d)`.
static LogicalResult mergeAffine(ElementwiseOp op, PatternRewriter &rewriter) {
  std::optional<Affine> outer = Affine::match(op);
  auto inner = outer ? Affine::matchInner(outer->input) : std::nullopt;
  if (!inner || (!outer->scale && !outer->offset))
    return failure();
  std::array parts{inner->scale, inner->offset, outer->scale, outer->offset};
  if (llvm::any_of(parts, [](Value part) {
        return part && elementCount(shapeOf(part)) > mostNewElements &&
               !hasFreeSizes(part.getDefiningOp());
      }))
    return failure();
  MaybeCoefficient a = coefficientOf(inner->scale),
                   b = coefficientOf(inner->offset);
  MaybeCoefficient c = coefficientOf(outer->scale),
                   d = coefficientOf(outer->offset);
  MaybeCoefficient scale = combine(Mul, a, c);
  MaybeCoefficient offset = b ? combine(Add, combine(Mul, b, c), d) : d;
  if ((scale && !isGoodMerge(scale->tensor, parts)) ||
      (offset && !isGoodMerge(offset->tensor, parts)))
    return failure();
  // `(x - mean) * scale` subtracts exactly, however large the mean. Multiplied
  // out, it would round two large numbers, and keep only their difference. Up
  // to this offset, a result near 1 loses at most 10 of its 24 bits.
  constexpr float largestOffset = 1024;
  if (b && c && offset && llvm::any_of(offset->tensor.toFloats(), [](float x) {
        return std::abs(x) > largestOffset;
      }))
    return failure();

  SmallVector<Value, 3> operands{inner->input};
  auto append = [&](const MaybeCoefficient &merged) {
    if (merged)
      operands.push_back(merged->constant
                             ? merged->constant
                             : makeConstant(rewriter, op, merged->tensor));
  };
  append(scale);
  append(offset);
  VectorOp kind = scale ? Mul : Add;
  return replaceWith(rewriter, op, scale && offset ? MulAdd : kind, operands);
}

static LogicalResult fuseMultiplyAdd(ElementwiseOp op,
                                     PatternRewriter &rewriter) {
  if (op.getKind() != Add || !llvm::all_of(op.getInputs(), simplify::isFloat))
    return failure();
  for (unsigned side : {0, 1}) {
    ElementwiseOp product = unclamped(op.getOperand(side), Mul);
    if (product && product->hasOneUse() && product.getType() == op.getType())
      return replaceWith(rewriter, op, MulAdd,
                         {product.getOperand(0), product.getOperand(1),
                          op.getOperand(1 - side)});
  }
  return failure();
}

namespace {
using Rewrite = LogicalResult (*)(ElementwiseOp, PatternRewriter &);

/// A rewrite that applies only where the precision that it loses is not needed.
struct ElementwisePattern : OpRewritePattern<ElementwiseOp> {
  ElementwisePattern(MLIRContext *context, PatternBenefit benefit,
                     const PrecisionAnalysis &precision, Rewrite rewrite,
                     Loss loss)
      : OpRewritePattern(context, benefit), precision(precision),
        rewrite(rewrite), loss(loss) {}

  LogicalResult matchAndRewrite(ElementwiseOp op,
                                PatternRewriter &rewriter) const override {
    return precision.allows(op, loss) ? rewrite(op, rewriter) : failure();
  }

  const PrecisionAnalysis &precision;
  Rewrite rewrite;
  Loss loss;
};
} // namespace

/// Where several apply, the first wins.
constexpr std::pair<Rewrite, Loss> rewrites[] = {
    {putConstantLast, Loss::None},
    {subtractByAdding, Loss::None},
    {copyOrClamp, Loss::None},
    {readThroughCopy, Loss::None},
    {convertAtSource, Loss::None},
    {cancelZeroPoint, Loss::None},
    {divideByMultiplying<Loss::None>, Loss::None},
    {divideByMultiplying<Loss::LastBit>, Loss::LastBit},
    {divideByInverse, Loss::LastBit},
    {mergeAffine, Loss::LastBit},
    {gateByTanh, Loss::TinyValues},
    {shortenGate, Loss::LastBit},
    {fuseMultiplyAdd, Loss::LastBit},
    {eraseCopy, Loss::None},
};

namespace {
struct CombineElementwise
    : npu::impl::CombineElementwiseBase<CombineElementwise> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model))
      return signalPassFailure();
    PrecisionAnalysis precision(*model);
    RewritePatternSet patterns(&getContext());
    unsigned benefit = std::size(rewrites);
    for (auto [rewrite, loss] : rewrites)
      patterns.add<ElementwisePattern>(&getContext(), benefit--, precision,
                                       rewrite, loss);
    applyTopDown(*model, std::move(patterns), &precision);
  }
};
} // namespace
