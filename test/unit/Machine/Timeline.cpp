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
  // The first word is 4 cycles on the bus and 100 on its way.
  expectTiming(s, 0, 104, 104 + 64 + 100, Wait::Fetch);
  expectTiming(s, 1, 168, 168 + 80 + 100, Wait::Unit, 0);
  expectTiming(s, 2, 348, 348 + 2 * 16 + 10, Wait::Dependency, 1);
  expectTiming(s, 3, 390, 390 + 16 + 4, Wait::Dependency, 2);
  expectTiming(s, 4, 410, 410 + 32 + 100, Wait::Dependency, 3);
  EXPECT_EQ(s.cycles, 542);
  EXPECT_EQ(s.intervalCycles, 542);
  EXPECT_EQ(s.dramBytes, 336 + 1024 + 1280 + 512);
  EXPECT_DOUBLE_EQ(s.utilization, 32.0 / 542);
  EXPECT_EQ(s.layers[0].cycles, 380);
  EXPECT_EQ(s.layers[1].cycles, 162);
  EXPECT_EQ(s.layers[0].bound, Bound::Latency);
}

TEST(Timeline, T1DecodesOneInstructionACycle) {
  Statistics s = measured({{load(32)}, {unary(VectorOp::Abs, 1, 4096)}},
                          "dram_bytes_per_cycle: 1024");
  EXPECT_EQ(s.timeline.timings[0].queued, 101);
  EXPECT_EQ(s.timeline.timings[1].queued, 102);
}

TEST(Timeline, T1QueueHoldsUnfinishedInstructions) {
  Statistics s =
      measured({{load(32)}, {load(32, 32)}, {load(32, 64)}}, "queue_depth: 2");
  expectTiming(s, 1, 108, 210, Wait::Fetch);
  expectTiming(s, 2, 206, 308, Wait::Queue, 0);
}

TEST(Timeline, T1FetchesNoFurtherThanTheCacheAndGoesFirst) {
  Statistics s = measured({{load(32)}, {load(32, 32)}, {load(32, 64)}},
                          "instruction_cache: 128");
  // Decoding the first word at 104 makes room for the third.
  expectTiming(s, 0, 108, 210, Wait::Bus);
  expectTiming(s, 2, 104 + 4 + 100, 310, Wait::Fetch);
}

TEST(Timeline, T3LoadsAndStoresShareTheBus) {
  Statistics s = measured({{load(1600)}, {store(32, 4096)}, {load(32, 8192)}});
  expectTiming(s, 1, 204, 306, Wait::Bus, 0);
  expectTiming(s, 2, 206, 308, Wait::Bus, 1);
}

TEST(Timeline, MatrixInstructionsOverlapTheirLatency) {
  std::vector<Instruction> pair(2, {convolution(10, 10, 1, 32)});
  expectTiming(measured(pair), 1, 206, 316, Wait::Unit, 0);
  expectTiming(measured(pair, "dependency: any_overlap"), 1, 216, 326,
               Wait::Dependency, 0);
}

TEST(Timeline, T8RoutesAndQueues) {
  // Device 0 is the hub, and its own message holds the link to 2 until 1102.
  Statistics s = measured({send(1, 2, 400), send(0, 2, 4000, 400),
                           receive(1, 2, 400), receive(0, 2, 4000, 400)},
                          "{devices: 3, topology: star}");
  expectTiming(s, 0, 102, 102 + 100 + 500, Wait::Fetch);
  expectTiming(s, 2, 1102 + 100 + 500, 1703, Wait::Message, 0);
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
  expectTiming(s, 2, 102 + 10 + 7, 120, Wait::Message, 0);
  expectTiming(s, 3, 102 + 10 + 7, 120, Wait::Message, 1);
  EXPECT_EQ(s.intervalCycles, s.cycles);
}

TEST(Timeline, DevicesShareWhatTheTargetSays) {
  std::vector<Instruction> loads = {{load(1600), 0}, {load(1600), 1}};
  EXPECT_EQ(measured(loads, "devices: 2").cycles, 304);
  EXPECT_EQ(measured(loads, "{devices: 2, control: shared}").cycles, 308);
  EXPECT_EQ(measured(loads, "{devices: 2, dram: shared}").cycles, 404);
  Statistics empty = measured({send(0, 1, 4000), receive(0, 1, 4000)},
                              "{devices: 2, dram: shared}");
  expectTiming(empty, 1, 102 + 1 + 500, 604, Wait::Message, 0);
}

TEST(Timeline, APipelineStreamsAtItsSlowestStage) {
  std::vector<Instruction> stages = {{store(16000, 0, 0), 0},
                                     send(0, 1, 32),
                                     receive(0, 1, 32),
                                     {load(32000), 1}};
  Statistics s = measured(stages, "devices: 2");
  EXPECT_EQ(s.cycles, 104 + 1100 + 508 + 1 + 2100);
  // The second stage alone: its 80 bytes of words, then its load.
  EXPECT_EQ(s.intervalCycles, 106 + 2100);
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
