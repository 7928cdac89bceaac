// --npu-fit: rounds the weights to their formats, and makes formats types.
#include "Calibrate/Record.h"
#include "Common/Attributes.h"
#include "Fit/Tolerances.h"
#include "Passes.h"

namespace npu::quantizer {
#define GEN_PASS_DEF_FITPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

static FailureOr<QuantizeResult> fit(QuantizeContext &context,
                                     std::optional<FittedModel> fitted) {
  FailureOr<Profile> profile = readCalibration(context);
  if (failed(profile))
    return failure();
  FailureOr<Evaluator> evaluator = Evaluator::create(context, *profile);
  if (failed(evaluator))
    return failure();
  if (!fitted) {
    FailureOr<FormatAssignment> assignment =
        FormatAssignment::read(context, *profile);
    if (failed(assignment))
      return failure();
    evaluator->stream = Stream::record(*evaluator);
    fitted = FittedModel::fit(*evaluator, std::move(*assignment));
  }

  auto module = context.model->getParentOfType<ModuleOp>();
  setTolerances(module, findTolerances(*evaluator, *fitted));
  if (context.options.timingOnly)
    module->setAttr(timingOnlyAttrName, UnitAttr::get(module.getContext()));
  removeCalibAttrs(context.model);
  apply(*fitted, context.model, context.target);
  return std::move(fitted->result);
}

namespace npu::quantizer {
namespace {
struct FitPass : QuantizerPass<impl::FitPassBase<FitPass>> {
  using QuantizerPass::QuantizerPass;

  LogicalResult run(QuantizeContext &context) override {
    FailureOr<QuantizeResult> result = QuantizeResult();
    if (!context.products().empty())
      result = fit(context, getAnalysis<FittedModelCache>().take(*options));
    if (succeeded(result) && options->onResult && options->calibration &&
        !options->timingOnly)
      options->onResult(*result);
    return result;
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createFit(SharedOptions options) {
  return std::make_unique<FitPass>(std::move(options));
}
