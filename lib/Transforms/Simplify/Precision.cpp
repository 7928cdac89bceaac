// Follows each demand for precision back to the operators that feed it.
#include "Precision.h"

#include "Rewriting.h"

using namespace mlir;

namespace npu::simplify {

using enum VectorOp;

/// The loss that an operator can bear in its own operands.
static Loss toleratedBy(Operation *any) {
  auto op = dyn_cast<ElementwiseOp>(any);
  if (!op)
    return isa<func::ReturnOp>(any) ? Loss::LastBit : Loss::TinyValues;
  // Here an operand's last bit could decide a whole step of the result.
  if (formatOf(op) == Format::int32() ||
      llvm::is_contained({Floor, Ceil, Round, Equal, Less, LessEqual},
                         op.getKind()))
    return Loss::None;
  bool magnifiesTinyValues =
      op.getKind() == Log ||
      (op.getKind() == Div && !isConstant(op.getOperand(1)));
  return magnifiesTinyValues ? Loss::LastBit : Loss::TinyValues;
}

PrecisionAnalysis::PrecisionAnalysis(func::FuncOp model) {
  auto limit = [&](Operation *op, Loss loss) {
    Loss &least = allowed.try_emplace(op, loss).first->second;
    return least = std::min(least, loss);
  };
  for (Operation &op : llvm::reverse(model.front())) {
    Loss loss = limit(&op, toleratedBy(&op));
    // Quantizing a product's operands loses more than any rewrite does.
    if (isa<ProductOpInterface>(op))
      continue;
    for (Value operand : op.getOperands())
      if (Operation *producer = operand.getDefiningOp())
        limit(producer, loss);
  }
}

bool PrecisionAnalysis::allows(Operation *op, Loss loss) const {
  auto found = allowed.find(op);
  return found != allowed.end() && loss <= found->second;
}

void PrecisionAnalysis::notifyOperationReplaced(Operation *op,
                                                ValueRange replacement) {
  // An operator that was there before keeps its own limit.
  if (Operation *next = replacement.front().getDefiningOp())
    allowed.try_emplace(next, allowed.lookup(op));
}

} // namespace npu::simplify
