// Finds where a model's postprocessing begins, and runs it alone.
#include "Calibrate/Postprocessing.h"

#include "Calibrate/Selections.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Whether each of its elements sums up many of another tensor.
static bool isStatistic(Value value) {
  // Fewer squares may all be near zero in a rare sample.
  constexpr int64_t many = 16;
  for (int64_t enough = many * sizeOf(value); sizeOf(value) < enough;) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<ElementwiseOp, ReduceOp, ReshapeOp, TransposeOp>(op))
      return false;
    auto operands = op->getOperands();
    auto computed = llvm::find_if_not(operands, isConstant);
    if (computed == operands.end())
      return false;
    value = *computed;
  }
  return true;
}

/// Whether it ends up only as a divisor, perhaps with an epsilon.
static bool onlyDivides(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    auto elementwise = dyn_cast<ElementwiseOp>(user);
    if (elementwise && elementwise.getKind() == VectorOp::Div &&
        use.getOperandNumber() == 1)
      return true;
    return (elementwise || isMovement(user)) &&
           llvm::count_if(user->getOperands(), std::not_fn(isConstant)) == 1 &&
           onlyDivides(user->getResult(0));
  });
}

/// A normalisation hides no errors. Those of a row go with its size, and in a
/// smaller row of another sample they would count many times over.
static bool normalises(Operation *op) {
  auto root = dyn_cast<ElementwiseOp>(op);
  return root && root.getKind() == VectorOp::Sqrt && isStatistic(root) &&
         onlyDivides(root);
}

static bool isNonlinear(Operation *op) {
  if (normalises(op))
    return false;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() != ReduceKind::Sum;
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  return elementwise && (isFloatOnly(elementwise.getKind()) ||
                         (!holdsFloats(elementwise) &&
                          llvm::any_of(op->getOperands(), holdsFloats)));
}

/// What reaches an exponential or a tanh, unless a division normalises it
/// first.
static DenseSet<Value> squashedValues(ArrayRef<Operation *> ops) {
  DenseSet<Value> squashed;
  for (Operation *op : llvm::reverse(ops)) {
    auto elementwise = dyn_cast<ElementwiseOp>(op);
    VectorOp kind = elementwise ? elementwise.getKind() : VectorOp::Copy;
    if (kind == VectorOp::Exp || kind == VectorOp::Tanh ||
        (squashed.contains(op->getResult(0)) && kind != VectorOp::Div))
      squashed.insert_range(op->getOperands());
  }
  return squashed;
}

Postprocessing::Postprocessing(Block &body) {
  DenseSet<Value> feedsProduct = feedingProducts(body);
  auto isInside = [&](Value value) { return computes(value); };
  for (Operation &op : body.without_terminator()) {
    if (isa<ProductOpInterface>(op) || feedsProduct.contains(op.getResult(0)) ||
        !(isNonlinear(&op) || llvm::any_of(op.getOperands(), isInside)))
      continue;
    for (Value operand : op.getOperands())
      if (!isInside(operand) && !isConstant(operand))
        inputs.insert(operand);
    ops.insert(&op);
  }
  for (Value value : squashedValues(ops.getArrayRef()))
    if (inputs.contains(value) && holdsFloats(value))
      logits.insert(value);
}

double Postprocessing::unsureShare(size_t samples) const {
  // With 8 to 32 samples of the classifiers in bench/few_samples.py, three make
  // the printed ratio hold.
  constexpr double imagined = 3;
  // A sample with many rows of logits has more chances to show unsure ones,
  // though neighbours are alike.
  int64_t rows = INT64_MAX;
  for (Value value : logits)
    rows = std::min(rows, sizeOf(value) / channelsOf(value));
  return imagined / (imagined + static_cast<double>(samples) * std::sqrt(rows));
}

Tensor quantizer::scaleLogits(const Tensor &logits, float scale) {
  std::vector<float> values = logits.toFloats();
  for (float &logit : values)
    logit *= std::isfinite(logit) ? scale : 1;
  return Tensor::fromFloats(logits.shape, values);
}

TensorBatch Postprocessing::start(const TensorBatch &from,
                                  float logitScale) const {
  TensorBatch batch = from.blank();
  for (Value value : inputs) {
    std::vector<Tensor> tensors = from.copyOf(value);
    if (logits.contains(value) && logitScale != 1)
      for (Tensor &tensor : tensors)
        tensor = scaleLogits(tensor, logitScale);
    batch.set(value, std::move(tensors));
  }
  return batch;
}

void Postprocessing::run(TensorBatch &batch, const llvm::SetVector<Value> &kept,
                         const TensorBatch *guide) const {
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    if (guide && candidatesOf(op))
      batch.set(result, guide->copyOf(result));
    else
      batch.run(op);
    batch.release(op, kept);
  }
}
