// What each of the quantizer's passes is built on.
#pragma once

#include "Common/Context.h"

#include "npu/Dialect/Calib/Calib.h"
#include "npu/Transforms/PassWithFlags.h"

namespace npu::quantizer {

#define GEN_PASS_DECL
#include "npu/Passes/Quantize.h.inc"

using SharedOptions = std::shared_ptr<QuantizeOptions>;

std::unique_ptr<mlir::Pass> createSplitSums(SharedOptions options);
std::unique_ptr<mlir::Pass> createCalibrate(SharedOptions options);
std::unique_ptr<mlir::Pass> createEqualize(SharedOptions options);
std::unique_ptr<mlir::Pass> createReorder(SharedOptions options);
std::unique_ptr<mlir::Pass> createAssignFormats(SharedOptions options);
std::unique_ptr<mlir::Pass> createFit(SharedOptions options);

/// Checks the options against the model, and calls `run`.
mlir::LogicalResult
withContext(mlir::ModuleOp module, const QuantizeOptions &options,
            SampleCache &samples,
            llvm::function_ref<mlir::LogicalResult(QuantizeContext &)> run);

template <typename Base>
class QuantizerPass : public PassWithFlags<Base, QuantizeOptions> {
public:
  using PassWithFlags<Base, QuantizeOptions>::PassWithFlags;

  virtual mlir::LogicalResult run(QuantizeContext &context) = 0;

  void runOnOperation() final {
    if (failed(withContext(
            this->getOperation(), *this->options,
            this->template getAnalysis<SampleCache>(),
            [this](QuantizeContext &context) { return run(context); })))
      this->signalPassFailure();
    this->template markAnalysesPreserved<SampleCache>();
  }
};

} // namespace npu::quantizer
