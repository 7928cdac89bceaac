// What every pattern does around its formula.
#include "Tosa/Patterns.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace npu::frontend {

LogicalResult TosaConversion::guard(Location location,
                                    function_ref<void()> action) {
  try {
    action();
    return success();
  } catch (const Refusal &thrown) {
    refusal.emplace(location, thrown);
    return failure();
  }
}

LogicalResult TosaConversion::define(Operation *op,
                                     function_ref<Expr()> formula) {
  Origin origin(op);
  if (!origin.layer)
    origin = Origin(NameLoc::get(
        StringAttr::get(op->getContext(),
                        op->getName().stripDialect() + "_" + Twine(position)),
        op->getLoc()));
  ++position;
  model.graph().setOrigin(origin);
  return guard(origin.location, [&] {
    Expr result = formula();
    auto declared = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (declared &&
        failed(verifyCompatibleShape(declared.getShape(), result.shape())))
      refuse("its operands give the shape {0}, not that of {1}",
             str(result.shape()), Type(declared));
    values.define(op->getResult(0), result);
  });
}

} // namespace npu::frontend
