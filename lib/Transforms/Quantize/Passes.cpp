// The quantizer's passes, in order. Each has a folder or a file of its name.
#include "Passes.h"

#include "Common/Request.h"

#include "mlir/Pass/PassManager.h"

namespace npu::quantizer {
#define GEN_PASS_DEF_QUANTIZEPASS
#include "npu/Passes/Quantize.h.inc"
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

void npu::addQuantizePasses(OpPassManager &passes,
                            const std::shared_ptr<QuantizeOptions> &options) {
  passes.addPass(createSplitSums(options));
  passes.addPass(createCalibrate(options));
  passes.addPass(createEqualize(options));
  passes.addPass(createReorder(options));
  passes.addPass(createAssignFormats(options));
  passes.addPass(createFit(options));
}

LogicalResult
quantizer::withContext(ModuleOp module, const QuantizeOptions &options,
                       SampleCache &samples,
                       function_ref<LogicalResult(QuantizeContext &)> run) {
  return withModel(module, [&](func::FuncOp model, const Target &target) {
    QuantizeContext context{model, target, options, samples};
    if (llvm::Error error = checkOptions(context))
      return context.fail(std::move(error));
    return run(context);
  });
}

namespace npu::quantizer {
namespace {
struct QuantizePass
    : PassWithFlags<impl::QuantizePassBase<QuantizePass>, QuantizeOptions> {
  QuantizePass() = default;
  QuantizePass(const QuantizePass &other) : PassWithFlags(other) {}

  void runOnOperation() override {
    if (printLayers)
      options->onResult = [](const QuantizeResult &result) {
        result.print(llvm::errs());
      };
    OpPassManager passes(ModuleOp::getOperationName());
    addQuantizePasses(passes, options);
    passes.addPass(createCheckOverflow());
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }

  Option<bool> printLayers{
      *this, "print-layers",
      llvm::cl::desc("Print each layer's formats and error")};
};
} // namespace
} // namespace npu::quantizer

void npu::registerQuantizePasses() { quantizer::registerQuantizePasses(); }
