// A target prints its name and what differs from `edge`, and reads that back.
// RUN: npu-opt %s | npu-opt | FileCheck %s
// RUN: npu-opt %s --emit-bytecode | npu-opt | FileCheck %s

// CHECK: #npu.target<name = "a \22b\22: c", lanes = 16, devices = 2, topology = explicit, dram = shared,
// CHECK-SAME: links = [{between = [0, 1], bytes_per_cycle = 8, latency = 500}],
// CHECK-SAME: energy = {add8 = 1.0e-07, add32 = 0.3, dram = 900}>
module attributes {npu.target = #npu.target<
    name = "a \"b\": c", units = 32, lanes = 16, dram = shared, devices = 2,
    links = [{between = [0, 1], bytes_per_cycle = 8}],
    energy = {dram = 900, add8 = 0.0000001, add32 = 0.3}>} {}
