// RUN: npu-opt %s --npu-print-lifetimes -o /dev/null | FileCheck %s --match-full-lines

// CHECK:      %0 dram 4: the whole program
// CHECK-NEXT: %1 neuron 4: instructions 0 to 1
// CHECK-NEXT: %2 neuron 4: instructions 1 to 2
// CHECK-NEXT: %3 dram 4: instructions 2 to 2
// CHECK-NEXT: %4 weight 8: unused
isa.program {
  %0 = isa.buffer dram 4
  %1 = isa.buffer neuron 4
  %2 = isa.buffer neuron 4
  %3 = isa.buffer dram 4
  %4 = isa.buffer weight 8
  isa.host_write %0[0] <"x", float32, [1], [0]> : tensor<1xf32>
  isa.load source = %0[0] f32, result = %1[0] f32
  isa.vector a = %1[0] f32, result = %2[0] f32, op = abs
  isa.store source = %2[0] f32, result = %3[0] f32
}
