// --npu-assign-formats: lists the formats that each tensor may take, predicts
// their noise, and searches for the cheapest that meet the goal.
#include "AssignFormats/FloatProducts.h"
#include "AssignFormats/Precisions.h"
#include "AssignFormats/Search.h"
#include "Calibrate/Calibrate.h"
#include "Calibrate/Record.h"
#include "Passes.h"

namespace npu::quantizer {
#define GEN_PASS_DEF_ASSIGNFORMATSPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static FailureOr<FittedModel>
assignFormats(QuantizeContext &context,
              std::vector<ProductOpInterface> &inFloat) {
  FailureOr<Profile> profile = readCalibration(context);
  if (failed(profile))
    return failure();
  std::vector<FormatGroup> groups = formGroups(context, *profile);
  FailureOr<Evaluator> evaluator = Evaluator::create(context, *profile);
  if (failed(evaluator))
    return failure();
  const Interpreter &interpreter = evaluator->interpreter;
  if (llvm::Error error = listPrecisions(context, interpreter,
                                         evaluator->inputs, *profile, groups))
    return context.fail(std::move(error));
  std::vector<PlannedLayer> layers = predictWeightNoise(
      context, interpreter,
      evaluator->inputs.take_front(context.planned().size()), *profile, groups);

  std::vector<TableOption> tables =
      listTables(context, interpreter, evaluator->inputs, *profile);
  evaluator->stream = Stream::record(*evaluator);
  FailureOr<FittedModel> best =
      search(*evaluator,
             Choices(CountedRuns(context.model, context.target), groups, layers,
                     tables),
             inFloat);
  if (succeeded(best) && inFloat.empty()) {
    // The conversions that were inserted have profiles too.
    recordTensors(context, *profile);
    best->assignment.record(context);
  }
  return best;
}

namespace npu::quantizer {
namespace {
struct AssignFormatsPass
    : QuantizerPass<impl::AssignFormatsPassBase<AssignFormatsPass>> {
  using QuantizerPass::QuantizerPass;

  LogicalResult run(QuantizeContext &context) override {
    while (!context.products().empty()) {
      std::vector<ProductOpInterface> inFloat;
      FailureOr<FittedModel> best = assignFormats(context, inFloat);
      if (failed(best))
        return failure();
      if (inFloat.empty()) {
        getAnalysis<FittedModelCache>().keep(*options, std::move(*best));
        markAnalysesPreserved<FittedModelCache>();
        break;
      }
      for (ProductOpInterface op : inFloat) {
        emitWarning(op.getLoc()) << "layer '" << layerName(op)
                                 << "' runs in float on the vector unit, since "
                                    "no format of the matrix unit holds it";
        moveToVectorUnit(op);
      }
      if (llvm::Error error = calibrate(context))
        return context.fail(std::move(error));
    }
    return success();
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createAssignFormats(SharedOptions options) {
  return std::make_unique<AssignFormatsPass>(std::move(options));
}
