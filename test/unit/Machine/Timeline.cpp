// Whole programs on `edge`, with their cycles and energy worked out by hand.
#include "Builders.h"

#include "npu/Machine/Statistics.h"

using namespace npu;
using namespace npu::test;

static Statistics measured(std::vector<Instruction> instructions,
                           llvm::StringRef yaml = "") {
  Program program;
  program.target = target(yaml);
  program.instructions = std::move(instructions);
  EXPECT_EQ(toString(verify(program)), "");
  return llvm::cantFail(measure(program));
}

static void expectTiming(const Statistics &statistics, size_t index,
                         int64_t start, int64_t finish, Wait wait,
                         std::optional<uint32_t> on = {}) {
  const Timing &timing = statistics.timeline.timings[index];
  EXPECT_EQ(std::tuple(timing.start, timing.finish(),
                       nameOf(timing.waitedFor).str(), timing.waitedOn),
            std::tuple(start, finish, nameOf(wait).str(), on))
      << "instruction " << index;
}

TEST(Timeline, OneConvolution) {
  Statistics s = llvm::cantFail(measure(smallProgram()));
  // The first word is 4 cycles on the bus, 100 on its way and 8 in the decoder.
  expectTiming(s, 0, 112, 112 + 64 + 107, Wait::Fetch);
  expectTiming(s, 1, 176, 176 + 80 + 107, Wait::Unit, 0);
  expectTiming(s, 2, 363, 363 + 2 * 16 + 30, Wait::Dependency, 1);
  expectTiming(s, 3, 425, 425 + 2 + 16 + 18, Wait::Dependency, 2);
  expectTiming(s, 4, 461, 461 + 32 + 105, Wait::Dependency, 3);
  EXPECT_EQ(s.cycles, 598);
  EXPECT_EQ(s.intervalCycles, 598);
  EXPECT_EQ(s.dramBytes, 336 + 1024 + 1280 + 512);
  EXPECT_DOUBLE_EQ(s.utilization, 32.0 / 598);
  EXPECT_EQ(s.layers[0].cycles, 395);
  EXPECT_EQ(s.layers[1].cycles, 203);
  EXPECT_EQ(s.layers[0].bound, Bound::Latency);
}

TEST(Timeline, T1Decodes16BytesACycle) {
  Statistics s = measured({{load(32)}, {unary(VectorOp::Abs, 1, 4096)}},
                          "dram_bytes_per_cycle: 1024");
  EXPECT_EQ(s.timeline.timings[0].queued, 109);
  EXPECT_EQ(s.timeline.timings[1].queued, 109 + 112 / 16);
}

TEST(Timeline, T1QueueHoldsUnfinishedInstructions) {
  Statistics s =
      measured({{load(32)}, {load(32, 32)}, {load(32, 64)}}, "queue_depth: 2");
  expectTiming(s, 1, 116, 225, Wait::Fetch);
  expectTiming(s, 2, 221, 330, Wait::Queue, 0);
}

TEST(Timeline, T1FetchesNoFurtherThanTheCacheAndGoesFirst) {
  Statistics s = measured({{load(32)}, {load(32, 32)}, {load(32, 64)}},
                          "instruction_cache: 128");
  // Decoding the first word at 112 makes room for the third.
  expectTiming(s, 0, 116, 225, Wait::Bus);
  expectTiming(s, 2, 112 + 4 + 100 + 8, 333, Wait::Fetch);
}

TEST(Timeline, T3LoadsAndStoresShareTheBus) {
  Statistics s = measured({{load(1600)}, {store(32, 4096)}, {load(32, 8192)}});
  expectTiming(s, 1, 212, 319, Wait::Bus, 0);
  expectTiming(s, 2, 214, 323, Wait::Bus, 1);
}

TEST(Timeline, T3ACopyWaitsUntilTheLoadUnitIsEmpty) {
  Load copy = load(32, 4096, Memory::Weight, 4096);
  copy.source.memory = Memory::Neuron;
  Statistics s = measured({{load(1600)}, {copy}, {load(32, 8192)}});
  expectTiming(s, 1, 319, 319 + 1 + 7, Wait::Unit, 0);
  expectTiming(s, 2, 327, 327 + 2 + 107, Wait::Unit, 1);
}

TEST(Timeline, MatrixInstructionsOverlapTheirLatency) {
  std::vector<Instruction> pair(2, {convolution(10, 10, 1, 32)});
  expectTiming(measured(pair), 1, 214, 344, Wait::Unit, 0);
  expectTiming(measured(pair, "dependency: any_overlap"), 1, 244, 374,
               Wait::Dependency, 0);
}

TEST(Timeline, T8RoutesAndQueues) {
  // Device 0 is the hub, and its own message holds the link to 2 until 1110.
  Statistics s = measured({send(1, 2, 400), send(0, 2, 4000, 400),
                           receive(1, 2, 400), receive(0, 2, 4000, 400)},
                          "{devices: 3, topology: star}");
  expectTiming(s, 0, 110, 110 + 100 + 500, Wait::Fetch);
  expectTiming(s, 2, 1110 + 100 + 500, 1711, Wait::Message, 0);
  ASSERT_EQ(s.links.size(), 2U);
  EXPECT_EQ(std::tuple(s.links[1].from, s.links[1].to, s.links[1].bytes,
                       s.links[1].busyCycles),
            std::tuple(0, 2, 4400, 1100));
}

TEST(Timeline, T8LinksAreFullDuplexAndHaveTheirOwnFigures) {
  Statistics s = measured({send(0, 1, 80), send(1, 0, 80, 80),
                           receive(0, 1, 80), receive(1, 0, 80, 80)},
                          "{devices: 2, links: [{between: [0, 1], "
                          "bytes_per_cycle: 8, latency: 7}]}");
  expectTiming(s, 2, 110 + 10 + 7, 128, Wait::Message, 0);
  expectTiming(s, 3, 110 + 10 + 7, 128, Wait::Message, 1);
  EXPECT_EQ(s.intervalCycles, s.cycles);
}

TEST(Timeline, DevicesShareWhatTheTargetSays) {
  std::vector<Instruction> loads = {{load(1600), 0}, {load(1600), 1}};
  EXPECT_EQ(measured(loads, "devices: 2").cycles, 319);
  EXPECT_EQ(measured(loads, "{devices: 2, control: shared}").cycles, 323);
  EXPECT_EQ(measured(loads, "{devices: 2, dram: shared}").cycles, 419);
  Statistics empty = measured({send(0, 1, 4000), receive(0, 1, 4000)},
                              "{devices: 2, dram: shared}");
  expectTiming(empty, 1, 110 + 1 + 500, 612, Wait::Message, 0);
}

TEST(Timeline, APipelineStreamsAtItsSlowestStage) {
  std::vector<Instruction> stages = {{store(16000, 0, 0), 0},
                                     send(0, 1, 32),
                                     receive(0, 1, 32),
                                     {load(32000), 1}};
  Statistics s = measured(stages, "devices: 2");
  EXPECT_EQ(s.cycles, 112 + 1105 + 508 + 1 + 2107);
  // The second stage alone: its 80 bytes of words, then its load.
  EXPECT_EQ(s.intervalCycles, 114 + 2107);
  EXPECT_EQ(s.layers[0].cycles, s.cycles);
  EXPECT_GT(measured(stages, "{devices: 2, dram: shared}").intervalCycles,
            3000);
  s = measured(stages, "{devices: 2, control: shared}");
  EXPECT_EQ(s.intervalCycles, s.cycles);
}

TEST(Energy, CountsEvents) {
  Statistics s = llvm::cantFail(measure(smallProgram()));
  EXPECT_NEAR(s.energy.array, 32768 * (0.04 + 0.1), 1e-6);
  EXPECT_NEAR(s.energy.vector, 512 * (3.7 + 0.9), 1e-6);
  EXPECT_NEAR(s.energy.dram, 3152 / 8.0 * 1300, 1e-6);
  // At 1,000 MHz a cycle is a nanosecond.
  EXPECT_NEAR(s.energy.leakage, 41 * s.area.total() * s.cycles, 1e-6);
  EXPECT_NEAR(measured({{load(64)}}).energy.sram, 8 * 100, 1e-6);
  EXPECT_NEAR(measured({{load(64)}}, "neuron_buffer: 32 KiB").energy.sram,
              8 * 20, 1e-6);
}
