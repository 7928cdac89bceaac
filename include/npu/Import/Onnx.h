// Reads an ONNX model into the npu dialect.
#pragma once

#include "npu/Machine/Port.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <functional>
#include <map>

namespace npu {

struct OnnxOptions {
  /// Shapes by input name (--shape). They may differ from the declared ones.
  std::map<std::string, Shape> shapes;
  /// The tensors to compute (--outputs), if not the model's own outputs.
  std::vector<std::string> outputs;
  /// The folder that external data must lie in. Without one, it is refused.
  std::optional<std::string> folder;
  /// Is told of each file of external data that is read, perhaps several times.
  std::function<void(llvm::StringRef path)> onRead;
  /// Fills in the free (negative) sizes of an input that `shapes` leaves out.
  /// Without it, a free first axis is 1 and any other is an error.
  std::function<llvm::Expected<Shape>(llvm::StringRef input,
                                      llvm::ArrayRef<int64_t> declared)>
      resolveShape;
  /// An input's value, if all calibration samples have the same. It is asked
  /// only of inputs that decide a branch or a shape, which are then frozen:
  /// they are listed in `npu.frozen` and are no arguments of the function.
  std::function<llvm::Expected<std::optional<HostArray>>(const Port &input)>
      constantValue;
};

/// One function of f32 and i32 operators; or null, after one error diagnostic
/// that names the buffer and the node. Loads the dialects that it needs.
mlir::OwningOpRef<mlir::ModuleOp> importOnnx(llvm::MemoryBufferRef model,
                                             const OnnxOptions &options,
                                             mlir::MLIRContext *context);

/// Gives npu-translate its --import-onnx.
void registerOnnxTranslation();

/// The operators that importOnnx knows, as a Markdown page.
void printOnnxOperators(llvm::raw_ostream &os);

} // namespace npu
