// RUN: npu-translate --to-binary %s -o %t.npu
// RUN: npu-run %t.npu --trace - 2>/dev/null | %python -m json.tool --compact | FileCheck %s

// CHECK: {"traceEvents":[
// CHECK-SAME: "name":"device 1 (1 us is 1 cycle)"
// CHECK-SAME: "ph":"X","name":"\"<script>","pid":1,"tid":2,"ts":110,"dur":10,
// CHECK-SAME: "mnemonic":"send"
// CHECK-SAME: "name":"receive"
// CHECK-SAME: "ts":1130,{{.*}}"waited_for":"message","waited_on":0,
// CHECK-SAME: "name":"instruction fetch"
// CHECK-SAME: "name":"1 to 0"
// CHECK-SAME: "name":"0 to 2"
// CHECK-SAME: "name":"message from 1 to 2",{{.*}}"ts":620,"dur":10,

// RUN: npu-run %t.npu --stats - 2>/dev/null | %python -m json.tool --compact | FileCheck %s --check-prefix=STATS
// STATS: "links":[{"from":1,"to":0,"messages":1,"bytes":40,"busy_cycles":10},{"from":0,"to":2,

module attributes {npu.target = "{devices: 3, topology: star}"} {
  isa.program {
    %from = isa.buffer dram 40 at 0 on 1
    %to = isa.buffer dram 40 at 0 on 2
    isa.send source = %from[0], remote = %to[0], peer = 2, bytes = 40, device = 1
    isa.receive result = %to[0], peer = 1, bytes = 40, device = 2
  } layers [#isa.layer<"\22<script>" macs 0 passes 0.0 weight_bytes 0>]
}
