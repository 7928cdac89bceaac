// --npu-check-overflow: the proof that no accumulator overflows (N8).
#include "Common/Overflow.h"
#include "Common/PowerFormats.h"
#include "Passes.h"

#include <cmath>

namespace npu::quantizer {
#define GEN_PASS_DEF_CHECKOVERFLOWPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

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
  Format weights = formatOf(op.getWeights());
  if (llvm::Error error =
          target.checkProduct(formatOf(op.getInput()).kind, weights.kind,
                              weights.bits, weights.terms()))
    return fail() << "does not suit the target: " << toString(std::move(error))
                  << "; quantize the model for this target";
  double filter =
      isConstant(op.getWeights())
          ? heaviestFilter(tensorOf(op.getWeights()), op.getDepth(),
                           op.hasTermScales())
          : largestInteger(weights) * static_cast<double>(op.getDepth());
  double sum = filter * largestInteger(formatOf(op.getInput()));
  if (sum <= accumulatorLimit(target))
    return success();
  return fail() << "needs accumulators of " << std::ilogb(sum) + 2
                << " bits, and the target's have " << target.accumulatorBits
                << " (N8); quantize the model for this target in narrower "
                   "formats, or raise accumulator_bits";
}

namespace npu::quantizer {
namespace {
struct CheckOverflowPass : impl::CheckOverflowPassBase<CheckOverflowPass> {
  void runOnOperation() override {
    for (ModuleOp module : entriesOf(getOperation())) {
      FailureOr<Target> target = getTarget(module);
      auto check = [&](ProductOpInterface op) {
        return WalkResult(checkProduct(op, *target));
      };
      if (failed(target) || (!isPlanned(module) && failed(getModel(module))) ||
          module.walk(check).wasInterrupted())
        return signalPassFailure();
    }
    markAllAnalysesPreserved();
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> npu::createCheckOverflow() {
  return createCheckOverflowPass();
}
