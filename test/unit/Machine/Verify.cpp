// Each rule that the engines rely on has a program that breaks it.
#include "Builders.h"

using namespace npu;
using namespace npu::test;

/// `body` must be right, and wrong after `change`.
template <typename Body>
static void expectRefusal(Body body, const char *message, auto change) {
  EXPECT_EQ(toString(verify({body}, Target())), "");
  change(body);
  EXPECT_TRUE(failsWith(verify({body}, Target()), message));
}

TEST(Verify, Transfers) {
  Load i = load(64);
  expectRefusal(i, "`extent3` is 16777216, which does not fit its 24",
                [](Load &l) { l.extents[3] = 1 << 24; });
  expectRefusal(i, "`source.address` is -1",
                [](Load &l) { l.source.address = -1; });
  expectRefusal(i, "each extent must be at least 1",
                [](Load &l) { l.extents[0] = 0; });
  expectRefusal(i, "must be neuron or weight or table, not dram",
                [](Load &l) { l.result.memory = Memory::Dram; });
  expectRefusal(i, "the dram memory ends at 4294967296",
                [](Load &l) { l.source.address = (int64_t{4} << 30) - 63; });
  expectRefusal(i, "`result` make it overlap itself", [](Load &l) {
    l.extents[2] = 2;
    l.result.strides[2] = 63;
  });
  expectRefusal(i, "and the limit is 268435456", [](Load &l) {
    l.extents = {1 << 16, 1 << 16, 1 << 16, 1 << 16};
  });
  expectRefusal(i, "8 or 16 bits", [](Load &l) { l.source.format.bits = 0; });
  expectRefusal(i, "1 to 4 terms (N7), not 7",
                [](Load &l) { l.source.format = power4(7, 7); });
}

TEST(Verify, MatrixAndOutput) {
  Matrix i = convolution(4, 4, 3, 8);
  expectRefusal(i, "(N6), not fixed and fixed",
                [](Matrix &m) { m.weights.format = byte; });
  expectRefusal(i, "(N6), not f32 and power",
                [](Matrix &m) { m.input.format = f32; });
  expectRefusal(i, "the target's 32, not 33", [](Matrix &m) { m.lanes = 33; });
  expectRefusal(i, "elements 1 to 73 of a filter of 72",
                [](Matrix &m) { m.first = 1; });
  expectRefusal(i, "the accumulator memory ends at 512",
                [](Matrix &m) { m.accumulators.address = 497; });
  expectRefusal(i, "must be 1 in depthwise mode",
                [](Matrix &m) { m.depthwise = true; });
  expectRefusal(i, "must each be at least 1",
                [](Matrix &m) { m.window.x.dilation = 0; });
  expectRefusal(i, "`padding` must be the bits of a fixed-point neuron",
                [](Matrix &m) { m.padding = 256; });
  expectRefusal(output(4, 0, 0), "the accumulator memory ends at 512",
                [](Output &o) {
                  o.extraSets = 1;
                  o.setPitch = 509;
                });
  expectRefusal(output(4, 0, 0), "the weight memory ends",
                [](Output &o) { o.scales.address = (256 << 10) - 255; });
}

TEST(Verify, VectorUnit) {
  Vector i = unary(VectorOp::Abs, 8, 64);
  expectRefusal(i, "the memory of `b` must be",
                [](Vector &v) { v.op = VectorOp::Add; });
  expectRefusal(i, "`abs` has no operand `c`", [](Vector &v) { v.c = v.a; });
  expectRefusal(i, "`xor` needs i32 operands", [](Vector &v) {
    v.op = VectorOp::Xor;
    v.b = v.a;
  });
  expectRefusal(i, "the immediate `a` must be f32 or i32",
                [](Vector &v) { v.a = {Memory::Immediate, 0, byte}; });

  Reduce reduce;
  reduce.input = reduce.result = {Memory::Neuron};
  expectRefusal(reduce, "below the target's 32 vector lanes",
                [](Reduce &r) { r.firstLane = 32; });
  expectRefusal(reduce, "`carry` must be i32 exactly when",
                [](Reduce &r) { r.carry = {Memory::Immediate, 0, i32}; });

  Pool pool;
  pool.input = pool.result = {Memory::Neuron};
  expectRefusal(pool, "operations, which is the limit", [](Pool &p) {
    p.window.y.kernel = p.window.x.kernel = 65535;
    p.channels = 32;
  });

  Gather gather;
  gather.source = gather.indices = gather.result = {Memory::Neuron};
  expectRefusal(gather, "must have the format of `source`",
                [](Gather &g) { g.result.format = byte; });
}

TEST(Verify, Programs) {
  auto changed = [](auto change) {
    Program program = smallProgram();
    program.inputs = {{{"x", HostType::Float32, {2, 3}, {0, 1}}, Format()}};
    EXPECT_EQ(toString(verify(program)), "");
    change(program);
    return verify(program);
  };
  EXPECT_TRUE(
      failsWith(changed([](Program &p) { p.instructions[1].device = 1; }),
                "instruction 1 (load): device 1 is not one"));
  EXPECT_TRUE(failsWith(changed([](Program &p) { p.layers.pop_back(); }),
                        "instruction 3 (output): layer 1 is not one"));
  EXPECT_TRUE(failsWith(changed([](Program &p) { p.inputs[0].runLength = 4; }),
                        "port 'x': its 6 elements do not make whole runs"));
  EXPECT_TRUE(failsWith(
      changed([](Program &p) { p.inputs[0].port.permutation = {1, 1}; }),
      "must name each of its 2 axes once"));
  EXPECT_TRUE(failsWith(
      changed([](Program &p) { p.inputs[0].port.shape[0] = INT64_MAX; }),
      "and the limit is"));
  EXPECT_TRUE(failsWith(
      changed([](Program &p) { p.constants = {{0, INT64_MAX, {1}}}; }),
      "constant 0: its 1 bytes at 9223372036854775807 lie outside"));
  EXPECT_TRUE(failsWith(changed([](Program &p) { p.checks = {{"", 0, -1}}; }),
                        "check 0: its 4 bytes at -1 lie outside"));
}

static llvm::Error verifyOnTwo(std::vector<Instruction> instructions,
                               Sharing control = Sharing::Own) {
  Program program;
  program.target.devices = 2;
  program.target.control = control;
  program.instructions = std::move(instructions);
  return verify(program);
}

TEST(Verify, Messages) {
  EXPECT_EQ(toString(verifyOnTwo({receive(0, 1, 8), send(0, 1, 8)})), "");
  EXPECT_TRUE(
      failsWith(verifyOnTwo({receive(0, 1, 8), send(0, 1, 8)}, Sharing::Shared),
                "deadlocks"));
  EXPECT_TRUE(failsWith(verifyOnTwo({receive(0, 1, 8)}),
                        "instruction 0 (receive from device 0, on device 1) "
                        "waits for a message that is never sent"));
  EXPECT_TRUE(failsWith(verifyOnTwo({send(0, 1, 8)}), "is never received"));
  EXPECT_TRUE(failsWith(verifyOnTwo({send(0, 0, 8)}), "must be another"));
  EXPECT_TRUE(failsWith(verifyOnTwo({send(0, 1, 8), receive(0, 1, 9)}),
                        "waits for 9 bytes at 0"));
  EXPECT_TRUE(failsWith(
      verifyOnTwo({receive(1, 0, 8), send(0, 1, 8, 64), receive(0, 1, 8, 64),
                   send(1, 0, 8)}),
      "the program deadlocks: instruction 0 (receive from device 1, on device "
      "0) waits for instruction 3 (send to device 0, on device 1); instruction "
      "2 (receive from device 0, on device 1) waits for instruction 1"));
  EXPECT_TRUE(
      failsWith(verifyOnTwo({send(0, 1, 8), {load(4), 1}, receive(0, 1, 8)}),
                "may land while instruction 1 (load) uses the same DRAM"));
}
