// Constants and small patterns for the simplifying passes.
#include "Rewriting.h"

#include "npu/Interpreter/Interpreter.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <cmath>

using namespace mlir;

namespace npu::simplify {

LogicalResult rewriteModel(ModuleOp module,
                           function_ref<void(func::FuncOp)> rewrite) {
  FailureOr<func::FuncOp> model = getModel(module);
  if (failed(model))
    return failure();
  rewrite(*model);
  return applyPatternsGreedily(*model, FrozenRewritePatternSet(),
                               GreedyRewriteConfig().enableConstantCSE(false));
}

void eraseIfDead(Value value) {
  llvm::SmallSetVector<Value, 4> pending;
  pending.insert(value);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && op->use_empty()) {
      pending.insert_range(op->getOperands());
      op->erase();
    }
  }
}

void setOperands(Operation *op, ArrayRef<Value> operands) {
  // The old operands move to a stand-in, whose erasure then frees each once.
  auto builder = OpBuilder(op);
  auto old = UnrealizedConversionCastOp::create(
      builder, op->getLoc(), op->getResultTypes(), op->getOperands());
  op->setOperands(operands);
  eraseIfDead(old.getResult(0));
}

bool become(ElementwiseOp op, VectorOp kind, ArrayRef<Value> operands) {
  op.setKind(kind);
  setOperands(op, operands);
  return true;
}

ElementwiseOp unclamped(Value value, VectorOp kind) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  return op && op.getKind() == kind && !op.getBounds() ? op : nullptr;
}

bool isFloat(Value value) { return getElementTypeOrSelf(value).isF32(); }

bool isConstant(Value value) { return value.getDefiningOp<ConstantOp>(); }

std::vector<float> floatsOf(Value constant) {
  return constant.getDefiningOp<ConstantOp>().getTensor().toFloats();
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

Value Constants::of(const Tensor &tensor) const {
  OpBuilder builder(user);
  return Origin(user).create<ConstantOp>(builder, tensor);
}

Value Constants::scalar(float value) const {
  return of(
      Tensor::fromFloats(Shape(shapeOf(user->getResult(0)).size(), 1), value));
}

Value Constants::evaluated(Operation *op) const {
  SmallVector<Tensor> tensors;
  for (Value operand : op->getOperands())
    tensors.push_back(operand.getDefiningOp<ConstantOp>().getTensor());
  Value result = of(evaluate(
      op, llvm::to_vector_of<const Tensor *>(llvm::make_pointer_range(tensors)),
      ReducerShape()));
  op->erase();
  return result;
}

Value Constants::fold(VectorOp op, ArrayRef<Value> operands,
                      ArrayRef<int64_t> shape) const {
  Shape result(shape.empty() ? shapeOf(operands[0]) : shape);
  for (Value operand : operands)
    for (auto [size, other] : llvm::zip(result, shapeOf(operand)))
      size = std::max(size, other);
  OpBuilder builder(user);
  return evaluated(Origin(user).create<ElementwiseOp>(
      builder, cast<RankedTensorType>(operands[0].getType()).clone(result), op,
      operands, DenseF32ArrayAttr()));
}

std::optional<Affine> Affine::match(Value value) {
  auto op = value.getDefiningOp<ElementwiseOp>();
  if (!op || !isFloat(value) || op.getOperand(0).getType() != value.getType() ||
      !llvm::all_of(op.getInputs().drop_front(), [](Value operand) {
        return isConstant(operand) && isFloat(operand);
      }))
    return std::nullopt;
  OperandRange inputs = op.getInputs();
  // Adding so large a number is a way to round, which merging would undo.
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
  return scale && !offset && !op->hasAttr("bounds") ? splatOf(scale)
                                                    : std::nullopt;
}

} // namespace npu::simplify
