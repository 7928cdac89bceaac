// T3 to T7 on `edge`, worked out by hand.
#include "Builders.h"

#include "npu/Machine/Cost.h"

using namespace npu;
using namespace npu::test;

static int64_t cycles(const InstructionBody &body, const Target &machine = {}) {
  EXPECT_EQ(toString(verify({body}, machine)), "");
  return costOf({body}, machine).cycles;
}

TEST(Cost, T3RoundsEachRunUpToBursts) {
  Cost cost = costOf({load(100)}, Target());
  EXPECT_EQ(std::tuple(cost.dramBytes, cost.cycles, cost.latency),
            std::tuple(128, 8, 100 + 7));
  // From the last byte of a word, 100 bytes touch eight words, and 114 nine.
  EXPECT_EQ(cycles(load(100, 0, Memory::Neuron, 15)), 8);
  EXPECT_EQ(cycles(load(114, 0, Memory::Neuron, 15)), 10);
  Load rows = load(40);
  rows.extents[1] = 4;
  rows.source.strides[1] = rows.result.strides[1] = 40;
  EXPECT_EQ(cycles(rows), 160 / 16);
  rows.source.strides[1] = 41;
  EXPECT_EQ(cycles(rows), 4 * 64 / 16);
  rows.source.strides[3] = 2;
  EXPECT_EQ(cycles(rows), 160 * 32 / 16);
}

TEST(Cost, T3WaitsForTheBufferAndTheConverter) {
  Load scattered = load(64);
  scattered.result.strides[3] = 2;
  EXPECT_EQ(cycles(scattered), 64);
  Load converting = load(64);
  converting.result = run(Memory::Neuron, 0, f32);
  EXPECT_EQ(cycles(converting), 64);
  EXPECT_EQ(costOf({converting}, Target()).latency, 100 + 7 + 11);
}

TEST(Cost, T3CopiesBetweenBuffers) {
  Load copy = load(40, 1000);
  copy.source.memory = Memory::Neuron;
  copy.extents[2] = 4;
  copy.source.strides[2] = copy.result.strides[2] = 40;
  EXPECT_EQ(cycles(copy), 5);
  copy.result.strides[2] = 64;
  EXPECT_EQ(cycles(copy), 4 * 2);
  EXPECT_EQ(costOf({copy}, Target()).latency, 7);
}

TEST(Cost, T4TakesTheLargerOfPositionsAndWeights) {
  // 3 x 3 x 32 is nine blocks, each 512 bytes or 16 cycles of the port.
  EXPECT_EQ(cycles(convolution(5, 10, 3, 32)), 9 * 50);
  EXPECT_EQ(cycles(convolution(1, 1, 3, 32)), 9 * 16);
  // A short block fills the slaves no sooner.
  EXPECT_EQ(cycles(convolution(1, 1, 1, 40)), 2 * 16);
  EXPECT_EQ(cycles(convolution(1, 1, 1, 32), target("weight_port_bytes: 1")),
            32);
  // The pipeline, the first load, the table, and the second register.
  Instruction any = {convolution(5, 10, 1, 1)};
  EXPECT_EQ(costOf(any, Target()).latency, 12 + 16 + 1 + 1);
  EXPECT_EQ(costOf(any, target("accumulation: one_register")).latency,
            12 + 16 + 1);
}

TEST(Cost, T4MultipliesPassesAndSkipsForFree) {
  Matrix matrix = convolution(5, 10, 1, 64);
  matrix.weights.format = power4(2);
  EXPECT_EQ(cycles(matrix), 2 * 2 * 50);
  matrix.skip = 0b1000;
  EXPECT_EQ(cycles(matrix), 3 * 50);
  matrix.input.format = fixed16;
  EXPECT_EQ(cycles(matrix), 3 * 2 * 50);
  matrix.input.format = power4(3);
  EXPECT_EQ(cycles(matrix), 3 * 3 * 50 + 3);
  matrix.skip = 0;
  matrix.weights.format = fixed16;
  EXPECT_EQ(cycles(matrix), 2 * 3 * 2 * 50 + 3);
}

TEST(Cost, T4GathersFourRunsACycle) {
  // 5 x 5 x 1 is one block of five rows, or with dilation of 25 single taps.
  Matrix matrix = convolution(5, 10, 5, 1);
  EXPECT_EQ(cycles(matrix), 50 * 2);
  matrix.window.x.dilation = 2;
  EXPECT_EQ(cycles(matrix), 50 * 7);
  // Rows are runs of their own, even where they lie end to end.
  EXPECT_EQ(cycles(convolution(50, 1, 5, 1)), 50 * 2);
  // 7 x 7 x 3 has rows of 21, so no block of 32 meets more than three.
  EXPECT_EQ(cycles(convolution(5, 10, 7, 3)), 5 * 50);
}

TEST(Cost, T5ReadsOnlyNewColumns) {
  Matrix matrix = convolution(5, 10, 3, 1);
  matrix.depthwise = true;
  EXPECT_EQ(cycles(matrix), 5 * (9 + 9 * 3));
  matrix.window.x.stride = 2;
  EXPECT_EQ(cycles(matrix), 5 * (9 + 9 * 6));
  matrix.window.x.dilation = 3;
  EXPECT_EQ(cycles(matrix), 5 * 10 * 9);
  matrix.lanes = 8;
  EXPECT_EQ(cycles(matrix), 5 * 10 * 3);
}

TEST(Cost, T5ReadsEachByteOfANeuronOnce) {
  Matrix matrix = convolution(5, 10, 3, 1);
  matrix.depthwise = true;
  matrix.input.format = fixed16;
  EXPECT_EQ(cycles(matrix), 2 * 5 * (9 + 9 * 3));
}

TEST(Cost, N9TakesAPassForEachSpan) {
  Matrix matrix = convolution(5, 10, 1, 32);
  EXPECT_EQ(cycles(matrix, target("exponent_span: 3")), 3 * 50);
  matrix.weightSpans = 2;
  EXPECT_EQ(cycles(matrix), 2 * 50);
  matrix.input.format = power4(1);
  matrix.inputSpans = 3;
  EXPECT_EQ(cycles(matrix), 3 * 2 * 50 + 1);
  EXPECT_EQ(usualSpans(7, target("exponent_span: 256")), 128 / 32);
}

TEST(Cost, U10RunsTermsSideBySide) {
  Matrix matrix = convolution(5, 10, 3, 1);
  matrix.depthwise = true;
  matrix.weights.format = power4(3);
  EXPECT_EQ(cycles(matrix), 3 * 5 * (9 + 9 * 3));
  matrix.sideBySide = true;
  EXPECT_EQ(cycles(matrix), 5 * (9 + 9 * 3));
  // The 32 slaves are still filled two at a time.
  matrix.window.y.output = matrix.window.x.output = 1;
  EXPECT_EQ(cycles(matrix), 16);
  EXPECT_TRUE(failsWith(verify({matrix}, target("units: 26")),
                        "must fit in the 26 units"));
}

TEST(Cost, I7MovesARunForEachIndex) {
  LoadRows load{{.count = 5,
                 .inner = 10,
                 .rows = 1000,
                 .source = {Memory::Dram, 0, f32, {0, 40}},
                 .indices = {Memory::Neuron},
                 .result = {Memory::Neuron, 64, f32, {0, 40}}}};
  EXPECT_EQ(cycles(load), 5 * 64 / 16);
  std::swap(load.source, load.result);
  Cost store = costOf({StoreRows{load}}, Target());
  EXPECT_EQ(std::tuple(store.unit, store.dramBytes, store.latency),
            std::tuple(Unit::Store, 5 * 64, 100 + 5 + 3));
}

TEST(Cost, T6DrainsARowACycleForEachSet) {
  Output drain = output(20, 0, 0);
  EXPECT_EQ(cycles(drain), 2 + 20);
  drain.result.format = power4(2);
  EXPECT_EQ(cycles(drain), 2 + 2 * 20);
  drain.result.format = byte;
  drain.extraSets = 2;
  drain.function = 1;
  EXPECT_EQ(cycles(drain), 4 + 3 * 20);
  // A lone row waits for its own total.
  drain.width = 1;
  EXPECT_EQ(cycles(drain), 4 + 2 * 4 + 1);
  EXPECT_EQ(costOf({drain}, Target()).latency, 18);
}

TEST(Cost, T7Elementwise) {
  EXPECT_EQ(cycles(unary(VectorOp::Abs, 65, 1024)), 3);
  EXPECT_EQ(cycles(unary(VectorOp::Exp, 128, 1024)), 4 * 14);
  EXPECT_EQ(cycles(unary(VectorOp::Exp, 65, 1024)), 4 * 13 + 3);
  EXPECT_EQ(costOf({unary(VectorOp::Abs, 65, 1024)}, Target()).latency, 18);
  Vector tabulated = unary(VectorOp::Abs, 65, 1024);
  tabulated.function = 1;
  EXPECT_EQ(cycles(tabulated), 3);
  Vector add = unary(VectorOp::Add, 10, 1024);
  add.extents[2] = 6;
  add.a.strides[2] = add.result.strides[2] = 40;
  add.b = {Memory::Immediate};
  EXPECT_EQ(cycles(add), 2);
  add.b = run(Memory::Weight, 0, f32);
  EXPECT_EQ(cycles(add), 6);
  add.b.strides[3] = 8;
  EXPECT_EQ(cycles(add), 60);
}

TEST(Cost, T7TransposesSquares) {
  Vector copy = unary(VectorOp::Copy, 64, 1 << 16);
  copy.extents[2] = 32;
  copy.a.strides = {0, 0, 4, 128};
  copy.result.strides = {0, 0, 256, 4};
  EXPECT_EQ(cycles(copy), 32 * 64);
  copy.transpose = true;
  EXPECT_EQ(cycles(copy), 2 * 64);
}

TEST(Cost, T7PoolsReducesAndGathers) {
  Pool pool;
  pool.window = {{8, 4, 2, 2}, {8, 4, 2, 2}};
  pool.channels = 40;
  pool.input = {Memory::Neuron, 0, byte, {320, 40}};
  pool.result = {Memory::Neuron, 4096, byte, {160, 40}};
  EXPECT_EQ(cycles(pool), 4 * 16 * 2);

  Reduce reduce;
  reduce.count = 64;
  reduce.input = reduce.result = {Memory::Neuron};
  // Two levels of trees and eight stages, then the filter and the last total.
  EXPECT_EQ(cycles(reduce), 4 + 3 * 10 + 2);
  reduce.kind = ReduceKind::Max;
  EXPECT_EQ(cycles(reduce), 2 + 10 + 2);
  reduce.firstLane = 1;
  EXPECT_EQ(cycles(reduce), 3 + 10 + 2);

  Gather gather;
  gather.count = 5;
  gather.inner = 33;
  gather.source = gather.indices = {Memory::Neuron};
  gather.result = {Memory::Neuron, 1024, f32, {0, 132}};
  EXPECT_EQ(cycles(gather), 5 * 2);
}
