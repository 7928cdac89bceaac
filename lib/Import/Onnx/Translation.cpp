// The importer as a translation of npu-translate.
#include "npu/Import/Onnx.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

void npu::registerOnnxTranslation() {
  TranslateToMLIRRegistration(
      "import-onnx", "Read an ONNX model into the npu dialect",
      [](llvm::SourceMgr &sources, MLIRContext *context) {
        const llvm::MemoryBuffer &file =
            *sources.getMemoryBuffer(sources.getMainFileID());
        OnnxOptions options;
        options.folder =
            llvm::sys::path::parent_path(file.getBufferIdentifier());
        return OwningOpRef<Operation *>(importOnnx(file, options, context));
      });
}
