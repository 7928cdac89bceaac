// How a transfer becomes sends and receives (I5).
// RUN: npu-opt %s --split-input-file --npu-plan --npu-tile | FileCheck %s

// A tensor that is too long for one message goes in two of equal size.
// CHECK-LABEL: isa.program
// CHECK-NEXT: %[[X:[0-9]+]] = isa.buffer dram 12000{{$}}
// CHECK: %[[Y:[0-9]+]] = isa.buffer dram 12000 on 1
// CHECK-NEXT: isa.send source = %[[X]][0], remote = %[[Y]][0], peer = 1, bytes = 6000{{$}}
// CHECK-NEXT: isa.receive result = %[[Y]][0], bytes = 6000, device = 1
// CHECK-NEXT: isa.send source = %[[X]][6000], remote = %[[Y]][6000], peer = 1, bytes = 6000{{$}}
// CHECK-NEXT: isa.receive result = %[[Y]][6000], bytes = 6000, device = 1
// CHECK-NEXT: isa.host_read %[[Y]][0]
module attributes {npu.target = #npu.target<devices = 2>} {
  func.func @own_dram(%x: tensor<3000xf32>) -> tensor<3000xf32> {
    %y = npu.transfer %x {npu.device = 1} : tensor<3000xf32>
    return %y : tensor<3000xf32>
  }
}

// -----

// Where DRAM is shared, the message hands over the sender's own buffer.
// CHECK-LABEL: isa.program
// CHECK: isa.host_write %[[X:[0-9]+]][0]
// CHECK-NEXT: isa.send source = %[[X]][0], remote = %[[X]][0], peer = 1, bytes = 16
// CHECK-NEXT: isa.receive result = %[[X]][0], bytes = 16, device = 1
// CHECK-NEXT: isa.host_read %[[X]][0]
module attributes {npu.target = #npu.target<devices = 2, dram = shared>} {
  func.func @shared_dram(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = npu.transfer %x {npu.device = 1} : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}
