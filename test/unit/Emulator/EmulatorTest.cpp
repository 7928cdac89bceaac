// Results worked out by hand, and how samples, devices and threads are kept.
#include "npu/Emulator/Emulator.h"

#include "Programs.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <numeric>
#include <set>

using namespace npu;
using namespace npu::test;
using Floats = std::vector<float>;

static Emulator emulate(const Program &program, EmulatorOptions options = {}) {
  EXPECT_EQ(toString(verify(program)), "");
  return cantFail(Emulator::create(program, std::move(options)));
}

static Floats infer(Emulator &emulator, const Floats &x) {
  return cantFail(emulator.run(floats(x))).outputs[0].values<float>();
}

namespace {
class EachEngine : public testing::TestWithParam<Engine> {
protected:
  static Floats infer(const Program &program, const Floats &x) {
    Emulator emulator = emulate(program, {.engine = GetParam()});
    return ::infer(emulator, x);
  }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(, EachEngine,
                         testing::Values(Engine::Step, Engine::Fast));

TEST_P(EachEngine, BothAccumulationFormsGiveTheSum) {
  Program program = twoNeurons();
  for (auto form : {Accumulation::OneRegister, Accumulation::TwoRegister}) {
    program.target.accumulation = form;
    EXPECT_EQ(infer(program, {1.5F, -2, 0.25F}), (Floats{0.5F, 8.8125F}));
  }
}

TEST_P(EachEngine, ASkippedBlockAddsNothing) {
  Program program = twoNeurons();
  std::get<Matrix>(program.instructions[3].body).skip = 0b10;
  EXPECT_EQ(infer(program, {1.5F, -2, 0.25F}), (Floats{1.5F, 9}));
}

TEST_P(EachEngine, PaddingHasItsValue) {
  Program program = twoNeurons();
  auto &matrix = std::get<Matrix>(program.instructions[3].body);
  matrix.window.x.input = 0;
  // Each neuron is -1.
  matrix.padding = 0xf0;
  EXPECT_EQ(infer(program, {0, 0, 0}), (Floats{3.5F, -5.25F}));
}

TEST_P(EachEngine, EachSetHasItsOwnScale) {
  Program program = twoNeurons();
  // Both sets are the same rows. Each channel has a scale, a bias and a scale.
  program.constants[2] = {
      0, program.constants[2].address,
      floats({1.0F / 64, 1, 1.0F / 16, 3.0F / 64, 0, -1.0F / 64}).bytes};
  std::get<Load>(program.instructions[1].body).extents[3] = 28;
  auto &output = std::get<Output>(program.instructions[4].body);
  output.extraSets = 1;
  output.result.address =
      std::get<Store>(program.instructions[5].body).source.address = 32;
  EXPECT_EQ(infer(program, {1.5F, -2, 0.25F}),
            (Floats{1 - 5 * 0.5F, 2 * 2.9375F}));
}

TEST_P(EachEngine, TheOutputStageAppliesAFunctionAfterItsClamp) {
  // Segments half a unit wide from -1 on, where segment n is n * x + 100.
  PiecewiseLinear function{1, -2};
  std::iota(function.slopes.begin(), function.slopes.end(), 0);
  function.intercepts.fill(100);
  Program program = twoNeurons();
  auto held = llvm::bit_cast<std::array<uint8_t, sizeof(function)>>(function);
  program.constants.push_back({0, 1000, {held.begin(), held.end()}});
  auto &output = std::get<Output>(program.instructions[4].body);
  output.function = 3;
  output.clamp.high = 8;
  program.instructions.insert(program.instructions.begin(),
                              {Load{bytes(sizeof(function), Memory::Dram, 1000,
                                          Memory::Table, functionAddress(3))}});
  EXPECT_EQ(infer(program, {1.5F, -2, 0.25F}),
            (Floats{3 * 0.5F + 100, 18 * 8 + 100}));
}

TEST_P(EachEngine, RowsAreLoadedAndStoredByIndex) {
  Program program;
  program.inputs = {port("indices", 2, Format::int32(), 100)};
  program.outputs = {port("rows", 4, Format::float32(), 200)};
  program.constants = {{0, 0, floats({10, 20, 30, 40}).bytes}};
  Operand picked{Memory::Neuron, 8, {}, {0, 4}}, indices{Memory::Neuron, 0};
  program.instructions = {
      {Load{bytes(8, Memory::Dram, 100, Memory::Neuron, 0)}},
      {LoadRows{
          {1, 2, 1, 0, 4, {Memory::Dram, 0, {}, {0, 4}}, indices, picked}}},
      {StoreRows{
          {1, 2, 1, 1, 4, picked, indices, {Memory::Dram, 200, {}, {0, 4}}}}}};
  EXPECT_EQ(infer(program, {3, 1}), (Floats{20, 0, 40, 0}));
}

TEST_P(EachEngine, AccumulatorsWrap) {
  Program program = twoNeurons();
  program.target.accumulatorBits = 16;
  // The exponent 2 becomes 10, so 9 sixteenths make the sum -9 * 2^12.
  std::vector<uint8_t> table = program.constants[0].bytes();
  table[4] = 10;
  program.constants[0] = {0, program.constants[0].address, table};
  EXPECT_EQ(infer(program, {0, 0, 0.5625F})[0], (65536 - 9 * 4096) / 64 + 1);
}

/// The accumulator after a matrix instruction on neurons of 255, and on weights
/// of two terms, 2^8 + 2^6, in units of 1.
static int64_t sumOfLargest(Matrix matrix, Engine engine) {
  Format format = Format::power(4, {{{8, 2, 2, 2}}, {{6, 0, 0, 0}}});
  matrix.input = {Memory::Neuron, 0, OperandFormat::byte()};
  matrix.weights = {Memory::Weight, 0, OperandFormat::of(format)};
  matrix.accumulators = {Memory::Accumulator};
  Program program;
  program.constants = {{0, 0, {8, 2, 2, 2, 6, 0, 0, 0}},
                       {0, 8, std::vector<uint8_t>(matrix.channels, 255)}};
  program.instructions = {
      {Load{bytes(8, Memory::Dram, 0, Memory::Table, 0)}},
      {Load{bytes(matrix.channels, Memory::Dram, 8, Memory::Neuron, 0)}},
      {matrix}};
  HostArray row{HostType::Int64, {}, {}};
  auto read = [&](size_t, const MemoryView &view) {
    row.bytes = view.read(0, Memory::Accumulator, 0, 1);
  };
  cantFail(emulate(program, {.engine = engine}).run({}, {.executed = read}));
  return row.values<int64_t>()[0];
}

TEST_P(EachEngine, SumsPassThirtyTwoBits) {
  // Around the depths at which both terms, and then one, fill an int32.
  for (int64_t depth : {26316, 26320, 131584, 131588}) {
    Matrix matrix;
    matrix.channels = matrix.depth = depth;
    EXPECT_EQ(sumOfLargest(matrix, GetParam()), depth * 255 * 320);
  }
}

TEST_P(EachEngine, AWindowMayBeFarLargerThanAnyMemory) {
  // The last weight of one row of taps and the first of the next.
  Matrix matrix;
  matrix.window.y = {.input = 2, .kernel = 2};
  matrix.window.x = {.kernel = 65535, .dilation = 65535};
  matrix.channels = 60000;
  matrix.first = matrix.window.x.kernel * matrix.channels - 1;
  matrix.depth = 2;
  EXPECT_EQ(sumOfLargest(matrix, GetParam()), 255 * 320);
}

TEST_P(EachEngine, GatherLeavesRowsThatTheSourceLacks) {
  Program program;
  program.inputs = {port("indices", 3, Format::int32(), 100)};
  program.outputs = {port("rows", 3, Format::float32(), 200)};
  program.constants = {{0, 0, floats({10, 20, -1, -1, -1}).bytes}};
  IndexedRows rows{1,
                   3,
                   1,
                   5,
                   2,
                   {Memory::Neuron, 0, {}, {0, 4}},
                   {Memory::Neuron, 20},
                   {Memory::Neuron, 8, {}, {0, 4}}};
  program.instructions = {
      {Load{bytes(20, Memory::Dram, 0, Memory::Neuron, 0)}},
      {Load{bytes(12, Memory::Dram, 100, Memory::Neuron, 20)}},
      {Gather{rows}},
      {Store{bytes(12, Memory::Neuron, 8, Memory::Dram, 200)}}};
  EXPECT_EQ(infer(program, {6, 7, 5}), (Floats{20, -1, 10}));
}

// AddressSanitizer sees a read past the constant.
TEST_P(EachEngine, AConvertingLoadStopsAtTheEndOfAConstant) {
  Program program;
  program.inputs = {port("unused", 1, Format::float32(), 100)};
  program.outputs = {port("y", 17, Format::float32(), 200)};
  program.constants = {{0, 0, std::vector<uint8_t>(17, 6)}};
  program.instructions = {
      {Load{{{1, 1, 1, 17},
             run(Memory::Dram, 0, Format::fixed(8, false, 2)),
             run(Memory::Neuron, 0, Format::float32())}}},
      {Store{bytes(68, Memory::Neuron, 0, Memory::Dram, 200)}}};
  EXPECT_EQ(infer(program, {0}), Floats(17, 1.5F));
}

TEST_P(EachEngine, AnObserverReadsEveryMemory) {
  Program program = twoNeurons();
  std::vector<uint8_t> input, sums;
  Observer observer{[&](const MemoryView &view) {
                      input = view.read(0, Memory::Dram, 99, 104);
                    },
                    [&](size_t index, const MemoryView &view) {
                      if (index == 3)
                        sums = view.read(0, Memory::Accumulator, 0, 1);
                    }};
  cantFail(emulate(program, {.engine = GetParam()})
               .run(floats({1.5F, -2, 0.25F}), observer));
  EXPECT_EQ(input, (std::vector<uint8_t>{0, 24, 0xe0, 4, 0}));
  std::vector<int64_t> expected = {-32, 188};
  expected.resize(program.target.lanes);
  EXPECT_EQ((HostArray{HostType::Int64, {}, sums}.values<int64_t>()), expected);
}

TEST(Emulator, NoSampleSeesAnEarlierOne) {
  // It reads accumulators before it writes them, and overwrites its weights.
  Program program = twoNeurons();
  std::get<Matrix>(program.instructions[3].body).accumulate = true;
  program.instructions.push_back(
      {Store{bytes(3, Memory::Neuron, 0, Memory::Dram, 8)}});
  Emulator emulator = emulate(program);
  for (int sample = 0; sample < 2; ++sample)
    EXPECT_EQ(infer(emulator, {1.5F, -2, 0.25F}), (Floats{0.5F, 8.8125F}));
}

TEST(Emulator, TheHostsRoundingModeChangesNothing) {
  Program program = twoNeurons();
  Emulator emulator = emulate(program);
  std::fesetround(FE_UPWARD);
  Floats y = infer(emulator, {0.01F, 0, 0});
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(y, (Floats{1, 0}));
}

TEST(Emulator, AReceiveWaitsForALaterSend) {
  for (Sharing dram : {Sharing::Own, Sharing::Shared}) {
    Program program = twoNeurons();
    program.target.devices = 2;
    program.target.dram = dram;
    program.outputs = {port("y", 2, Format::float32(), 1LL << 31, 1)};
    Operand place{Memory::Dram, 200};
    program.instructions.push_back({Send{1, 8, place, place}});
    program.instructions.insert(
        program.instructions.begin(),
        {{Receive{0, 8, place}, 1},
         {Load{bytes(8, Memory::Dram, 200, Memory::Neuron, 0)}, 1},
         {Store{bytes(8, Memory::Neuron, 0, Memory::Dram, 1LL << 31)}, 1}});
    for (std::optional<uint64_t> seed : {std::optional<uint64_t>(), {1}, {2}}) {
      Emulator emulator = emulate(program, {.shuffle = seed});
      EXPECT_EQ(infer(emulator, {1.5F, -2, 0.25F}), (Floats{0.5F, 8.8125F}));
    }
  }
}

TEST(Emulator, ShufflingReachesEveryAllowedOrder) {
  Program program = twoNeurons();
  std::set<std::vector<size_t>> orders;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    std::vector<size_t> order;
    auto note = [&](size_t index, const MemoryView &) {
      order.push_back(index);
    };
    cantFail(emulate(program, {.shuffle = seed})
                 .run(floats({0, 0, 0}), {.executed = note}));
    orders.insert(order);
  }
  // Only the three loads are free.
  EXPECT_EQ(orders.size(), 6U);
}

TEST(Emulator, CountsSaturatedInputs) {
  Program program = twoNeurons();
  EXPECT_EQ(cantFail(emulate(program).run(floats({8.5F, 9, -9.5F})))
                .inputs[0]
                .saturated,
            2);
}

TEST(Emulator, NamesWrongInputs) {
  Program program = twoNeurons();
  Emulator emulator = emulate(program);
  EXPECT_EQ(toString(emulator.run({}).takeError()),
            "the program has 1 inputs, but was given 0");
  EXPECT_EQ(toString(emulator.run(floats({1, 2})).takeError()),
            "input 'x' must have 3 elements, not 2");
  EXPECT_EQ(toString(emulator.run(HostArray{{}, {3}, {1}}).takeError()),
            "input 'x' has 1 bytes, but its shape and type take 12");
}

TEST(Emulator, AFrozenInputHasOneValue) {
  FrozenInput rate{"rate",
                   HostArray::from<int64_t>(HostType::Int64, {}, 16000)};
  EXPECT_EQ(toString(rate.check(floats(16000))), "");
  EXPECT_EQ(
      toString(rate.check(floats(8000))),
      "input 'rate' was frozen at 16000 when the model was compiled, but "
      "is 8000; compile again with the new value in the calibration data");
}

TEST(Emulator, AThreadWithoutMemoryStopsTheOthers) {
  Program program = twoNeurons();
  auto source = [](size_t index) -> llvm::Expected<std::vector<HostArray>> {
    if (index == 50)
      throw std::bad_alloc();
    return std::vector{floats({0, 0, 0})};
  };
  auto sink = [](size_t, const Inference &) { return llvm::Error::success(); };
  EXPECT_EQ(toString(emulate(program).runAll(1000, 3, source, sink)),
            "sample 50: out of memory");
}

TEST(Emulator, ASumOfIntegersRoundsAsTheReducerDoesOnceFloat32IsTooShort) {
  Format words = Format::fixed(16, false, 0);
  for (int64_t count : {256, 4096}) {
    Floats values;
    for (int64_t n = 0; n < count; ++n)
      values.push_back(static_cast<float>(65535 - n * n % 13));
    Reduce sum;
    sum.count = count;
    sum.input = {Memory::Neuron, 4, OperandFormat::of(words)};
    sum.result = {Memory::Neuron, 0};
    Program program;
    program.inputs = {port("x", count, words, 4)};
    program.outputs = {port("y", 1, Format::float32(), 0)};
    program.instructions = {
        {Load{bytes(2 * count, Memory::Dram, 4, Memory::Neuron, 4)}},
        {sum},
        {Store{bytes(4, Memory::Neuron, 0, Memory::Dram, 0)}}};
    auto sumOn = [&](Engine engine) {
      return cantFail(emulate(program, {.engine = engine}).run(floats(values)))
          .outputs[0]
          .values<float>()[0];
    };
    auto nearest = static_cast<float>(llvm::sum_of(values, 0.0));
    EXPECT_EQ(sumOn(Engine::Step) == nearest, count == 256);
    EXPECT_EQ(sumOn(Engine::Fast), sumOn(Engine::Step));
  }
}

TEST(Emulator, ThreadsDeliverInOrderUpToTheFirstFailure) {
  Program program = twoNeurons();
  auto source = [](size_t index) -> llvm::Expected<std::vector<HostArray>> {
    if (index >= 100)
      return llvm::createStringError("no sample " + llvm::Twine(index));
    return std::vector{floats({static_cast<float>(index) / 16, 0, 0})};
  };
  for (unsigned threads : {1, 2, 7}) {
    size_t delivered = 0;
    auto sink = [&](size_t index, const Inference &inference) {
      EXPECT_EQ(index, delivered++);
      EXPECT_EQ(inference.outputs[0].values<float>()[0], 1 + index / 16.0);
      return llvm::Error::success();
    };
    EXPECT_EQ(toString(emulate(program).runAll(1000, threads, source, sink)),
              "no sample 100");
    EXPECT_EQ(delivered, 100U);
  }
}
