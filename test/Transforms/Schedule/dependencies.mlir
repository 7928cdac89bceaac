// RUN: npu-opt %s --split-input-file --npu-print-dependencies -o /dev/null | FileCheck %s --match-full-lines

// A read waits for a write, and a write for a read, where their bytes overlap (I3).
// CHECK:      0 isa.load: reads dram %0, writes neuron %1
// CHECK-NEXT: 1 isa.vector: reads neuron %1, writes neuron %1; waits for 0
// CHECK-NEXT: 2 isa.load: reads dram %0, writes neuron %1; waits for 1
// CHECK-NEXT: 3 isa.load: reads dram %0, writes neuron %1
isa.program {
  %0 = isa.buffer dram 16 at 0
  %1 = isa.buffer neuron 16 at 0
  isa.load source = %0[0] f32, result = %1[0] f32
  isa.vector a = %1[0] f32, b = f32 1.0, result = %1[8] f32, op = add
  isa.load source = %0[8] f32, result = %1[0] f32
  isa.load source = %0[4] f32, result = %1[4] f32
}

// -----

// Power data reads its table. Products into the same rows only keep their order.
// CHECK:      0 isa.load: reads weight %1, writes table %3
// CHECK-NEXT: 1 isa.matrix: reads neuron %0, reads weight %1, writes accumulator %2, reads table; waits for 0
// CHECK-NEXT: 2 isa.matrix: reads neuron %0, reads weight %1, reads accumulator %2, writes accumulator %2, reads table; waits for 0; follows 1
// CHECK-NEXT: 3 isa.output: reads accumulator %2, reads weight %1, writes neuron %0; waits for 2
isa.program {
  %0 = isa.buffer neuron 16 at 0
  %1 = isa.buffer weight 16 at 0
  %2 = isa.buffer accumulator 1 at 0
  %3 = isa.buffer table 8 at 0
  isa.load source = %1[0] u8<0>, result = %3[0] u8<0>
  isa.matrix input = %0[0] s8<0>, weights = %1[0] power<4, 3, 1, 0, nearest, 0>, accumulators = %2[0]
  isa.matrix input = %0[0] s8<0>, weights = %1[0] power<4, 3, 1, 0, nearest, 0>, accumulators = %2[0], accumulate = true
  isa.output accumulators = %2[0], scales = %1[8], result = %0[4] f32
}

// -----

// CHECK:      0 isa.send: reads dram %0, writes dram %1, writes outside
// CHECK-NEXT: 1 isa.receive: writes dram %1, writes outside; waits for 0
module attributes {npu.target = #npu.target<devices = 2>} {
  isa.program {
    %0 = isa.buffer dram 4 at 0
    %1 = isa.buffer dram 4 at 0 on 1
    isa.send source = %0[0], remote = %1[0], peer = 1, bytes = 4
    isa.receive result = %1[0], bytes = 4, device = 1
  }
}
