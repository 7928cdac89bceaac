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

/// `source` has the same entry points in float. `outputs` has the parts that
/// the quantizer judged, if it ran. With a cache, each sample is a whole
/// sequence; any other state goes on from each sample to the next.
llvm::Expected<TestResult> compare(llvm::ArrayRef<Program> binary,
                                   mlir::ModuleOp source,
                                   llvm::ArrayRef<OutputResult> outputs,
                                   const TestData &data,
                                   std::vector<std::string> &warnings);

} // namespace npu
