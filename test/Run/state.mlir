// A running sum, in sixteenths, of inputs that reach the device as float32.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: npu-translate --to-binary %s -o sum.npu
// DEFINE: %{arrays} = %python %S/Inputs/arrays.py

// RUN: %{arrays} in.npz 'x=[[1], [2], [0.5]]'
// RUN: npu-run sum.npu --input in.npz --state after=before -o out.npz 2>&1 \
// RUN:   | FileCheck %s --check-prefix=QUIET --implicit-check-not=saturate
// QUIET: warning: sum.npu was calibrated on random data
// RUN: %{arrays} out.npz | FileCheck %s --check-prefix=ZERO
// ZERO: after float32 {{\[}}[1.0], [3.0], [3.5]]

// RUN: %{arrays} start.npz 'x=[[1], [2]]' 'before=[[4], [0]]' 'rate=[16, 16]'
// RUN: npu-run sum.npu --input start.npz --state after=before -o out.npz
// RUN: %{arrays} out.npz | FileCheck %s --check-prefix=START
// START: after float32 {{\[}}[5.0], [7.0]]

// RUN: %{arrays} loud.npz 'x=[[100], [8]]' 'before=[[0], [0]]'
// RUN: npu-run sum.npu --input loud.npz 2>&1 | FileCheck %s --check-prefix=LOUD
// LOUD: warning: loud.npz: the results of layer 'add' saturate

// RUN: %{arrays} rate.npz 'x=[[1], [2]]' 'rate=[16, 8]'
// RUN: not npu-run sum.npu --input rate.npz --state after=before 2>&1 | FileCheck %s --check-prefix=FROZEN
// FROZEN: error: rate.npz: sample 1: {{.*}}'rate'

// RUN: not npu-run sum.npu --input in.npz --state after=h 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: --state: the program has no input 'h'; its inputs are x, before
// RUN: not npu-run sum.npu --input in.npz --state after 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: error: --state: expected OUTPUT=INPUT, not 'after'

module attributes {
  npu.timing_only,
  npu.frozen = [#npu.frozen<<"rate", int8, [], []>, [16]>]
} {
  isa.program {
    %ports = isa.buffer dram 9 at 0
    %near = isa.buffer neuron 9 at 0
    isa.host_write %ports[0] <"x", float32, [1], [0]> : tensor<1xf32>
    isa.host_write %ports[4] <"before", float32, [1], [0]> : tensor<1xf32>
    isa.host_read %ports[8] <"after", float32, [1], [0]> : tensor<1x!npu.fixed<si8, 4>>
    isa.load source = %ports[0] f32 strides [0, 0, 0, 4],
             result = %near[0] f32 strides [0, 0, 0, 4], extent3 = 2
    isa.vector a = %near[0] f32, b = %near[4] f32, result = %near[8] s8<4>, op = add
    isa.store source = %near[8] s8<4>, result = %ports[8] s8<4>
  } layers [#isa.layer<"add" macs 0 passes 0.0 weight_bytes 0>]
}
