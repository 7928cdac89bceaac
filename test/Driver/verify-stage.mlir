// RUN: split-file %s %t
// RUN: npu-opt %t/float.mlir --npu-verify-stage=stage=float
// RUN: not npu-opt %t/float.mlir --npu-verify-stage=stage=quantized 2>&1 | FileCheck %s --check-prefix=PRODUCT
// RUN: not npu-opt %t/float.mlir --npu-verify-stage=stage=isa 2>&1 | FileCheck %s --check-prefix=FUNCTION
// RUN: npu-opt %t/float.mlir --npu-quantize=calib=random --npu-verify-stage=stage=quantized
// RUN: not npu-opt %t/float.mlir --npu-quantize=calib=random --npu-legalize --npu-plan --npu-tile \
// RUN:   --npu-verify-stage=stage=isa 2>&1 | FileCheck %s --check-prefix=BUFFER
// RUN: not npu-opt %t/foreign.mlir --npu-verify-stage=stage=float 2>&1 | FileCheck %s --check-prefix=FOREIGN

// PRODUCT: 'npu.matmul' op is not legal after the quantized stage
// FUNCTION: 'func.func' op is not legal after the isa stage
// BUFFER: 'isa.buffer' op is not legal after the isa stage
// FOREIGN: 'tosa.abs' op is not an operator of the npu dialect

//--- float.mlir
!x = tensor<1x2x2xf32>
func.func @f(%x: !x) -> !x {
  %s = npu.constant dense<1.> : tensor<2xf32>
  %y = npu.matmul %x, %x, %s, %s : (!x, !x, tensor<2xf32>, tensor<2xf32>) -> !x
  return %y : !x
}

//--- foreign.mlir
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
