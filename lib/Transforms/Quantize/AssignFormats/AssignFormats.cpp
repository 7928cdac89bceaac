// --npu-assign-formats: lists the formats that each tensor may take, predicts
// their noise, and searches for the cheapest that meet the goal.
#include "AssignFormats/Precisions.h"
#include "AssignFormats/Search.h"
#include "Calibrate/Record.h"
#include "Passes.h"

namespace npu::quantizer {
#define GEN_PASS_DEF_ASSIGNFORMATSPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static FailureOr<FittedModel> assignFormats(QuantizeContext &context) {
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
      search(*evaluator, Choices(CountedRuns(context), groups, layers, tables));
  if (succeeded(best)) {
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
    if (context.products().empty())
      return success();
    FailureOr<FittedModel> best = assignFormats(context);
    if (failed(best))
      return failure();
    getAnalysis<FittedModelCache>().keep(*options, std::move(*best));
    markAnalysesPreserved<FittedModelCache>();
    return success();
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createAssignFormats(SharedOptions options) {
  return std::make_unique<AssignFormatsPass>(std::move(options));
}
