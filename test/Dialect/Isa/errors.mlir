// RUN: npu-opt %s --split-input-file --verify-diagnostics

isa.program {
  %n = isa.buffer neuron 16
  // expected-error @+1 {{has no field hieght}}
  isa.pool input = %n[0] f32, hieght = 2
}

// -----

isa.program {
  // expected-error @+1 {{lanes is given twice}}
  isa.output lanes = 1, lanes = 2
}

// -----

isa.program {
  %n = isa.buffer neuron 16
  // expected-error @+1 {{expected f32, i32, s8, u8, s16, u16 or power, got s4}}
  isa.vector a = %n[0] s4<0>
}

// -----

isa.program {
  %n = isa.buffer neuron 16
  // expected-error @+1 {{expected 2 strides, got 3}}
  isa.matrix input = %n[0] s8<0> strides [1, 2, 3]
}

// -----

isa.program {
  // expected-error @+1 {{expected an earlier isa.buffer}}
  isa.receive result = %later[0]
  %later = isa.buffer dram 16
}

// -----

isa.program {
  // expected-error-re @+1 {{height{{.*}}65536}}
  isa.output height = 65536
}

// -----

isa.program {
  // expected-error @+1 {{expected a memory, got immediate}}
  %n = isa.buffer immediate 16
}

// -----

isa.program {
  // expected-error @+1 {{does not fit within [8, 20]}}
  %n = isa.buffer neuron 16 within [8, 20]
}

// -----

isa.program {
  %n = isa.buffer neuron 16
  // expected-error @+1 {{expected a buffer in dram}}
  isa.data %n[0] = dense<1> : tensor<4xi8>
}

// -----

isa.program {
  %d = isa.buffer dram 16
  // expected-error @+1 {{reaches byte 20 of a buffer of 16}}
  isa.host_write %d[4] <"x", float32, [4], [0]> : tensor<4xf32>
}

// -----

isa.program {
  %d = isa.buffer dram 16
  // expected-error @+1 {{does not fit 'tensor<4xf32>'}}
  isa.host_read %d[0] <"y", float32, [3], [0]> : tensor<4xf32>
}

// -----

isa.program {
  %d = isa.buffer dram 16
  // expected-error @+1 {{reaches byte 17 of a buffer of 16}}
  isa.host_check %d[13] "too large"
}
