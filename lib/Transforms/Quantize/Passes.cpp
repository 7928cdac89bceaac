// The quantizer and the overflow proof as registered passes.
#include "npu/Transforms/Quantize.h"

#include "mlir/Pass/PassRegistry.h"

namespace npu::quantizer {
#define GEN_PASS_DECL
#include "npu/Passes/Quantize.h.inc"
#define GEN_PASS_DEF_CHECKOVERFLOWPASS
#define GEN_PASS_DEF_QUANTIZEPASS
#include "npu/Passes/Quantize.h.inc"
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Quantize.h.inc"

namespace {
struct CheckOverflowPass : impl::CheckOverflowPassBase<CheckOverflowPass> {
  void runOnOperation() override {
    if (mlir::failed(checkOverflow(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

struct QuantizePass : impl::QuantizePassBase<QuantizePass> {
  using Base::Base;

  void runOnOperation() override {
    mlir::FailureOr<QuantizeResult> result = run(getOperation());
    if (mlir::failed(result))
      return signalPassFailure();
    if (printLayers)
      result->print(llvm::errs());
  }

private:
  llvm::Expected<QuantizeOptions> parseFlags() const {
    auto given = [](const auto &option) {
      return option.hasValue() ? std::optional(option.getValue())
                               : std::nullopt;
    };
    return QuantizeFlags{weights,
                         activations,
                         table,
                         rounding,
                         given(terms),
                         given(minDb),
                         given(maxPasses),
                         {layers.begin(), layers.end()}}
        .parse();
  }

  llvm::Expected<Samples> openSamples(mlir::func::FuncOp model) const {
    if (calib.empty())
      return llvm::createStringError(
          "--npu-quantize needs calib=DATA, or calib=random");
    llvm::Expected<std::unique_ptr<Dataset>> dataset =
        calib == "random" ? randomDataset(2) : openDataset(calib);
    if (!dataset)
      return dataset.takeError();
    llvm::Expected<Samples> samples =
        Samples::bind(**dataset, getInputPorts(model));
    if (samples && calib != "random")
      if (llvm::Error error = samples->checkForCalibration())
        return error;
    return samples;
  }

  mlir::FailureOr<QuantizeResult> run(mlir::ModuleOp module) const {
    auto fail = [&](llvm::Error error) {
      return mlir::emitError(module.getLoc(), toString(std::move(error)));
    };
    mlir::FailureOr<mlir::func::FuncOp> model = getModel(module);
    if (mlir::failed(model))
      return mlir::failure();
    llvm::Expected<QuantizeOptions> options = parseFlags();
    if (!options)
      return fail(options.takeError());
    options->timingOnly = calib == "random";
    llvm::Expected<Samples> samples = openSamples(*model);
    if (!samples)
      return fail(samples.takeError());
    return quantize(module, *samples, *options);
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<mlir::Pass> npu::createCheckOverflow() {
  return quantizer::createCheckOverflowPass();
}

void npu::registerQuantizePasses() { quantizer::registerQuantizePasses(); }
