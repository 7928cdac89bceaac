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
  /// Tensors that are given and not computed (--inputs).
  std::vector<std::string> inputs;
  /// Keeps every rounding of a model that is already quantized
  /// (--keep-rounding).
  bool keepsRounding = false;
  /// Whether the caller pads the caches of attention, and reads only the new
  /// tokens of each result. GroupQueryAttention then joins them to a cache that
  /// need not be full, where ONNX Runtime would write them over the padding.
  bool padsCaches = false;
  /// Whether the caller imports the model at other sizes too. No layout is then
  /// chosen by which tensor is larger, so that all sizes give one graph.
  bool hasFreeSizes = false;
  /// The model's file. External data must lie in its folder, or in that of the
  /// file that it links to. Without it, external data is refused.
  std::optional<std::string> path;
  /// Is told of each file of external data that is read, perhaps several times.
  std::function<void(llvm::StringRef path)> onRead;
  /// Fills in the free (negative) sizes of an input that `shapes` leaves out.
  /// Without it, a free first axis is 1 and any other is an error.
  std::function<llvm::Expected<Shape>(llvm::StringRef input,
                                      llvm::ArrayRef<int64_t> declared)>
      resolveShape;
  /// Whether the calibration data has an input, whose default then gives way.
  /// Data with no name counts if the input is the model's only one.
  std::function<bool(llvm::StringRef input, bool isLone)> hasData;
  /// An input's value, if all calibration samples have the same. It is asked
  /// only of inputs that decide a branch or a shape, or whose default gives
  /// way. They are then frozen: they are listed in `npu.frozen` and are no
  /// arguments of the function.
  std::function<llvm::Expected<std::optional<HostArray>>(const Port &input)>
      constantValue;
};

/// One function of f32 and i32 operators; or null, after one error diagnostic
/// that names the buffer and the node. Loads the dialects that it needs.
mlir::OwningOpRef<mlir::ModuleOp> importOnnx(llvm::MemoryBufferRef model,
                                             const OnnxOptions &options,
                                             mlir::MLIRContext *context);

/// An input as a model declares it.
struct DeclaredInput {
  std::string name;
  /// With -1 for a free size, whose name is in `dims` if it has one.
  Shape shape;
  std::vector<std::string> dims;
  bool hasDefault = false;
};

struct Signature {
  std::vector<DeclaredInput> inputs;
  std::vector<std::string> outputs;
  /// Whether all are integers of 8 bits, as those of a quantized model may be.
  bool hasByteOutputs = true;
};

llvm::Expected<Signature> readSignature(llvm::MemoryBufferRef model);

/// The files of external data that a model names, without reading them.
llvm::Expected<std::vector<std::string>>
listExternalData(llvm::MemoryBufferRef model);

/// Gives npu-translate its --import-onnx and --list-external-data.
void registerOnnxTranslation();

/// The operators that importOnnx knows, as a Markdown page.
void printOnnxOperators(llvm::raw_ostream &os);

} // namespace npu
