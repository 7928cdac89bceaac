// The dependency rule (I3): each operand's interval, and who waits for whom.
#include "Builders.h"

#include "npu/Machine/Dependencies.h"
#include "npu/Machine/Timeline.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <bitset>
#include <random>

using namespace npu;
using namespace npu::test;

static std::string intervals(const InstructionBody &body) {
  std::vector<std::string> parts;
  for (const Access &access : accessesOf(body))
    parts.push_back(llvm::formatv("{0}{1} {2}-{3}", access.writes ? "=" : "",
                                  nameOf(access.memory), access.begin,
                                  access.end));
  return llvm::join(parts, ", ");
}

TEST(Accesses, CoverEveryOperand) {
  Load strided = load(10, 100);
  strided.extents[1] = 3;
  strided.source.strides[1] = 50;
  strided.result.strides[1] = 10;
  EXPECT_EQ(intervals(strided), "dram 0-110, =neuron 100-130");
  Store packed = store(5, 8, 16);
  packed.result.format = power4(1, 2);
  EXPECT_EQ(intervals(packed), "neuron 8-13, table 1024-1032, =dram 16-19");
  packed.source.format = packed.result.format;
  EXPECT_EQ(intervals(packed), "neuron 8-11, =dram 16-19");

  EXPECT_EQ(intervals(convolution(2, 3, 3, 4)),
            "neuron 0-80, table 0-8, weight 0-576, =accumulator 0-6");
  EXPECT_EQ(intervals(output(4, 8, 64)),
            "accumulator 0-4, weight 8-264, =neuron 64-192");

  Vector vector = unary(VectorOp::MulAdd, 4, 64);
  vector.b = {Memory::Weight, 8};
  vector.c = run(Memory::Neuron, 32, fixed16);
  EXPECT_EQ(intervals(vector),
            "neuron 0-16, weight 8-12, neuron 32-40, =neuron 64-80");

  Pool pool;
  pool.window = {{4, 2, 2, 2}, {4, 2, 2, 2}};
  pool.input = {Memory::Neuron, 0, byte, {4, 1}};
  pool.result = {Memory::Neuron, 32, byte, {2, 1}};
  EXPECT_EQ(intervals(pool), "neuron 0-16, =neuron 32-36");

  EXPECT_EQ(intervals(Reduce{.count = 9,
                             .results = 2,
                             .input = {Memory::Neuron, 0},
                             .ends = {Memory::Weight, 0},
                             .carry = {Memory::Neuron, 40},
                             .result = {Memory::Neuron, 48}}),
            "neuron 0-36, weight 0-2, neuron 40-44, =neuron 48-56");
  IndexedRows rows{.count = 2,
                   .inner = 3,
                   .rows = 5,
                   .source = {Memory::Neuron, 0, byte, {0, 3}},
                   .indices = {Memory::Neuron, 16},
                   .result = {Memory::Neuron, 32, byte, {0, 3}}};
  EXPECT_EQ(intervals(Gather{rows}),
            "neuron 0-15, neuron 16-24, =neuron 32-38");
  rows.source.memory = Memory::Dram;
  EXPECT_EQ(intervals(LoadRows{rows}),
            "dram 0-15, neuron 16-24, =neuron 32-38");
  std::swap(rows.source, rows.result);
  EXPECT_EQ(intervals(StoreRows{rows}),
            "neuron 32-38, neuron 16-24, =dram 0-15");
  EXPECT_EQ(intervals(Output{.width = 4,
                             .lanes = 2,
                             .clamp = {},
                             .accumulators = {Memory::Accumulator, 1},
                             .scales = {Memory::Weight, 0},
                             .result = {Memory::Neuron, 0, byte, {0, 2}},
                             .extraSets = 2,
                             .setPitch = 10,
                             .function = 2}),
            "table 4612-5128, accumulator 1-25, weight 0-32, =neuron 0-8");
  EXPECT_EQ(intervals(send(0, 1, 8, 4).body), "dram 4-12");
  EXPECT_EQ(intervals(receive(0, 1, 8, 4).body), "=dram 4-12");
}

static constexpr size_t length = 120;

static std::vector<Instruction> randomStream(int seed) {
  std::mt19937 random(seed);
  auto upTo = [&](int64_t most) {
    return static_cast<int64_t>(random() % most);
  };
  std::vector<Instruction> stream;
  while (stream.size() < length) {
    Matrix matrix = convolution(1, 1 + upTo(4), 1, 8);
    matrix.input.address = upTo(2000);
    matrix.accumulators.address = upTo(16);
    const InstructionBody choices[] = {
        load(1 + upTo(200), upTo(2000), Memory::Neuron, upTo(2000)),
        load(1 + upTo(200), upTo(2000), Memory::Weight, upTo(2000)),
        store(1 + upTo(200), upTo(2000), upTo(2000)),
        output(1 + upTo(8), upTo(2000), upTo(2000)),
        unary(VectorOp::Exp, 1 + upTo(8), upTo(2000)),
        matrix};
    stream.push_back({choices[upTo(std::size(choices))]});
  }
  return stream;
}

enum class Conflict : uint8_t { None, Order, Full };

/// I3, word for word.
static Conflict conflict(const Instruction &a, const Instruction &b,
                         const Target &target) {
  bool matrices = std::holds_alternative<Matrix>(a.body) &&
                  std::holds_alternative<Matrix>(b.body);
  Conflict worst = Conflict::None;
  for (const Access &x : accessesOf(a.body))
    for (const Access &y : accessesOf(b.body))
      if (x.memory == y.memory && x.begin < y.end && y.begin < x.end &&
          (x.writes || y.writes ||
           target.dependency == DependencyRule::AnyOverlap))
        worst = std::max(worst, matrices && x.memory == Memory::Accumulator
                                    ? Conflict::Order
                                    : Conflict::Full);
  return worst;
}

TEST(Dependencies, ImplyTheRuleAndNothingElse) {
  for (int round = 0; round < 20; ++round) {
    Target machine;
    machine.dependency = static_cast<DependencyRule>(round % 2);
    machine.queueDepth = 1 + round * 2;
    machine.instructionCache = 128 << round % 5;
    machine.dramBurst = 1 << round % 10;
    auto stream = randomStream(round);
    auto dependencies = llvm::cantFail(findDependencies(stream, machine));
    auto timings = llvm::cantFail(simulate(stream, machine)).timings;
    std::vector<std::bitset<length>> follows(length);
    for (size_t late = 0; late < length; ++late) {
      for (auto [on, orderOnly] : dependencies[late]) {
        ASSERT_NE(conflict(stream[on], stream[late], machine), Conflict::None);
        follows[late] |= follows[on];
        follows[late].set(on);
      }
      int64_t unfinished = 1;
      for (size_t early = 0; early < late; ++early) {
        unfinished += timings[early].finish() > timings[late].queued;
        Conflict kind = conflict(stream[early], stream[late], machine);
        ASSERT_TRUE(kind == Conflict::None || follows[late][early]);
        if (kind == Conflict::Full)
          ASSERT_GE(timings[late].start, timings[early].finish());
        if (timings[early].cost.unit == timings[late].cost.unit)
          ASSERT_GE(timings[late].start, timings[early].end());
      }
      ASSERT_LE(unfinished, machine.queueDepth);
      ASSERT_GT(timings[late].queued, 0);
    }
  }
}

TEST(Dependencies, StreamsMayBeListedInAnyInterleaving) {
  Target two = target("devices: 2");
  std::vector<Instruction> listed = {
      receive(0, 1, 8), {load(8), 1}, {load(8), 0}, send(0, 1, 8)};
  EXPECT_EQ(llvm::cantFail(findDependencies(listed, two))[0].front().on, 3U);
}
