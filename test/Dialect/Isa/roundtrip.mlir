// Every operator prints as it was written: directly, and by way of the generic
// form and of bytecode.
// RUN: npu-opt %s | npu-opt | FileCheck %s
// RUN: npu-opt %s --mlir-print-op-generic | npu-opt | FileCheck %s
// RUN: npu-opt %s --emit-bytecode | npu-opt | FileCheck %s

// Their memory effects keep MLIR's own passes from merging or removing any.
// RUN: npu-opt %s --cse --canonicalize | FileCheck %s

// The generic form names each field that differs from its default.
// RUN: npu-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// GENERIC: "isa.buffer"() <{{.*}}size = 4096 : i64}> : () -> !isa.buffer<dram>
// GENERIC: "isa.receive"(%{{.*}}) <{instruction = {bytes = 64 : i64, device = 1 : i64, opcode = "receive", result.memory = "dram"}}> : (!isa.buffer<dram>) -> ()

isa.program {
  // CHECK: %[[D:.*]] = isa.buffer dram 4096 at 64
  // CHECK: %[[N:.*]] = isa.buffer neuron 1024 within [0, 2048]
  // CHECK: %[[W:.*]] = isa.buffer weight 512
  // CHECK: %[[A:.*]] = isa.buffer accumulator 16
  // CHECK: %[[R:.*]] = isa.buffer dram 64 on 1
  %d = isa.buffer dram 4096 at 64
  %n = isa.buffer neuron 1024 within [0, 2048]
  %w = isa.buffer weight 512
  %a = isa.buffer accumulator 16
  %r = isa.buffer dram 64 on 1

  // CHECK: isa.data %[[D]][8] = dense<[1, 2, 3]> : tensor<3xi8>
  isa.data %d[8] = dense<[1, 2, 3]> : tensor<3xi8>
  // CHECK: isa.host_write %[[D]][64] <"x", float32, [2, 3], [1, 0]> : tensor<3x2xf32>
  isa.host_write %d[64] <"x", float32, [2, 3], [1, 0]> : tensor<3x2xf32>

  // Operands come first, in the table's order, and defaults are left out.
  // CHECK: isa.load source = %[[D]][64] f32 strides [0, 0, 0, 4], result = %[[N]][0] s8<-2> strides [0, 0, 0, 1], extent3 = 6{{$}}
  isa.load extent3 = 6, extent2 = 1, result = %n[0] s8<-2> strides [0, 0, 0, 1], source = %d[64] f32 strides [0, 0, 0, 4]
  // CHECK: isa.store source = %[[N]][0] u16<3>, result = %[[D]][0] u16<3>, layer = 1
  isa.store source = %n[0] u16<3>, result = %d[0] u16<3>, layer = 1
  // CHECK: isa.matrix input = %[[N]][0] s8<0> strides [6, 2], weights = %[[W]][0] power<4, 3, 2, 1, floor, 5> strides [2], accumulators = %[[A]][4], channels = 2, depth = 2, accumulate = true, skip = 18446744073709551614
  isa.matrix input = %n[0] s8<0> strides [6, 2], weights = %w[0] power<4, 3, 2, 1, floor, 5> strides [2], accumulators = %a[4], channels = 2, depth = 2, accumulate = true, skip = 18446744073709551614
  // CHECK: isa.output accumulators = %[[A]][4], scales = %[[W]][16], result = %[[N]][32] f32, low = 0.000000e+00
  isa.output accumulators = %a[4], scales = %w[16], result = %n[32] f32, low = 0.0
  // CHECK: isa.vector a = %[[N]][32] f32, b = f32 1.000000e-01, c = i32 -3, result = %[[N]][36] i32, op = mul_add
  isa.vector a = %n[32] f32, b = f32 0.1, c = i32 -3, result = %n[36] i32, op = mul_add
  // CHECK: isa.pool input = %[[N]][0] u8<0>, result = %[[N]][8] u8<0>, kind = max, kernel_width = 2
  isa.pool input = %n[0] u8<0>, result = %n[8] u8<0>, kind = max, kernel_width = 2
  // CHECK: isa.reduce input = %[[N]][0] i32, ends = %[[W]][0], carry = i32 7, result = %[[N]][64] i32, count = 8, first_lane = 3
  isa.reduce input = %n[0] i32, ends = %w[0], carry = i32 7, result = %n[64] i32, count = 8, first_lane = 3
  // CHECK: isa.gather source = %[[N]][0] f32 strides [0, 4], indices = %[[N]][64], result = %[[N]][128] f32, rows = 4
  isa.gather source = %n[0] f32 strides [0, 4], indices = %n[64], result = %n[128] f32, rows = 4
  // CHECK: isa.send source = %[[N]][0], remote = %[[R]][0], peer = 1, bytes = 64
  isa.send source = %n[0], remote = %r[0], peer = 1, bytes = 64
  // CHECK: isa.receive result = %[[R]][0], bytes = 64, device = 1
  isa.receive result = %r[0], bytes = 64, device = 1

  // CHECK: isa.host_read %[[R]][0] <"y", int64, [4], [0]> : tensor<4xi32>
  isa.host_read %r[0] <"y", int64, [4], [0]> : tensor<4xi32>
  // CHECK: isa.host_check %[[R]][16] "too large"
  isa.host_check %r[16] "too large"
  // CHECK: layers [#isa.layer<"first" macs 2 passes 2.000000e+00 : f64 weight_bytes 2>, #isa.layer<"second"
} layers [#isa.layer<"first" macs 2 passes 2.0 weight_bytes 2>, #isa.layer<"second" macs 0 passes 0.0 weight_bytes 0>]
