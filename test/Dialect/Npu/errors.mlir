// RUN: npu-opt %s --split-input-file --verify-diagnostics

func.func @constant_storage() {
  // expected-error@below {{expected a value of type 'tensor<2xi8>', got 'tensor<2xi16>'}}
  %0 = npu.constant dense<1> : tensor<2xi16> as tensor<2x!npu.fixed<si8, 0>>
  return
}

// -----

func.func @constant_elided() {
  // expected-error@below {{expected 8 bytes of data, got 0}}
  %0 = npu.constant dense_resource<lost> : tensor<2xf32>
  return
}

// -----

func.func @conv_groups(%x: tensor<1x4x4x3xf32>, %w: tensor<2x1x1x3xf32>, %s: tensor<2xf32>) {
  // expected-error@below {{cannot apply 2 filters of 3 channels to 3 channels in 2 groups}}
  %0 = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0] {groups = 2}
      : (tensor<1x4x4x3xf32>, tensor<2x1x1x3xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv_result(%x: tensor<1x4x4x3xf32>, %w: tensor<2x3x3x3xf32>, %s: tensor<2xf32>) {
  // expected-error@below {{expected a result of shape [1, 2, 2, 2], got [1, 4, 4, 2]}}
  %0 = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (tensor<1x4x4x3xf32>, tensor<2x3x3x3xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @conv_scale(%x: tensor<1x4x4x3xf32>, %w: tensor<2x1x1x3xf32>, %s: tensor<3xf32>) {
  // expected-error@below {{expected a scale of shape [2], got [3]}}
  %0 = npu.conv %x, %w, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0]
      : (tensor<1x4x4x3xf32>, tensor<2x1x1x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @terms_as_neurons(%x: tensor<1x1x3x!npu.fixed_terms<4, 1, 0>>, %w: tensor<1x2x3x!npu.fixed<si8, 0>>, %s: tensor<2xf32>) {
  // expected-error@below {{operand #0 must be}}
  %0 = npu.matmul %x, %w, %s, %s
      : (tensor<1x1x3x!npu.fixed_terms<4, 1, 0>>, tensor<1x2x3x!npu.fixed<si8, 0>>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x1x2xf32>
  return
}

// -----

// expected-error@below {{at most 16 bits in all, got fixed8x3 (N11)}}
func.func private @too_many_terms(tensor<1x!npu.fixed_terms<8, 3, 0>>)

// -----

func.func @float_by_fixed(%x: tensor<1x1x3xf32>, %w: tensor<1x2x3x!npu.fixed<si8, 0>>, %s: tensor<2xf32>) {
  // expected-error@below {{has no product of f32 by fixed8 (N6)}}
  %0 = npu.matmul %x, %w, %s, %s
      : (tensor<1x1x3xf32>, tensor<1x2x3x!npu.fixed<si8, 0>>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x1x2xf32>
  return
}

// -----

func.func @matmul_batch(%x: tensor<4x1x3xf32>, %w: tensor<2x2x3xf32>, %s: tensor<2xf32>) {
  // expected-error@below {{expected weights of shape [4, 2, 3], got [2, 2, 3]}}
  %0 = npu.matmul %x, %w, %s, %s
      : (tensor<4x1x3xf32>, tensor<2x2x3xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<4x1x2xf32>
  return
}

// -----

func.func @pool_result(%x: tensor<1x4x4x3xf32>) {
  // expected-error@below {{expected a result of shape [1, 2, 2, 3], got [1, 3, 3, 3]}}
  %0 = npu.pool max %x kernel [2, 2] strides [2, 2] dilations [1, 1] pads [0, 0, 0, 0]
      : (tensor<1x4x4x3xf32>) -> tensor<1x3x3x3xf32>
  return
}

// -----

func.func @unknown_operation(%x: tensor<2x3xf32>) {
  // expected-error@below {{failed to parse Npu_VectorOpAttr}}
  // expected-error@below {{expected one of copy, abs, add}}
  %0 = npu.elementwise tan %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @arity(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected 2 operands for add, got 1}}
  %0 = npu.elementwise add %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @broadcast(%x: tensor<2x3xf32>) {
  // expected-error@below {{cannot broadcast [2, 3] to [4, 3]}}
  %0 = npu.elementwise copy %x : (tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @bits_of_floats(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected i32 operands for xor, got f32}}
  %0 = npu.elementwise xor %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @empty(%x: tensor<0xf32>) {
  // expected-error@below {{must be variadic of static, non-empty tensor}}
  %0 = npu.elementwise abs %x : (tensor<0xf32>) -> tensor<0xf32>
  return
}

// -----

func.func @reduce_result(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected a result of shape [2, 1], got [1, 3]}}
  %0 = npu.reduce sum %x : (tensor<2x3xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @reduce_scalar(%x: tensor<f32>) {
  // expected-error@below {{expected an input with an axis to reduce}}
  %0 = npu.reduce sum %x : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @segments(%x: tensor<6xf32>) {
  // expected-error@below {{expected an input of shape [5], got [6]}}
  %0 = npu.segment_reduce sum %x [2, 3] : (tensor<6xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @reshape(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected a result of 6 elements, got 5}}
  %0 = npu.reshape %x : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @transpose(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected a permutation of 2 axes, got [0, 0]}}
  %0 = npu.transpose %x [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @slice(%x: tensor<2x3xf32>) {
  // expected-error@below {{reads past the 3 elements of axis 1}}
  %0 = npu.slice %x offsets [0, 1] steps [1, 2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @concat_axis(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected an axis below 2, got 2}}
  %0 = npu.concat %x axis 2 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @concat_result(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected a result of shape [4, 3], got [5, 3]}}
  %0 = npu.concat %x, %x axis 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @pad(%x: tensor<2x3xf32>) {
  // expected-error@below {{expected low pads for 2 axes, got 1}}
  %0 = npu.pad %x low [1] high [0, 0] value 0.0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather(%x: tensor<1x2x3xf32>, %i: tensor<4xi32>) {
  // expected-error@below {{expected a result of shape [1, 4, 3], got [1, 2, 3]}}
  %0 = npu.gather %x, %i : (tensor<1x2x3xf32>, tensor<4xi32>) -> tensor<1x2x3xf32>
  return
}

// -----

// expected-error@below {{expected a signed or unsigned integer, got 'i8'}}
!t = !npu.fixed<i8, 0>

// -----

// expected-error@below {{(N5)}}
!t = !npu.fixed<si4, 0>

// -----

// expected-error@below {{expected an exponent from -127 to 127, got 200}}
!t = !npu.power<3, 0, floor, [200, 0, 1, 2]>

// -----

// expected-error@below {{(N1)}}
!t = !npu.power<3, 0, floor, [0, 1, 2]>

// -----

// expected-error@below {{expected a permutation of 2 axes, got [1, 1]}}
#a = #npu.port<"x", float32, [2, 3], [1, 1]>

// -----

// expected-error@below {{expected a shape of at most 268435456 elements, got [-1]}}
#a = #npu.port<"x", float32, [-1], [0]>

// -----

// expected-error@below {{expected 4 bytes, got 1}}
#a = #npu.frozen<<"rate", int32, [], []>, [16]>

// -----

// expected-error@below {{expected an array of #npu.frozen as npu.frozen}}
module attributes {npu.frozen = [1]} {}

// -----

// expected-error@below {{expected an #npu.target or a string of YAML as npu.target}}
module attributes {npu.target = 32} {}

// -----

func.func @pad(%x: tensor<2xf32>) {
  // expected-error@below {{whose values are from 0 to 2^31 - 1}}
  %0 = npu.pad %x low [9223372036854775807] high [9223372036854775807] value 0.0 : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @require(%x: tensor<2xi32>, %holds: tensor<2xf32>) {
  // expected-error@below {{operand #1 must be static, non-empty tensor of 32-bit signless integer values}}
  %0 = npu.require %x if %holds else "never" : (tensor<2xi32>, tensor<2xf32>) -> tensor<2xi32>
  return
}

// -----

func.func @layer(%x: tensor<2xf32>) {
  // expected-error@below {{expected a string as npu.layer}}
  %0 = npu.elementwise abs %x {npu.layer = 1} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @lookup(%x: tensor<2xf32>) {
  // expected-error@below {{expected a slope and an intercept for each of 1 to 64 segments}}
  %0 = npu.lookup %x <point = 0, first = 0, slopes = [1.0], intercepts = []> : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @term_scales(%x: tensor<1x1x1xf32>, %s: tensor<2x1xf32>, %b: tensor<1xf32>) {
  // expected-error@below {{needs constant weights that have terms to give each a scale}}
  %0 = npu.matmul %x, %x, %s, %b
      : (tensor<1x1x1xf32>, tensor<1x1x1xf32>, tensor<2x1xf32>, tensor<1xf32>) -> tensor<1x1x1xf32>
  return
}

// -----

!x = tensor<1x1x1x1x!npu.power<3, 0, nearest, [0, -1, -2, zero]>>
func.func @padding(%x: !x, %s: tensor<1xf32>) {
  // expected-error@below {{can pad power data with 0 only}}
  %0 = npu.conv %x, %x, %s, %s strides [1, 1] dilations [1, 1] pads [0, 0, 0, 0] {padding = 1.0 : f32}
      : (!x, !x, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  return
}
