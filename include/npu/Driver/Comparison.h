// Runs a binary beside its float model, on samples that it was not made from.
#pragma once

#include "npu/Accuracy/TestResult.h"
#include "npu/Machine/Program.h"
#include "npu/Transforms/Quantize.h"

namespace npu {

struct TestData {
  std::shared_ptr<const Dataset> samples;
  /// A file, or else the images' subfolders give them, if they can.
  std::string labels;
};

/// `outputs` has the parts that the quantizer judged, if it ran.
llvm::Expected<TestResult> compare(const Program &program,
                                   mlir::func::FuncOp floatModel,
                                   llvm::ArrayRef<OutputResult> outputs,
                                   const TestData &data,
                                   std::vector<std::string> &warnings);

} // namespace npu
