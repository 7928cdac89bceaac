// Every buffer has an address, so the instructions keep this order, although
// the scheduler would move the second load ahead of the product.
module attributes {npu.target = "{name: small, vector_lanes: 16}"} {
  isa.program {
    %x = isa.buffer dram 16 at 0
    %bias = isa.buffer dram 4 at 16
    %y = isa.buffer dram 4 at 32
    %n = isa.buffer neuron 40 at 64
    isa.data %bias[0] = dense<0.5> : tensor<1xf32>
    isa.host_write %x[0] <"x", float32, [4], [0]> : tensor<4xf32>
    isa.load source = %x[0] f32 strides [0, 0, 0, 4],
             result = %n[0] f32 strides [0, 0, 0, 4], extent3 = 4
    isa.vector a = %n[0] f32 strides [0, 0, 0, 4], b = f32 3.0,
               result = %n[16] f32 strides [0, 0, 0, 4], op = mul, extent3 = 4
    isa.load source = %bias[0] f32, result = %n[32] f32
    isa.reduce input = %n[16] f32, carry = %n[32] f32, result = %n[36] f32, count = 4
    isa.store source = %n[36] f32, result = %y[0] f32
    isa.host_read %y[0] <"y", float32, [1], [0]> : tensor<1xf32>
  }
}
