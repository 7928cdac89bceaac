#include "AroundProducts.h"

#include "Rewriting.h"
#include "npu/Numerics/Strides.h"

#include <set>

using namespace mlir;

namespace npu::simplify {

namespace {
/// Every `steps`th row and column of an image, from `offsets` on.
struct Subsampling {
  Value image;
  std::array<int64_t, 2> offsets = {0, 0}, steps = {1, 1};
};
} // namespace

/// Nothing unless the part reaches across the whole image.
static std::optional<Subsampling> asSubsampling(Value part) {
  Subsampling found{part};
  while (auto slice = found.image.getDefiningOp<SliceOp>()) {
    for (size_t axis : {0, 1}) {
      int64_t step = slice.getSteps()[axis + 1];
      found.offsets[axis] =
          slice.getOffsets()[axis + 1] + found.offsets[axis] * step;
      found.steps[axis] *= step;
    }
    found.image = slice.getInput();
  }
  ArrayRef<int64_t> shape = shapeOf(part);
  Shape whole = {shape[0], shape[1] * found.steps[0], shape[2] * found.steps[1],
                 shape[3]};
  return shapeOf(found.image) == ArrayRef(whole) ? std::optional(found)
                                                 : std::nullopt;
}

LogicalResult foldSpaceToDepth(ConvOp op, PatternRewriter &rewriter) {
  auto concat = op.getInput().getDefiningOp<ConcatOp>();
  if (!concat || concat.getAxis() != 3 || !isFloat(concat) ||
      !isConstant(op.getWeights()) || op.getGroups() != 1 ||
      op.getDilations() != ArrayRef<int64_t>{1, 1})
    return failure();
  SmallVector<Subsampling> parts;
  std::set<std::array<int64_t, 2>> places;
  for (Value input : concat.getInputs()) {
    std::optional<Subsampling> part = asSubsampling(input);
    if (!part || !places.insert(part->offsets).second ||
        (!parts.empty() &&
         (part->image != parts[0].image || part->steps != parts[0].steps)))
      return failure();
    parts.push_back(*part);
  }
  auto [down, across] = parts[0].steps;
  if (std::ssize(parts) != down * across)
    return failure();

  Tensor old = tensorOf(op.getWeights()), wide = old;
  int64_t columns = old.shape[2], run = shapeOf(parts[0].image)[3];
  wide.shape = {old.shape[0], old.shape[1] * down, columns * across, run};
  const Word *next = old.words.data();
  for (int64_t row = 0; row < old.shape[0] * old.shape[1]; ++row)
    for (int64_t column = 0; column < columns; ++column)
      for (const Subsampling &part : parts) {
        int64_t tap =
            ((row * down + part.offsets[0]) * columns + column) * across +
            part.offsets[1];
        std::copy_n(std::exchange(next, next + run), run,
                    &wide.words[tap * run]);
      }
  ArrayRef<int64_t> strides = op.getStrides(), pads = op.getPads();
  Value weights = makeConstant(rewriter, op, wide);
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(parts[0].image);
    op.getWeightsMutable().assign(weights);
    op.setStrides({strides[0] * down, strides[1] * across});
    op.setPads(
        {pads[0] * down, pads[1] * across, pads[2] * down, pads[3] * across});
  });
  return success();
}

LogicalResult trimKernel(ConvOp op, PatternRewriter &rewriter) {
  if (!isFloat(op.getWeights()) || !isConstant(op.getWeights()) ||
      op.getPaddingValue() != 0 || hasFreeSizes(op))
    return failure();
  Window window = op.getWindow();
  Shape shape(shapeOf(op.getWeights())), strides = stridesOf(shape),
                                         pads(op.getPads());
  int64_t first = 0, macs = op.getMacs();
  for (auto [axis, own] : llvm::enumerate(std::array{window.y, window.x})) {
    // The last position's taps reach furthest in, and the first one's least
    // far.
    int64_t reach = (own.output - 1) * own.stride - own.pad;
    int64_t before =
        std::min(std::max<int64_t>(own.dilation - 1 - reach, 0), pads[axis]) /
        own.dilation;
    int64_t beyond = (own.kernel - 1) * own.dilation - own.pad - own.input;
    int64_t after =
        std::min(std::max<int64_t>(beyond + own.dilation, 0), pads[axis + 2]) /
        own.dilation;
    if (before + after >= own.kernel)
      return failure();
    first += before * strides[axis + 1];
    shape[axis + 1] -= before + after;
    pads[axis] -= before * own.dilation;
    pads[axis + 2] -= after * own.dilation;
  }
  if (shapeOf(op.getWeights()) == ArrayRef(shape))
    return failure();
  Tensor whole = tensorOf(op.getWeights());
  // Zero times an infinity is not zero.
  if (!llvm::all_of(whole.toFloats(),
                    [](float weight) { return std::isfinite(weight); }))
    return failure();
  Value weights = makeConstant(
      rewriter, op,
      {shape, whole.format, readBox(&whole.words[first], shape, strides)});
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightsMutable().assign(weights);
    op.setPads(pads);
  });
  if (op.getSourceMacs())
    op.setSourceMacs(std::min(macs, elementCount(shapeOf(op)) * op.getDepth()));
  return success();
}

LogicalResult normalizeAfterProduct(MatMulOp op, PatternRewriter &rewriter) {
  ElementwiseOp normalized = unclamped(op.getInput(), VectorOp::Mul);
  if (!normalized || !normalized->hasOneUse() || !isFloat(normalized) ||
      !isFloat(op) || op.getClamp() != Clamp() || splatOf(op.getBias()) != 0 ||
      (shapeOf(op).back() > op.getDepth() && !hasFreeSizes(op)))
    return failure();
  Value powers = normalized.getOperand(0), factors = normalized.getOperand(1);
  ElementwiseOp exponential = unclamped(powers, VectorOp::Exp);
  if (!exponential || powers.getType() != normalized.getType() ||
      shapeOf(factors).back() != 1)
    return failure();
  // Without its maximum taken off, an exponential has no range.
  ElementwiseOp difference =
      unclamped(exponential.getOperand(0), VectorOp::Sub);
  auto most =
      difference ? difference.getOperand(1).getDefiningOp<ReduceOp>() : nullptr;
  if (!most || most.getKind() != ReduceKind::Max ||
      most.getInput() != difference.getOperand(0))
    return failure();
  rewriter.setInsertionPointAfter(op);
  auto scaled = Origin(op).create<ElementwiseOp>(
      rewriter, op.getType(), VectorOp::Mul, ValueRange{op, factors}, nullptr);
  rewriter.replaceAllUsesExcept(op, scaled, scaled);
  rewriter.modifyOpInPlace(op, [&] { op.getInputMutable().assign(powers); });
  return success();
}

static Value reshaped(OpBuilder &builder, Origin origin, Value value,
                      ArrayRef<int64_t> shape) {
  return origin.create<ReshapeOp>(
      builder, cast<RankedTensorType>(value.getType()).clone(shape), value);
}

LogicalResult shareRepeatedWeights(MatMulOp op, PatternRewriter &rewriter) {
  auto flat = op.getWeights().getDefiningOp<ReshapeOp>();
  auto repeat = flat ? flat.getInput().getDefiningOp<ElementwiseOp>() : nullptr;
  if (!repeat || !flat->hasOneUse() || !repeat->hasOneUse() ||
      shapeOf(repeat).size() < 3 ||
      shapeOf(repeat).take_back(2) != shapeOf(flat).take_back(2))
    return failure();
  Shape once(shapeOf(repeat));
  size_t axis = once.size() - 3;
  int64_t copies = std::exchange(once[axis], 1);
  if (copies == 1 || llvm::any_of(repeat.getInputs(), [&](Value input) {
        return shapeOf(input)[axis] > 1;
      }))
    return failure();

  rewriter.modifyOpInPlace(repeat, [&] {
    repeat.getResult().setType(repeat.getType().clone(once));
  });
  ArrayRef<int64_t> input = shapeOf(op.getInput());
  int64_t sets = input[0] / copies, rows = input[1] * copies,
          channels = shapeOf(op)[2];
  bool isCopy = unclamped(repeat, VectorOp::Copy) &&
                repeat.getOperand(0).getType() == repeat.getType();
  Origin origin(op);
  Value neurons =
      reshaped(rewriter, origin, op.getInput(), {sets, rows, input[2]});
  Value weights =
      reshaped(rewriter, origin, isCopy ? repeat.getOperand(0) : repeat,
               {sets, channels, input[2]});
  Value product = origin.create<MatMulOp>(
      rewriter, op.getType().clone({sets, rows, channels}), neurons, weights,
      op.getScale(), op.getBias(), op.getBoundsAttr(), op.getSourceMacsAttr());
  rewriter.replaceOp(op, reshaped(rewriter, origin, product, shapeOf(op)));
  rewriter.eraseOp(flat);
  return success();
}

static bool isConvertedInteger(Value value) {
  while (isa_and_present<ReshapeOp, TransposeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  ElementwiseOp copy = unclamped(value, VectorOp::Copy);
  return copy && formatOf(copy.getOperand(0)).kind == FormatKind::Int32;
}

LogicalResult multiplyIntegers(MatMulOp op, PatternRewriter &rewriter) {
  if (op.getDepth() != 1 || !isFloat(op.getWeights()) || !isFloat(op) ||
      op.hasTermScales() ||
      !(isConvertedInteger(op.getInput()) ||
        isConvertedInteger(op.getWeights())))
    return failure();
  Origin origin(op);
  auto asRow = [&](Value value, int64_t sets) {
    return reshaped(rewriter, origin, value, {sets, 1, shapeOf(op)[2]});
  };
  Value weights = asRow(op.getWeights(), shapeOf(op.getWeights())[0]);
  Value result =
      origin.create<ElementwiseOp>(rewriter, op.getType(), VectorOp::Mul,
                                   ValueRange{op.getInput(), weights}, nullptr);
  if (splatOf(op.getScale()) != 1 || splatOf(op.getBias()) != 0 ||
      op.getBounds()) {
    std::array operands = {result, asRow(op.getScale(), 1),
                           asRow(op.getBias(), 1)};
    result = origin.create<ElementwiseOp>(
        rewriter, op.getType(), VectorOp::MulAdd, operands, op.getBoundsAttr());
  }
  rewriter.replaceOp(op, result);
  return success();
}

} // namespace npu::simplify
