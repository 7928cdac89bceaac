// Makes, replaces and inspects constants.
#include "Values.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

Value quantizer::makeConstant(Operation *user, const Tensor &tensor) {
  OpBuilder builder(user);
  return ConstantOp::create(builder, user->getLoc(), tensor);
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

float quantizer::peakOf(ArrayRef<float> values) {
  float peak = 0;
  for (float value : values)
    peak = std::max(peak, std::abs(value));
  return peak;
}

bool quantizer::allFinite(ArrayRef<float> values) {
  return llvm::all_of(values, [](float value) { return std::isfinite(value); });
}
