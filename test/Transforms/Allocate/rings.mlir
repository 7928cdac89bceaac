// RUN: npu-opt %s --split-input-file --npu-allocate --verify-diagnostics | FileCheck %s

// Each buffer is dead before the next begins, yet they take turns: reusing an
// address at once would make one instruction wait for the other.
// CHECK: isa.buffer weight 100000 at 0
// CHECK: isa.buffer weight 100000 at 100000
// CHECK: isa.buffer weight 100000 at 0
// CHECK: } {isa.unscheduled}
isa.program {
  %a = isa.buffer weight 100000
  %b = isa.buffer weight 100000
  %c = isa.buffer weight 100000
  isa.vector a = f32 1.0, result = %a[0] f32
  isa.vector a = f32 1.0, result = %b[0] f32
  isa.vector a = f32 1.0, result = %c[0] f32
}

// -----

// A buffer keeps to its interval, and clear of one that is pinned while it lives.
// CHECK: isa.buffer neuron 16 at 80
isa.program {
  %free = isa.buffer neuron 16 within [64, 96]
  %pinned = isa.buffer neuron 16 at 64
  isa.vector a = f32 1.0, result = %free[0] f32
  isa.vector a = %free[0] f32, result = %pinned[0] f32
}

// -----

// DRAM is reused, but never what the host touches. Its buffers start on a word of the bus.
// CHECK: isa.buffer dram 4 at 16
// CHECK: isa.buffer dram 4 at 16
// CHECK: isa.buffer dram 4 at 0
isa.program {
  %first = isa.buffer dram 4
  %second = isa.buffer dram 4
  %output = isa.buffer dram 4
  %n = isa.buffer neuron 4
  isa.store source = %n[0] f32, result = %first[0] f32
  isa.store source = %n[0] f32, result = %second[0] f32
  isa.store source = %n[0] f32, result = %output[0] f32
  isa.host_read %output[0] <"y", float32, [1], [0]> : tensor<1xf32>
}

// -----

isa.program {
  %a = isa.buffer weight 200000
  // expected-error @+1 {{there is no room for 100000 more in the weight memory, from 0 to 262144}}
  %b = isa.buffer weight 100000
  isa.vector a = %a[0] f32, result = %b[0] f32
}
