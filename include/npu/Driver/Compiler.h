// The compiler as a whole: import, the pipeline, and export.
#pragma once

#include "npu/Driver/Comparison.h"
#include "npu/Driver/Pipeline.h"
#include "npu/Machine/Statistics.h"

#include <map>

namespace npu {

struct CompileOptions : PipelineOptions {
  /// For an ONNX model: its inputs' shapes, and the tensors to compute.
  std::map<std::string, Shape> shapes;
  std::vector<std::string> outputs;
  /// See OnnxOptions.
  std::vector<std::string> inputs;
  bool keepsRounding = false;
  /// Gives the last stage as MLIR, and no binary.
  bool emitMlir = false;
  /// Samples to compare the binary with the float model on, if any.
  TestData test;
};

struct Compilation {
  struct Binary {
    Program program;
    Statistics statistics;
  };

  /// One or the other.
  std::optional<Binary> binary;
  std::string mlir;

  /// If it quantized the model on real data.
  std::optional<QuantizeResult> accuracy;
  std::optional<TestResult> test;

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
