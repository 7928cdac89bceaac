// RUN: npu-opt %s --split-input-file --npu-schedule=always --verify-diagnostics | FileCheck %s

// Without `always`, programs that came with their addresses keep their order.
// RUN: npu-opt %s --split-input-file --npu-schedule --verify-diagnostics | FileCheck %s --check-prefix=KEPT
// KEPT:      isa.load source = %{{.*}}[0]
// KEPT-NEXT: isa.vector
// KEPT-NEXT: isa.load source = %{{.*}}[8]

// The second load moves ahead of the work on the first. The third overwrites what
// that work reads, and stays behind it (I3).
// CHECK:      isa.load source = %{{.*}}[0]
// CHECK-NEXT: isa.load source = %{{.*}}[4]
// CHECK-NEXT: isa.vector
// CHECK-NEXT: isa.load source = %{{.*}}[8]
isa.program {
  %d = isa.buffer dram 16 at 0
  %n = isa.buffer neuron 16 at 0
  isa.load source = %d[0] f32, result = %n[0] f32
  isa.vector a = %n[0] f32, result = %n[8] f32
  isa.load source = %d[8] f32, result = %n[0] f32
  isa.load source = %d[4] f32, result = %n[4] f32
}

// -----

// Where two reads conflict too, the second waits for the first, and the first for
// its other operand.
// CHECK:      isa.load
// CHECK-NEXT: op = add
// CHECK-NEXT: op = abs
module attributes {npu.target = "dependency: any_overlap"} {
  isa.program {
    %d = isa.buffer dram 16 at 0
    %n = isa.buffer neuron 16 at 0
    isa.load source = %d[0] f32, result = %n[0] f32
    isa.vector a = %n[0] f32, b = %n[4] f32, result = %n[8] f32, op = add
    isa.vector a = %n[4] f32, result = %n[12] f32, op = abs
  }
}

// -----

// CHECK:      isa.load
// CHECK-NEXT: op = abs
// CHECK-NEXT: op = add
isa.program {
  %d = isa.buffer dram 16 at 0
  %n = isa.buffer neuron 16 at 0
  isa.load source = %d[0] f32, result = %n[0] f32
  isa.vector a = %n[0] f32, b = %n[4] f32, result = %n[8] f32, op = add
  isa.vector a = %n[4] f32, result = %n[12] f32, op = abs
}

// -----

isa.program {
  // expected-error @+1 {{has no address; run --npu-allocate first}}
  %n = isa.buffer neuron 16
}
