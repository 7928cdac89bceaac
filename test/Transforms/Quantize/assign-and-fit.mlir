// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.random.default_rng(0).uniform(-3, 3, (64, 4)))"
// RUN: npu-opt %s --npu-calibrate=calib=%t.npy --npu-assign-formats=calib=%t.npy -o %t.mlir
// RUN: FileCheck %s --check-prefix=ASSIGN < %t.mlir
// RUN: npu-opt %t.mlir --npu-fit=calib=%t.npy | FileCheck %s --check-prefix=FIT --implicit-check-not=calib.

// An edited format is obeyed, and one that the machine lacks is refused.
// RUN: sed 's/fixed<si8, 5>/fixed<si16, 9>/' %t.mlir | npu-opt --npu-fit=calib=%t.npy \
// RUN:   | FileCheck %s --check-prefix=EDITED
// RUN: sed 's/!npu.fixed<si8, 5>/f32/' %t.mlir | not npu-opt --npu-fit=calib=%t.npy 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FLOAT
// RUN: not npu-opt %t.mlir --npu-fit=calib=random 2>&1 | FileCheck %s --check-prefix=OTHER

// The weights are powers of two, so one term holds them.
// ASSIGN:      !power = !npu.power<4, 0, nearest, [0, -1, -2, -3, -4, -5, -6, zero]>
// ASSIGN:      func.func @f(%arg0: tensor<1x1x4xf32> {calib.format = !npu.fixed<si8, 5>
// ASSIGN-SAME: calib.predicted_noise =
// ASSIGN:      npu.constant {{.*}} : tensor<1x1x4xf32>
// ASSIGN:      calib.weights = #calib.weights<format = !power, terms = dense<1> : tensor<1xui8>, isExact = true>

// Each weight is a sign and a code, and the scale takes their factor of 3.
// FIT: #npu.tolerance<label = "input0", isInput = true, low = -4.0{{.*}}, high = 3.96875
// FIT: func.func @f(%arg0: tensor<1x1x4x!npu.fixed<si8, 5>>)
// FIT: npu.constant dense<{{\[\[\[}}0, -127, 2, 7]]]> : tensor<1x1x4xi8> as tensor<1x1x4x!power>
// FIT: npu.constant dense<3.0{{.*}}> : tensor<1xf32>

// EDITED: func.func @f(%arg0: tensor<1x1x4x!npu.fixed<si16, 9>>)
// FLOAT: error: expected the attributes that --npu-assign-formats gives this model
// OTHER: error: expected the attributes that --npu-calibrate gives this model and its samples
!x = tensor<1x1x4xf32>
!s = tensor<1xf32>
!y = tensor<1x1x1xf32>
func.func @f(%x: !x) -> !y {
  %w = npu.constant dense<[[[3., -1.5, 0.75, 0.]]]> : !x
  %s = npu.constant dense<1.> : !s
  %y = npu.matmul %x, %w, %s, %s : (!x, !x, !s, !s) -> !y
  return %y : !y
}
