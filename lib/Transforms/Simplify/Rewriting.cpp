// Rewrite drivers, constants and matchers for the simplifying passes.
#include "Rewriting.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

#include <cmath>

using namespace mlir;

namespace npu::simplify {

/// Constants stay beside their users; --npu-cse merges the equal ones.
static GreedyRewriteConfig leavingConstants() {
  return GreedyRewriteConfig().enableConstantCSE(false);
}

void applyTopDown(func::FuncOp model, RewritePatternSet patterns,
                  RewriterBase::Listener *listener) {
  // A failure says only that no second sweep has confirmed a fixed point.
  std::ignore = applyPatternsGreedily(model, std::move(patterns),
                                      leavingConstants()
                                          .setUseTopDownTraversal()
                                          .setMaxIterations(1)
                                          .setListener(listener));
}

void applyOnceEach(func::FuncOp model, RewritePatternSet patterns) {
  walkAndApplyPatterns(model, std::move(patterns));
  // Going up from the bottom finds all dead code, with no separate sweep for
  // it.
  std::ignore =
      applyPatternsGreedily(model, {},
                            leavingConstants().setRegionSimplificationLevel(
                                GreedySimplifyRegionLevel::Disabled));
}

LogicalResult replaceWith(PatternRewriter &rewriter, ElementwiseOp op,
                          VectorOp kind, ValueRange operands,
                          std::optional<Clamp> newClamp) {
  auto replacement = ElementwiseOp::create(rewriter, op.getLoc(), op.getType(),
                                           kind, operands, op.getBoundsAttr());
  replacement->setDiscardableAttrs(op->getRawDictionaryAttrs());
  if (newClamp)
    replacement.setClamp(*newClamp);
  rewriter.replaceOp(op, replacement);
  return success();
}

ElementwiseOp unclamped(Value value, VectorOp kind) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  return op && op.getKind() == kind && !op.getBounds() ? op : nullptr;
}

bool isReshape(ArrayRef<int64_t> input, ArrayRef<int64_t> order) {
  return llvm::is_sorted(llvm::filter_to_vector(
      order, [&](int64_t axis) { return input[axis] != 1; }));
}

LogicalResult transposeToReshape(TransposeOp op, PatternRewriter &rewriter) {
  if (!isReshape(shapeOf(op.getInput()), op.getPermutation()))
    return failure();
  rewriter.replaceOp(
      op, Origin(op).create<ReshapeOp>(rewriter, op.getType(), op.getInput()));
  return success();
}

bool isFloat(Value value) { return getElementTypeOrSelf(value).isF32(); }

bool isConstant(Value value) { return value.getDefiningOp<ConstantOp>(); }

Tensor tensorOf(Value constant) {
  return constant.getDefiningOp<ConstantOp>().getTensor();
}

std::vector<float> floatsOf(Value constant) {
  return tensorOf(constant).toFloats();
}

std::optional<float> splatOf(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  if (!constant)
    return std::nullopt;
  auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
  if (!splat || !isFloat(value))
    return std::nullopt;
  return splat.getSplatValue<float>();
}

Value makeConstant(OpBuilder &builder, Origin user, const Tensor &tensor) {
  return user.create<ConstantOp>(builder, tensor);
}

Tensor scalarFor(ElementwiseOp op, float value) {
  return Tensor::fromFloats(Shape(op.getType().getRank(), 1), value);
}

Tensor calculate(VectorOp kind, const Tensor &a, const Tensor &b) {
  Shape shape = a.shape;
  for (auto [size, other] : llvm::zip(shape, b.shape))
    size = std::max(size, other);
  return Tensor::elementwise(kind, {&a, &b}, shape, a.format);
}

std::optional<Affine> Affine::match(Value value) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  if (!op || !isFloat(value) || op.getOperand(0).getType() != value.getType() ||
      !llvm::all_of(op.getInputs().drop_front(), [](Value operand) {
        return isConstant(operand) && isFloat(operand);
      }))
    return std::nullopt;
  OperandRange inputs = op.getInputs();
  // Floats from 2^22 on have at most one bit of fraction, so models add such a
  // number in order to round. Merging it with another would undo that.
  if (llvm::is_contained({VectorOp::Add, VectorOp::MulAdd}, op.getKind()) &&
      std::abs(splatOf(inputs.back()).value_or(0)) >= 0x1p22F)
    return std::nullopt;
  switch (op.getKind()) {
  case VectorOp::Copy:
    return Affine{op, inputs[0], {}, {}};
  case VectorOp::Add:
    return Affine{op, inputs[0], {}, inputs[1]};
  case VectorOp::Mul:
    return Affine{op, inputs[0], inputs[1], {}};
  case VectorOp::MulAdd:
    return Affine{op, inputs[0], inputs[1], inputs[2]};
  default:
    return std::nullopt;
  }
}

std::optional<Affine> Affine::matchInner(Value value) {
  std::optional<Affine> affine = match(value);
  if (!affine || affine->op.getBounds() || !value.hasOneUse())
    return std::nullopt;
  return affine;
}

std::optional<float> Affine::factor() const {
  return scale && !offset && !ElementwiseOp(op).getBounds() ? splatOf(scale)
                                                            : std::nullopt;
}

} // namespace npu::simplify
