// Peephole rules for elementwise operators. Each rule rewrites one operator in
// place, taking in its producers, and says whether it did.
#include "Gates.h"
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

static Clamp then(Clamp first, Clamp second) {
  return {second(first.low), second(first.high)};
}

// These rules keep every bit.

static bool putConstantLast(ElementwiseOp op) {
  if (!llvm::is_contained({Add, Mul, MulAdd, Min, Max}, op.getKind()) ||
      !isConstant(op.getOperand(0)) || isConstant(op.getOperand(1)))
    return false;
  SmallVector<Value> operands(op.getInputs());
  std::swap(operands[0], operands[1]);
  return become(op, op.getKind(), operands);
}

static bool subtractByAdding(ElementwiseOp op) {
  if (op.getKind() != Sub || !isConstant(op.getOperand(1)) ||
      !isFloat(op.getOperand(1)))
    return false;
  Constants make(op);
  return become(
      op, Add,
      {op.getOperand(0), make.fold(Mul, {op.getOperand(1), make.scalar(-1)})});
}

/// `x + 0`, `x * 1`, and `min` or `max` with one number, are copies.
static bool copyOrClamp(ElementwiseOp op) {
  if (arity(op.getKind()) != 2 || !isFloat(op.getOperand(0)))
    return false;
  std::optional<float> value = splatOf(op.getOperand(1));
  if (!value || std::isnan(*value))
    return false;
  if (op.getKind() == Max)
    op.setClamp(then({.low = *value}, op.getClamp()));
  else if (op.getKind() == Min)
    op.setClamp(then({.high = *value}, op.getClamp()));
  else if (!(op.getKind() == Add && value == 0) &&
           !(op.getKind() == Mul && value == 1))
    return false;
  return become(op, Copy, op.getOperand(0));
}

/// An operator broadcasts its operands itself, and if it computes in floats
/// whatever they are, it converts them too.
static bool readThroughCopy(ElementwiseOp op) {
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    ElementwiseOp copy = unclamped(input, Copy);
    if (!copy)
      continue;
    SmallVector<Value> operands(op.getInputs());
    Value source = operands[index] = copy.getOperand(0);
    bool staysFloat =
        isFloatOnly(op.getKind()) || llvm::any_of(operands, simplify::isFloat);
    if (formatOf(source) == formatOf(input) || (isFloat(input) && staysFloat))
      return become(op, op.getKind(), operands);
  }
  return false;
}

/// A copy that converts a float takes in the operator that computes it.
static bool convertAtSource(ElementwiseOp op) {
  Value input = op.getOperand(0);
  auto source = input.getDefiningOp<ElementwiseOp>();
  if (op.getKind() != Copy || !isInt(op) || !source || !isFloat(input) ||
      !input.hasOneUse() || shapeOf(input) != shapeOf(op) ||
      llvm::none_of(source.getInputs(), simplify::isFloat))
    return false;
  op.setClamp(then(source.getClamp(), op.getClamp()));
  return become(op, source.getKind(), SmallVector<Value>(source.getInputs()));
}

/// Quantizing adds a zero point to whole numbers, and dequantizing takes it
/// off.
static bool cancelZeroPoint(ElementwiseOp op) {
  auto source = op.getOperand(0).getDefiningOp<ElementwiseOp>();
  if (!source || !isInt(source) || !isFloat(op) || op.getBounds() ||
      !llvm::is_contained({Add, Copy}, op.getKind()))
    return false;
  std::optional<float> taken =
      op.getKind() == Add ? splatOf(op.getOperand(1)) : 0;
  bool isShifted = source.getKind() == Add;
  std::optional<float> zero = isShifted ? splatOf(source.getOperand(1)) : 0;
  ElementwiseOp round =
      isShifted ? unclamped(source.getOperand(0), Round) : source;
  Clamp range = source.getClamp();
  auto isSmallWhole = [](float x) {
    return std::abs(x) <= 0x1p16F && x == std::floor(x);
  };
  if (!round || round.getKind() != Round || !zero || taken != -*zero ||
      !llvm::all_of(std::array{*zero, range.low, range.high}, isSmallWhole))
    return false;
  op.setClamp({range.low - *zero, range.high - *zero});
  return become(op, Round, round.getOperand(0));
}

static bool divideByMultiplying(ElementwiseOp op, bool mustBeExact) {
  if (op.getKind() != Div || !isConstant(op.getOperand(1)) ||
      !isFloat(op.getOperand(1)))
    return false;
  for (float divisor : floatsOf(op.getOperand(1))) {
    int exponent = 0;
    if (!std::isnormal(1 / divisor) ||
        (mustBeExact && std::abs(std::frexp(divisor, &exponent)) != 0.5F))
      return false;
  }
  Constants make(op);
  return become(
      op, Mul,
      {op.getOperand(0), make.fold(Div, {make.scalar(1), op.getOperand(1)})});
}

// These may change the last bit.

/// Whether a merged constant is no larger than its parts, and has not
/// overflowed or underflowed.
static bool isGoodMerge(Value merged, ArrayRef<Value> parts) {
  return !merged ||
         (llvm::any_of(parts,
                       [&](Value part) {
                         return part && part.getType() == merged.getType();
                       }) &&
          llvm::all_of(floatsOf(merged),
                       [](float x) { return x == 0 || std::isnormal(x); }));
}

static bool mergeAffine(ElementwiseOp op) {
  std::optional<Affine> outer = Affine::match(op);
  auto inner = outer ? Affine::matchInner(outer->input) : std::nullopt;
  if (!inner || (!outer->scale && !outer->offset))
    return false;
  std::array parts{inner->scale, inner->offset, outer->scale, outer->offset};
  if (llvm::any_of(parts, [](Value part) {
        return part && elementCount(shapeOf(part)) > mostNewElements;
      }))
    return false;
  Constants make(op);
  auto combine = [&](VectorOp kind, Value a, Value b) {
    return a && b ? make.fold(kind, {a, b}) : a ? a : b;
  };
  Value scale = combine(Mul, inner->scale, outer->scale);
  Value offset = combine(
      Add, inner->offset ? combine(Mul, inner->offset, outer->scale) : Value(),
      outer->offset);
  if (!isGoodMerge(scale, parts) || !isGoodMerge(offset, parts))
    return false;
  // `(x - mean) * scale` subtracts exactly, however large the mean. Multiplied
  // out, it would round two large numbers, and keep only their difference.
  constexpr float largestOffset = 1024;
  if (inner->offset && outer->scale &&
      llvm::any_of(floatsOf(offset),
                   [](float x) { return std::abs(x) > largestOffset; }))
    return false;
  if (scale && offset)
    return become(op, MulAdd, {inner->input, scale, offset});
  return become(op, scale ? Mul : Add, {inner->input, scale ? scale : offset});
}

static bool fuseMultiplyAdd(ElementwiseOp op) {
  if (op.getKind() != Add || !llvm::all_of(op.getInputs(), simplify::isFloat))
    return false;
  for (unsigned side : {0, 1}) {
    ElementwiseOp product = unclamped(op.getOperand(side), Mul);
    if (product && product->hasOneUse() && product.getType() == op.getType())
      return become(op, MulAdd,
                    {product.getOperand(0), product.getOperand(1),
                     op.getOperand(1 - side)});
  }
  return false;
}

/// Replaces a copy by its input, whose operator takes over any clamp.
static void eraseCopy(ElementwiseOp op) {
  Value input = op.getOperand(0);
  if (op.getKind() != Copy || input.getType() != op.getType() || !isFloat(op))
    return;
  if (op.getBounds()) {
    auto source = input.getDefiningOp<ClampedOpInterface>();
    if (!source || !input.hasOneUse())
      return;
    source.setClamp(then(source.getClamp(), op.getClamp()));
  }
  op.replaceAllUsesWith(input);
  op.erase();
}

/// The operators that are sensitive, and those that they are computed from. A
/// product ends the search, since quantizing changes more than any rule here.
static DenseSet<Operation *> findUpstream(func::FuncOp model,
                                          bool (*isSensitive)(Operation *)) {
  DenseSet<Operation *> found;
  for (Operation &op : llvm::reverse(model.front())) {
    if (isSensitive(&op))
      found.insert(&op);
    if (found.contains(&op) && !isa<ProductOpInterface>(op))
      for (Value operand : op.getOperands())
        found.insert(operand.getDefiningOp());
  }
  return found;
}

/// Whether an operand's last bit could decide a whole step of the result.
static bool takesSteps(Operation *any) {
  auto op = dyn_cast<ElementwiseOp>(any);
  return op && (isInt(op) ||
                llvm::is_contained({Floor, Ceil, Round, Equal, Less, LessEqual},
                                   op.getKind()));
}

/// Whether it would show that a tiny operand had become zero.
static bool showsTinyValues(Operation *any) {
  auto op = dyn_cast<ElementwiseOp>(any);
  if (!op)
    return isa<func::ReturnOp>(any);
  return op.getKind() == Log ||
         (op.getKind() == Div && !isConstant(op.getOperand(1)));
}

static void combineElementwise(func::FuncOp model) {
  DenseSet<Operation *> decisive = findUpstream(model, takesSteps);
  DenseSet<Operation *> exposed = findUpstream(model, showsTinyValues);
  auto applyOneRule = [&](ElementwiseOp op) {
    bool exact = decisive.contains(op);
    if (putConstantLast(op) || subtractByAdding(op) || copyOrClamp(op) ||
        readThroughCopy(op) || convertAtSource(op) || cancelZeroPoint(op) ||
        divideByMultiplying(op, exact))
      return true;
    return !exact &&
           (mergeAffine(op) || (!exposed.contains(op) && gateByTanh(op)) ||
            shortenGate(op) || fuseMultiplyAdd(op));
  };
  // A rule erases only operators before the one that it rewrites.
  for (ElementwiseOp op : llvm::to_vector(model.getOps<ElementwiseOp>())) {
    while (applyOneRule(op))
      ;
    eraseCopy(op);
  }
}

namespace {
struct CombineElementwise
    : npu::impl::CombineElementwiseBase<CombineElementwise> {
  void runOnOperation() override {
    if (failed(rewriteModel(getOperation(), combineElementwise)))
      signalPassFailure();
  }
};
} // namespace
