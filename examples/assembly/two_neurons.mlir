// A program written by hand: four inputs, two neurons, and no multiplier.
//
//   y0 = relu(  x0 + x1 / 2 - x2 / 4      + 0.5)
//   y1 = relu(- x0 + x1 / 8 + x2 / 2 + x3      )
//
// docs/running.md assembles and runs it.
isa.program {
  %constants = isa.buffer dram 28 at 0
  %x = isa.buffer dram 4 at 32
  %y = isa.buffer dram 8 at 64
  %table = isa.buffer table 8 at 0
  %weights = isa.buffer weight 20 at 0
  %neurons = isa.buffer neuron 12 at 0
  %sums = isa.buffer accumulator 1 at 0

  // The coding table: code c means 2^-c, and code 7 means zero.
  isa.data %constants[0] = dense<[0, -1, -2, -3, -4, -5, -6, -128]> : tensor<8xi8>
  // Two weights a byte, the first in its low half: a sign bit above the code.
  isa.data %constants[8] = dense<[0x10, 0x7A, 0x38, 0x01]> : tensor<4xi8>
  // A scale and a bias for each neuron. Sums count in 2^-10: the inputs'
  // sixteenths times the least weight, 2^-6.
  isa.data %constants[12] = dense<[0.0009765625, 0.5, 0.0009765625, 0.0]> : tensor<4xf32>

  isa.host_write %x[0] <"x", float32, [4], [0]> : tensor<4x!npu.fixed<si8, 4>>
  isa.host_read %y[0] <"y", float32, [2], [0]> : tensor<2xf32>

  isa.load source = %constants[0] u8<0> strides [0, 0, 0, 1],
           result = %table[0] u8<0> strides [0, 0, 0, 1], extent3 = 8
  isa.load source = %constants[8] u8<0> strides [0, 0, 0, 1],
           result = %weights[0] u8<0> strides [0, 0, 0, 1], extent3 = 20
  isa.load source = %x[0] s8<4> strides [0, 0, 0, 1],
           result = %neurons[0] s8<4> strides [0, 0, 0, 1], extent3 = 4
  isa.matrix input = %neurons[0] s8<4>,
             weights = %weights[0] power<4, 3, 1, 0, nearest, 0> strides [2],
             accumulators = %sums[0], channels = 4, depth = 4, lanes = 2
  isa.output accumulators = %sums[0], scales = %weights[4],
             result = %neurons[4] f32, lanes = 2, low = 0.0
  isa.store source = %neurons[4] f32 strides [0, 0, 0, 4],
            result = %y[0] f32 strides [0, 0, 0, 4], extent3 = 2
} layers [#isa.layer<"dense" macs 8 passes 1.0 weight_bytes 4>]
