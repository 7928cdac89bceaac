// Translates between MLIR and the formats at either end of the compiler.
#include "npu/Driver/Registration.h"
#include "npu/Export/Binary.h"

#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"

int main(int argc, char **argv) {
  npu::registerBinaryTranslations();
  return mlir::failed(mlir::mlirTranslateMain(
      argc, argv, "Translates ONNX and binaries to and from MLIR\n"));
}
