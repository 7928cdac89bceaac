// Peephole rules for elementwise operators. Each rule rewrites one operator in
// place, taking in its producers, and says whether it did.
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

static bool become(ElementwiseOp op, VectorOp kind, ArrayRef<Value> operands) {
  op.setKind(kind);
  setOperands(op, operands);
  return true;
}

/// The operator of this kind that defines a value, if it has no clamp.
static ElementwiseOp unclamped(Value value, VectorOp kind) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  return op && op.getKind() == kind && !op.getBounds() ? op : nullptr;
}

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
  Constants make(op);
  auto combine = [&](VectorOp kind, Value a, Value b) {
    return a && b ? make.fold(kind, {a, b}) : a ? a : b;
  };
  Value scale = combine(Mul, inner->scale, outer->scale);
  Value offset = combine(
      Add, inner->offset ? combine(Mul, inner->offset, outer->scale) : Value(),
      outer->offset);
  std::array parts{inner->scale, inner->offset, outer->scale, outer->offset};
  if (!isGoodMerge(scale, parts) || !isGoodMerge(offset, parts))
    return false;
  if (scale && offset)
    return become(op, MulAdd, {inner->input, scale, offset});
  return become(op, scale ? Mul : Add, {inner->input, scale ? scale : offset});
}

/// A value as another one times a number.
static std::pair<Value, float> asMultiple(Value value) {
  if (std::optional<Affine> affine = Affine::match(value))
    if (std::optional<float> factor = affine->factor())
      return {affine->input, *factor};
  return {value, 1};
}

/// SiLU and GELU are `x * (f(u) + 1) * a` with `u = x * c`, which is
/// `(u * f(u) + u) * (a / c)`. Both factors then fold into the products around.
static bool shortenGate(ElementwiseOp op) {
  if (op.getKind() != Mul || !isFloat(op))
    return false;
  for (unsigned side : {0, 1}) {
    std::optional<Affine> gate = Affine::matchInner(op.getOperand(side));
    if (!gate || !gate->offset)
      continue;
    std::optional<float> a = splatOf(gate->offset);
    auto function = gate->input.getDefiningOp<ElementwiseOp>();
    if (!a || a != (gate->scale ? splatOf(gate->scale) : 1) || !function ||
        !llvm::is_contained({Tanh, Erf}, function.getKind()))
      continue;
    Value u = function.getOperand(0);
    auto [x, c] = asMultiple(u);
    auto [gated, b] = asMultiple(op.getOperand(1 - side));
    if (x != gated || u.getType() != op.getType() || !std::isnormal(*a * b / c))
      continue;
    OpBuilder builder(op);
    Value shortened =
        ElementwiseOp::create(builder, op.getLoc(), op.getType(), MulAdd,
                              ValueRange{u, function, u}, DenseF32ArrayAttr());
    return become(op, Mul, {shortened, Constants(op).scalar(*a * b / c)});
  }
  return false;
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

/// The operators whose last bits could decide a whole step of a later result.
/// A product ends the search, since quantizing changes more than that.
static DenseSet<Operation *> findDecisive(func::FuncOp model) {
  DenseSet<Operation *> decisive;
  for (Operation &op : llvm::reverse(model.front())) {
    auto elementwise = dyn_cast<ElementwiseOp>(op);
    if (elementwise &&
        (isInt(elementwise) ||
         llvm::is_contained({Floor, Ceil, Round, Equal, Less, LessEqual},
                            elementwise.getKind())))
      decisive.insert(&op);
    if (decisive.contains(&op) && !isa<ProductOpInterface>(op))
      for (Value operand : op.getOperands())
        decisive.insert(operand.getDefiningOp());
  }
  return decisive;
}

static void combineElementwise(func::FuncOp model) {
  DenseSet<Operation *> decisive = findDecisive(model);
  // A rule erases only operators before the one that it rewrites.
  for (ElementwiseOp op : llvm::to_vector(model.getOps<ElementwiseOp>())) {
    bool exact = decisive.contains(op);
    while (
        putConstantLast(op) || subtractByAdding(op) || copyOrClamp(op) ||
        readThroughCopy(op) || convertAtSource(op) || cancelZeroPoint(op) ||
        divideByMultiplying(op, exact) ||
        (!exact && (mergeAffine(op) || shortenGate(op) || fuseMultiplyAdd(op))))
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
