// Runs passes on MLIR, one by one.
#include "npu/Driver/Registration.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  npu::registerDialects(registry);
  npu::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Runs ShiftNPU's passes on MLIR\n", registry));
}
