// `fast` leaves the same memories as `step`, whatever the instruction.
#include "Inputs/RandomProgram.h"
#include "npu/Emulator/Emulator.h"
#include "npu/Machine/Dependencies.h"

#include <gtest/gtest.h>

using namespace npu;

/// What each instruction left in the interval that it writes, and around it.
static std::vector<std::vector<uint8_t>>
writesOf(const Program &program, const EmulatorOptions &options) {
  std::vector<std::vector<uint8_t>> writes(program.instructions.size());
  int64_t margin = options.shuffle ? 0 : 64;
  auto record = [&](size_t index, const MemoryView &view) {
    Access access = accessesOf(program.instructions[index].body).back();
    writes[index] =
        view.read(0, access.memory, access.begin - margin, access.end + margin);
  };
  Emulator emulator = cantFail(Emulator::create(program, options));
  cantFail(emulator.run({}, {.executed = record}));
  return writes;
}

TEST(RandomInstructions, FastEqualsStepOnEveryInstructionSet) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Program program = test::ProgramGenerator(seed).generate();
    ASSERT_EQ(toString(verify(program)), "");
    auto expected = writesOf(program, {.engine = Engine::Step});
    for (Simd simd : test::allSimd()) {
      auto actual = writesOf(program, {.simd = simd});
      for (auto [index, instruction] : llvm::enumerate(program.instructions))
        ASSERT_TRUE(actual[index] == expected[index])
            << "seed " << seed << ", " << nameOf(simd).str() << ", instruction "
            << index << ", " << std::string(mnemonicOf(instruction.body));
    }
  }
}

TEST(RandomInstructions, APlanGivesTheOutputsOfStepForEachSample) {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Program program = test::ProgramGenerator(seed).generateWithOutputs();
    ASSERT_EQ(toString(verify(program)), "");
    std::vector<HostArray> expected =
        cantFail(cantFail(Emulator::create(program, {.engine = Engine::Step}))
                     .run({}))
            .outputs;
    for (Simd simd : test::allSimd()) {
      Emulator emulator = cantFail(Emulator::create(
          program,
          {.simd = simd, .weightBudget = seed % 4 == 0 ? 1000 : 1 << 30}));
      // The second sample finds what the first left in memory.
      for (int sample = 0; sample < 2; ++sample)
        ASSERT_TRUE(cantFail(emulator.run({})).outputs == expected)
            << "seed " << seed << ", " << nameOf(simd).str() << ", sample "
            << sample;
    }
  }
}

TEST(RandomInstructions, EveryAllowedOrderWritesTheSame) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Program program = test::ProgramGenerator(seed).generate();
    ASSERT_TRUE(writesOf(program, {.shuffle = seed}) ==
                writesOf(program, {.shuffle = seed + 1}))
        << "seed " << seed;
  }
}
