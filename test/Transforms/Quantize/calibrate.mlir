// RUN: %python -c "import numpy; n = numpy.arange(9.0) % 8 - 3; \
// RUN:   numpy.savez('%t.npz', input0=numpy.stack([n, n * 0 + 1], 1))"
// RUN: npu-opt %s --npu-calibrate=calib=%t.npz | FileCheck %s
// RUN: not npu-opt %s --npu-equalize 2>&1 | FileCheck %s --check-prefix=EARLY

// The input is (n, 1) for n from -3 to 4, and the last sample repeats the first.
// CHECK:      func.func @f
// CHECK-SAME: calib.profile = #calib.profile<peaks = dense<[4.0{{[0e+]*}}, 1.0{{[0e+]*}}]>
// CHECK-SAME: runnersUp = dense<[3.0{{[0e+]*}}, 1.0{{[0e+]*}}]>
// CHECK-SAME: nonzeros = dense<[7.0{{[0e+]*}}, 8.0{{[0e+]*}}]>
// CHECK-SAME: hasNegatives = true, isWhole = true, isFinite = true

// The output 2n has a power of 22 and a variance of 24. So it may have a noise of
// 22 / 10^2.5, of which a noise of 1 in n is 57.5 times as much.
// CHECK-SAME: sensitivity = dense<[57.49{{[0-9]*}}, 0.0{{[0e+]*}}]>
// CHECK-SAME: #calib.part<description = "", size = 1.0{{[0e+]*}} : f64, signal = 2.20{{0*}}e+01 : f64, variation = 2.40{{0*}}e+01
// CHECK-SAME: #calib.samples<distinct = [0, 1, 2, 3, 4, 5, 6, 7], outliers = [], fitted = [0, 2, 3, 5, 7], measured = [1, 4, 6]>
// CHECK:      npu.matmul {{.*}}#calib.profile<peaks = dense<8.0

// EARLY: error: expected the attributes that --npu-calibrate gives this model
!x = tensor<1x1x2xf32>
!s = tensor<1xf32>
!y = tensor<1x1x1xf32>
func.func @f(%x: !x) -> !y {
  %w = npu.constant dense<[[[2., 0.]]]> : !x
  %s = npu.constant dense<1.> : !s
  %b = npu.constant dense<0.> : !s
  %y = npu.matmul %x, %w, %s, %b : (!x, !x, !s, !s) -> !y
  return %y : !y
}
