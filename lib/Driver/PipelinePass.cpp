// The whole pipeline as one pass, for npu-opt.
#include "npu/Driver/Pipeline.h"
#include "npu/Driver/Registration.h"
#include "npu/Support/Tool.h"

using namespace mlir;

namespace npu {
#define GEN_PASS_DEF_PIPELINEPASS
#include "npu/Passes/Driver.h.inc"

namespace {

template <typename T>
std::optional<T> ifSet(const Pass::Option<T> &option) {
  return option.hasValue() ? std::optional(option.getValue()) : std::nullopt;
}

struct PipelinePass : impl::PipelinePassBase<PipelinePass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  llvm::Error read(PipelineOptions &options) {
    options.target = {target, ifSet(devices), keys};
    QuantizeFlags formats{weights,          activations,  table,
                          rounding,         ifSet(terms), ifSet(minDb),
                          ifSet(maxPasses), layers};
    if (llvm::Error error = formats.parse().moveInto(options.quantize))
      return error;
    if (llvm::Error error = parseFlag("split", split, options.split))
      return error;
    return options.openCalibration(calib, {});
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    PipelineOptions options;
    if (llvm::Error error = read(options)) {
      module.emitError(toString(std::move(error)));
      return signalPassFailure();
    }
    auto runPasses = [&](OpPassManager &passes) {
      return runPipeline(passes, module);
    };
    if (failed(npu::runPipeline(module, options, runPasses)))
      signalPassFailure();
  }
};

} // namespace
} // namespace npu
