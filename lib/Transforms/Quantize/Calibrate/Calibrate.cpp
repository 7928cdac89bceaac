// --npu-calibrate: measures the float model on the calibration samples.
#include "Calibrate/Calibrate.h"

#include "Calibrate/Guess.h"
#include "Calibrate/Narrowing.h"
#include "Calibrate/Record.h"
#include "Calibrate/SampleUse.h"
#include "Calibrate/Sensitivity.h"
#include "Calibrate/Sharing.h"
#include "Common/Attributes.h"
#include "Common/Request.h"
#include "Passes.h"
#include "npu/Support/Error.h"

namespace npu::quantizer {
#define GEN_PASS_DEF_CALIBRATEPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

llvm::Error quantizer::calibrate(QuantizeContext &context, bool mayShare) {
  removeCalibAttrs(context.model);
  context.distinct = context.outliers = context.fitted = context.measured = {};
  if (llvm::Error error = checkLayers(context))
    return error;
  if (std::vector<Criterion> criteria = listCriteria(context);
      context.options.minAgreement &&
      (criteria.empty() || !criteria[0].isLogits))
    return makeError(
        "--min-agreement needs a first output of floats whose last "
        "axis has the scores; --outputs can name one");
  // A constant that is converted as a whole tensor takes its product's format,
  // so each product needs a copy of its own.
  for (ProductOpInterface op : context.products())
    llvm::for_each(tensorOperands(op), unshareConstant);
  if (shouldGuess(context)) {
    recordCalibration(context, guessProfile(context));
    return llvm::Error::success();
  }
  if (mayShare && restoreCalibration(context))
    return llvm::Error::success();
  if (llvm::Error error = divideSamples(context))
    return error;

  Interpreter interpreter(context.model, context.target.reducer());
  llvm::Expected<ArrayRef<Inputs>> inputs = context.readHeld(interpreter);
  if (!inputs)
    return inputs.takeError();
  llvm::Expected<Profile> profile =
      measureProfile(context, interpreter, *inputs);
  if (!profile)
    return profile.takeError();
  if (llvm::Error error = measureSensitivities(context, interpreter, *profile))
    return error;
  if (llvm::Error error = checkNarrowing(context, *profile))
    return error;
  if (!context.products().empty())
    recordCalibration(context, *profile);
  if (mayShare)
    shareCalibration(context);
  return llvm::Error::success();
}

namespace npu::quantizer {
namespace {
struct CalibratePass : QuantizerPass<impl::CalibratePassBase<CalibratePass>> {
  using QuantizerPass::QuantizerPass;

  LogicalResult run(QuantizeContext &context) override {
    bool hasProducts = !context.products().empty();
    if (!options->calibration && !hasProducts)
      return checkUnmeasuredNarrowing(context);
    if (failed(context.bindSamples()))
      return failure();
    if (!options->timingOnly)
      if (llvm::Error error = context.samples().checkForCalibration())
        return context.failInData(std::move(error));
    if (!hasProducts && !context.narrowsFloat64())
      return success();
    if (llvm::Error error = calibrate(context, /*mayShare=*/true))
      return context.fail(std::move(error));
    return success();
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createCalibrate(SharedOptions options) {
  return std::make_unique<CalibratePass>(std::move(options));
}
