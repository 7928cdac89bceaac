// The proof that no accumulator overflows (N8).
#include "Overflow.h"
#include "Tables.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static LogicalResult checkProduct(ProductOpInterface op, const Target &target) {
  auto fail = [&] {
    return emitError(op->getLoc()) << "layer '" << layerName(op) << "' ";
  };
  if (holdsFloats(op.getWeights()))
    return fail() << "multiplies floats, which the matrix unit cannot (N6); "
                     "quantize the model first";
  double filter = isConstant(op.getWeights())
                      ? heaviestFilter(tensorOf(op.getWeights()), op.getDepth())
                      : largestInteger(formatOf(op.getWeights())) *
                            static_cast<double>(op.getDepth());
  double sum = filter * largestInteger(formatOf(op.getInput()));
  if (sum <= accumulatorLimit(target))
    return success();
  return fail() << "needs accumulators of " << std::ilogb(sum) + 2
                << " bits, and the target's have " << target.accumulatorBits
                << " (N8); quantize the model for this target in narrower "
                   "formats, or raise accumulator_bits";
}

LogicalResult npu::checkOverflow(ModuleOp module) {
  return withModel(module, [](func::FuncOp model, const Target &target) {
    for (auto op : model.front().getOps<ProductOpInterface>())
      if (failed(checkProduct(op, target)))
        return failure();
    return success();
  });
}
