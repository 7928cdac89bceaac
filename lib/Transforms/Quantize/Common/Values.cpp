// Makes, replaces and inspects constants.
#include "Common/Values.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

SmallVector<Value> quantizer::valuesIn(Block &body) {
  SmallVector<Value> values(body.getArguments());
  for (Operation &op : body.without_terminator())
    values.push_back(op.getResult(0));
  return values;
}

DenseSet<Value> quantizer::feedingProducts(Block &body) {
  DenseSet<Value> feeding;
  for (Operation &op : llvm::reverse(body.without_terminator()))
    if (isa<ProductOpInterface>(op) || feeding.contains(op.getResult(0)))
      feeding.insert_range(op.getOperands());
  return feeding;
}

Value quantizer::makeConstant(Operation *user, const Tensor &tensor) {
  OpBuilder builder(user);
  return Origin(user).create<ConstantOp>(builder, tensor);
}

void quantizer::replaceConstant(OpOperand &use, Value value) {
  Value old = use.get();
  use.set(value);
  if (old.use_empty())
    old.getDefiningOp()->erase();
}

void quantizer::unshareConstant(OpOperand &use) {
  if (isConstant(use.get()) && !use.get().hasOneUse())
    use.set(OpBuilder(use.getOwner())
                .clone(*use.get().getDefiningOp())
                ->getResult(0));
}

Difference quantizer::differenceOf(ArrayRef<const Tensor *> wanted,
                                   ArrayRef<const Tensor *> got) {
  Difference sum;
  for (auto [first, second] : llvm::zip_equal(wanted, got))
    for (auto [want, have] : llvm::zip(first->toFloats(), second->toFloats()))
      sum.add(want, have);
  return sum;
}

float quantizer::peakOf(ArrayRef<float> values) {
  float peak = 0;
  for (float value : values)
    peak = std::max(peak, std::abs(value));
  return peak;
}

bool quantizer::allFinite(ArrayRef<float> values) {
  return llvm::all_of(values, [](float value) { return std::isfinite(value); });
}
