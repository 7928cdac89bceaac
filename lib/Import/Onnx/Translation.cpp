// The importer as translations of npu-translate.
#include "npu/Import/Onnx.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

static const llvm::MemoryBuffer &mainFile(const llvm::SourceMgr &sources) {
  return *sources.getMemoryBuffer(sources.getMainFileID());
}

void npu::registerOnnxTranslation() {
  TranslateToMLIRRegistration(
      "import-onnx", "Read an ONNX model into the npu dialect",
      [](llvm::SourceMgr &sources, MLIRContext *context) {
        const llvm::MemoryBuffer &file = mainFile(sources);
        OnnxOptions options;
        options.path = file.getBufferIdentifier();
        return OwningOpRef<Operation *>(importOnnx(file, options, context));
      });
  TranslateRegistration(
      "list-external-data", "Print the files that hold an ONNX model's weights",
      [](const std::shared_ptr<llvm::SourceMgr> &sources, raw_ostream &os,
         MLIRContext *context) -> LogicalResult {
        auto paths = listExternalData(mainFile(*sources));
        if (!paths)
          return emitError(UnknownLoc::get(context),
                           toString(paths.takeError()));
        for (const std::string &path : *paths)
          os << path << "\n";
        return success();
      });
}
