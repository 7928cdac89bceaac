// The compiler as a whole: import, the pipeline, and export.
#pragma once

#include "npu/Driver/Comparison.h"
#include "npu/Driver/Pipeline.h"
#include "npu/Driver/SizeOptions.h"
#include "npu/Report/Alternative.h"

namespace npu {

struct CompileOptions : PipelineOptions {
  /// For an ONNX model: its sizes and states, and the tensors to compute.
  SizeOptions sizes;
  std::vector<std::string> outputs;
  /// See OnnxOptions.
  std::vector<std::string> inputs;
  bool keepsRounding = false;
  /// Gives the last stage as MLIR, and no binary.
  bool emitMlir = false;
  /// Samples to compare the binary with the float model on, if any.
  TestData test;
  /// Called as each of `total` steps outside the quantizer starts, and with
  /// `done == total` when they pause or end.
  std::function<void(llvm::StringRef step, size_t done, size_t total)> onStep;
  /// Other settings to compile it with too, each `KEY=VALUE,...`.
  std::vector<std::string> against;
};

struct Compilation {
  /// One or the other, with the statistics of each entry point.
  Binary binary;
  std::vector<Statistics> statistics;
  std::string mlir;

  /// If it quantized the model on real data.
  std::optional<QuantizeResult> accuracy;
  std::optional<TestResult> test;
  /// The worst entry point among those whose sizes calibration lacked.
  std::optional<TestResult> otherSizes;
  /// This compilation and then one for each of `against`; or empty.
  std::vector<Alternative> alternatives;

  /// Those to tell the user of, which the weights of old exporters are not.
  std::vector<FrozenInput> frozen;
  std::vector<std::string> warnings;
  /// The files that it read and no option names: images and external data.
  std::vector<std::string> furtherInputs;
};

/// Compiles an ONNX file, or one of MLIR at any stage. An error names the file
/// and the node.
llvm::Expected<Compilation> compile(llvm::StringRef path,
                                    const CompileOptions &options);

} // namespace npu
