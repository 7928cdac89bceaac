// The one way from a float model to instructions.
#pragma once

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

  std::vector<Flag> flags();
  /// The file is read by applyTo().
  llvm::Error open() { return llvm::Error::success(); }
  /// `origin` names the keys in errors.
  llvm::Expected<Target> applyTo(Target target,
                                 llvm::StringRef origin = "--set") const;
};

struct PipelineOptions {
  TargetChoice target;
  Split split = Split::Pipeline;
  QuantizeOptions quantize;
  /// Layers whose results become outputs, once the formats are chosen.
  std::vector<std::string> dumpedLayers;
  Stage last = Stage::Isa;

  /// Those of `npu-compile`, of `--npu-pipeline` and of `shiftnpu.compile`.
  std::vector<Flag> flags();
  llvm::Error open() { return quantize.open(); }
};

/// Writes the Python module that lists those flags.
void writePythonOptions(llvm::raw_ostream &os);

/// Adds the passes that take `module` from the stage it is at to
/// `options.last`; or gives a diagnostic if the options do not suit that stage.
mlir::LogicalResult addPipeline(mlir::OpPassManager &passes,
                                mlir::ModuleOp module,
                                const PipelineOptions &options);

std::unique_ptr<mlir::Pass> createSetTarget(const TargetChoice &choice);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "npu/Passes/Driver.h.inc"

} // namespace npu
