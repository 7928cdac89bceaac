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
  // expected-error @+1 {{expected f32, i32, s8, u8, s16, u16, fixed or power, got s4}}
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
  // expected-note @+1 {{prior use here}}
  %n = isa.buffer neuron 16
  // expected-error @+1 {{'!isa.buffer<dram>' vs '!isa.buffer<neuron>'}}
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

// -----

isa.program {
  %n = isa.buffer neuron 16
  // expected-error @+1 {{`result` reaches from 14 to 18 in a buffer of 16}}
  isa.vector a = f32 1.0, result = %n[14] f32
}

// -----

isa.program {
  %small = isa.buffer neuron 16
  %large = isa.buffer neuron 64
  // expected-error @+1 {{`b` reaches from 0 to 20 in a buffer of 16}}
  isa.vector a = f32 1.0, b = %small[0] f32 strides [0, 0, 0, 8], result = %large[0] f32 strides [0, 0, 0, 4], op = add, extent3 = 3
}

// -----

isa.program {
  %b = isa.buffer dram 16
  // expected-error @+1 {{expected a dictionary with an instruction's opcode}}
  "isa.receive"(%b) <{instruction = {opcode = "recieve"}}> : (!isa.buffer<dram>) -> ()
}

// -----

isa.program {
  %b = isa.buffer dram 16
  // expected-error @+1 {{receive has no field "result.memory" that can be "flash"}}
  "isa.receive"(%b) <{instruction = {opcode = "receive", result.memory = "flash"}}> : (!isa.buffer<dram>) -> ()
}

// -----

isa.program {
  %b = isa.buffer dram 16
  // expected-error @+1 {{receive has no field "lanes"}}
  "isa.receive"(%b) <{instruction = {opcode = "receive", lanes = 2}}> : (!isa.buffer<dram>) -> ()
}

// -----

isa.program {
  %b = isa.buffer neuron 16
  // expected-error @+1 {{expected a buffer in dram}}
  "isa.receive"(%b) <{instruction = {opcode = "receive", result.memory = "dram"}}> : (!isa.buffer<neuron>) -> ()
}
