// Every pass from a float model to instructions, in order.
#include "npu/Driver/Pipeline.h"
#include "npu/Driver/Registration.h"
#include "npu/Import/Tosa.h"
#include "npu/Transforms/Backend.h"
#include "npu/Transforms/Dump.h"
#include "npu/Transforms/Entries.h"
#include "npu/Transforms/PassWithFlags.h"
#include "npu/Transforms/Simplify.h"

using namespace mlir;

namespace npu {

#define GEN_PASS_DEF_PIPELINEPASS
#include "npu/Passes/Driver.h.inc"

/// Whether it has entry points to make, or states to keep.
static bool hasEntriesOrStates(ModuleOp module) {
  return !getPlannedEntries(module).empty() ||
         llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp model) {
           return llvm::any_of(model.getArguments(),
                               [](Value value) { return stateOf(value); });
         });
}

static void addPasses(OpPassManager &passes, ModuleOp module, Stage first,
                      const PipelineOptions &options) {
  auto passesThrough = [&](Stage from, Stage to) {
    return first <= from && options.last >= to;
  };
  auto verify = [&](Stage stage) {
    passes.addPass(createVerifyStagePass({nameOf(stage).str()}));
  };

  passes.addPass(createSetTarget(options.target));
  if (passesThrough(Stage::Float, Stage::Float)) {
    // Variants are recorded on a simplified model, and hold for it alone.
    if (getPlannedEntries(module).empty() && entriesOf(module)[0] == module) {
      passes.addPass(createConvertTosaToNpu());
      addSimplifyPasses(passes);
    }
    verify(Stage::Float);
  }
  if (passesThrough(Stage::Float, Stage::Quantized) &&
      entriesOf(module)[0] == module) {
    passes.addPass(createCheckProgramSize());
    auto quantize = std::make_shared<QuantizeOptions>(options.quantize);
    quantize->split = options.split;
    addQuantizePasses(passes, quantize);
  }
  if (passesThrough(Stage::Quantized, Stage::Quantized)) {
    bool hasMore = hasEntriesOrStates(module);
    if (hasMore)
      passes.addPass(createMakeEntries());
    passes.addPass(createCheckOverflow());
    passes.addPass(createDumpLayers(
        {llvm::to_vector_of<std::string>(options.dumpedLayers)}));
    if (hasMore) {
      passes.addPass(createKeepStates());
      passes.addPass(createMergeMovement());
    }
    verify(Stage::Quantized);
  }
  // Each of these leaves alone a module that is already past it.
  if (passesThrough(Stage::Isa, Stage::Isa)) {
    addPartitionPasses(passes, options.split);
    addBackendPasses(passes);
    verify(Stage::Isa);
  }
}

static bool asksToQuantize(const QuantizeOptions &asked) {
  return asked.calibration || asked.formats.weights ||
         asked.formats.activations || asked.formats.terms ||
         !asked.layers.empty() || asked.rounding || asked.minDb ||
         asked.minAgreement || asked.hasBudget();
}

LogicalResult addPipeline(OpPassManager &passes, ModuleOp module,
                          const PipelineOptions &options) {
  Stage first = stageOf(module);
  if (first > options.last)
    return module.emitError() << "cannot go back from " << nameOf(first)
                              << " to " << nameOf(options.last);
  if (!options.dumpedLayers.empty() &&
      (first == Stage::Isa || options.last == Stage::Float))
    return module.emitError("--dump-layer acts on the quantized model, which "
                            "this compilation does not pass through");
  if (first > Stage::Float && asksToQuantize(options.quantize))
    module.emitWarning("the model is quantized already, so --calib and the "
                       "choice of formats have no effect");
  addPasses(passes, module, first, options);
  return success();
}

namespace {
struct PipelinePass
    : PassWithFlags<impl::PipelinePassBase<PipelinePass>, PipelineOptions> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    OpPassManager passes(ModuleOp::getOperationName());
    if (failed(addPipeline(passes, getOperation(), *options)) ||
        failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace npu
