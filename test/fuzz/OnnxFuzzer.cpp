// Any bytes are refused, or give a valid module that simplifies to a valid one.
#include "npu/Import/Onnx.h"
#include "npu/Transforms/Simplify.h"

#include "mlir/IR/Diagnostics.h"

using namespace npu;

/// Lets inputs be frozen, and free sizes be filled in.
static OnnxOptions permissiveOptions() {
  OnnxOptions options;
  options.resolveShape = [](llvm::StringRef, llvm::ArrayRef<int64_t> declared) {
    Shape shape(declared);
    llvm::replace(shape, int64_t{-1}, int64_t{2});
    return shape;
  };
  options.constantValue = [](const Port &port) {
    std::vector<double> ones(elementCount(port.shape), 1);
    return std::optional(HostArray::from<double>(port.type, port.shape, ones));
  };
  return options;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.getDiagEngine().registerHandler([](mlir::Diagnostic &diagnostic) {
    // A refusal names the file. Anything else is a verifier's complaint.
    if (!llvm::StringRef(diagnostic.str()).starts_with("fuzzed: "))
      llvm::report_fatal_error(llvm::Twine(diagnostic.str()));
  });
  llvm::StringRef bytes(reinterpret_cast<const char *>(data), size);
  if (auto module =
          importOnnx({bytes, "fuzzed"}, permissiveOptions(), &context)) {
    mlir::PassManager passes(&context);
    addSimplifyPasses(passes);
    if (failed(passes.run(*module)))
      llvm::report_fatal_error("simplifying failed");
  }
  return 0;
}
