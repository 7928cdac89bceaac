// The one way from a float model to instructions.
#pragma once

#include "npu/Transforms/Backend.h"
#include "npu/Transforms/Partition.h"
#include "npu/Transforms/Quantize.h"

namespace npu {

/// Where the pipeline can stop, and resume.
enum class Stage : uint8_t { Float, Quantized, Isa };
constexpr auto enumNames(Stage) {
  return std::array{"float", "quantized", "isa"};
}

/// The furthest stage that any operator has reached.
Stage stageOf(mlir::ModuleOp module);

/// Changes to the target that a module records, made in this order.
struct TargetChoice {
  /// A preset or a file, in place of it.
  std::string name;
  /// So many devices, fully linked, each with its own DRAM and control.
  std::optional<unsigned> devices;
  /// Each is `KEY=VALUE`.
  std::vector<std::string> keys;

  llvm::Expected<Target> applyTo(Target target) const;
};

struct PipelineOptions {
  TargetChoice target;
  Split split = Split::Pipeline;
  QuantizeOptions quantize;
  /// Needed only to quantize.
  std::shared_ptr<const Dataset> calibration;
  /// Layers whose results become outputs, once the formats are chosen.
  std::vector<std::string> dumpedLayers;
  Stage last = Stage::Isa;

  /// From a path, or `random`. Empty text gives none.
  llvm::Error openCalibration(llvm::StringRef name, const ImageOptions &images);
};

/// What the pipeline found on its way.
struct PipelineResult {
  /// If it quantized the model on real data.
  std::optional<QuantizeResult> accuracy;
};

/// Runs passes on the module: in a pass manager of their own, or within a pass.
using PassRunner =
    llvm::function_ref<mlir::LogicalResult(mlir::OpPassManager &)>;

/// Takes a module from whichever stage it is at to `options.last`.
mlir::FailureOr<PipelineResult> runPipeline(mlir::ModuleOp module,
                                            const PipelineOptions &options,
                                            PassRunner runPasses);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Driver.h.inc"

} // namespace npu
