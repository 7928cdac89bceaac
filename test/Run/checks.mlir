// A requirement that does not hold fails the run, on any device and however the binary was made.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: npu-compile %s -o one.npu
// RUN: npu-compile %s --devices 2 --split latency -o two.npu
// RUN: npu-translate --from-binary one.npu | npu-translate --to-binary -o again.npu
// RUN: cmp one.npu again.npu

// RUN: %python %S/Inputs/arrays.py good.npz 'input0=[[[0, 1], [2, 9]]]'
// RUN: npu-run one.npu --input good.npz -o out.npz
// RUN: %python %S/Inputs/arrays.py out.npz | FileCheck %s --check-prefix=GOOD --implicit-check-not=output1
// GOOD: output0 int32 {{\[\[\[}}0, 2], [4, 18]]]

// RUN: %python %S/Inputs/arrays.py bad.npz 'input0=[[[0, 1], [2, 3]], [[0, 1], [10, 3]]]'
// RUN: not npu-run one.npu --input bad.npz -o out.npz 2>&1 | FileCheck %s
// RUN: not npu-run two.npu --input bad.npz --engine step 2>&1 | FileCheck %s
// CHECK: error: {{.*}}sample 1: node 'digits': a digit is past 9
// RUN: %python %S/Inputs/arrays.py out.npz | FileCheck %s --check-prefix=GOOD

!t = tensor<2x2xi32>
func.func @main(%x: !t) -> !t {
  %ten = npu.constant dense<10> : !t
  %ok = npu.elementwise less %x, %ten : (!t, !t) -> !t
  %digits = npu.require %x if %ok else "a digit is past 9" : (!t, !t) -> !t loc("digits")
  %y = npu.elementwise add %digits, %digits : (!t, !t) -> !t
  return %y : !t
}
