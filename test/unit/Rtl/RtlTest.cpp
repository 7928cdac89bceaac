// The RTL gives the bits of `step`. For a longer search:
//   RtlTests --programs=334 --first=1000 --operands=10000000
#include "Bench.h"
#include "Inputs/Agreement.h"
#include "Inputs/RandomGraph.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Machine/Box.h"
#include "npu/Machine/Encoding.h"
#include "npu/Machine/Timeline.h"

#include "llvm/Support/CommandLine.h"

#include <gmock/gmock.h>

#include <cfloat>

using namespace npu;
using namespace npu::test;
namespace cl = llvm::cl;

static cl::opt<uint64_t> programs("programs", cl::desc("For each cell"),
                                  cl::init(24));
static cl::opt<uint64_t> first("first", cl::desc("The first seed"));
static cl::opt<int64_t> operands("operands", cl::desc("Of the multiply-add"),
                                 cl::init(200'000));

static constexpr int64_t bufferBytes = ProgramGenerator::bufferBytes;

static rtl::Simulator simulatorOf(llvm::ArrayRef<rtl::SourceFile> sources) {
  return llvm::ExitOnError()(rtl::Simulator::load(sources));
}

/// It has only what the RTL takes.
static Program randomProgram(const Target &target, uint64_t seed) {
  Program program = ProgramGenerator(seed).generate(target);
  llvm::erase_if(program.instructions, [&](const Instruction &instruction) {
    Program alone;
    alone.target = target;
    alone.instructions = {instruction};
    return errorToBool(rtl::checkProgram(alone));
  });
  return program;
}

/// Without the three loads that fill the memories.
static std::vector<Instruction> randomInstructions(const Target &target,
                                                   uint64_t seed) {
  return llvm::ArrayRef(randomProgram(target, seed).instructions).drop_front(3);
}

/// Corner cases, any bits, and numbers near 1 whose sums cancel or tie.
static Word randomFloat(Random &random) {
  Word sign = random.between(0, 1) << 31;
  if (random.oneIn(6))
    return sign | (llvm::bit_cast<Word>(random.pick(
                       {0.F, 0.5F, 1.F, 2.F, 0x1p23F, 0x1p31F, FLT_MIN, FLT_MAX,
                        INFINITY, 88.72284F, 103.97208F})) +
                   random.pick({0, 0, 1, -1}));
  Word fraction = random.between(0, (1 << 23) - 1);
  if (random.oneIn(3))
    fraction = random.pick<Word>({fraction >> random.between(0, 23),
                                  fraction << random.between(0, 23), ~0U});
  Word exponent = random.pick({random.between(0, 255), random.between(0, 3),
                               random.between(50, 77), random.between(100, 135),
                               random.between(122, 130)});
  return sign | exponent << 23 | (fraction & 0x7fffff);
}

/// Applies the operation to so many random operands, a batch at a time.
static Program floatProgram(const Target &target, VectorOp op, int64_t count) {
  constexpr int64_t batch = 512, batchBytes = 4 * batch;
  Random random(first + llvm::to_underlying(op));
  Program program;
  program.target = target;
  std::vector<uint8_t> bytes;
  for (int64_t done = 0; done < count; done += batch) {
    std::array<std::array<Word, batch>, 3> words;
    for (auto [a, b, c] : llvm::zip(words[0], words[1], words[2])) {
      std::tie(a, b, c) = std::tuple{randomFloat(random), randomFloat(random),
                                     randomFloat(random)};
      // Nearly all of the product cancels.
      if (random.oneIn(4))
        c = llvm::bit_cast<Word>(-llvm::bit_cast<float>(a) *
                                 llvm::bit_cast<float>(b)) +
            random.between(-2, 2);
    }
    int64_t address = done / batch % 3 * 4 * batchBytes;
    program.instructions.push_back(
        {Load{copyOf(3 * batchBytes, Memory::Dram, std::ssize(bytes),
                     Memory::Neuron, address)}});
    llvm::append_range(
        bytes, llvm::bit_cast<std::array<uint8_t, sizeof(words)>>(words));
    Vector vector;
    vector.op = op;
    vector.extents[3] = batch;
    std::array boxes = {&vector.a, &vector.b, &vector.c, &vector.result};
    for (auto [n, box] : llvm::enumerate(boxes))
      if (n < arity(op) || box == &vector.result)
        *box = {Memory::Neuron,
                address + static_cast<int64_t>(n) * batchBytes,
                OperandFormat::of(Format::float32()),
                {0, 0, 0, 4}};
    program.instructions.push_back({vector});
  }
  program.constants.emplace_back(0, 0, std::move(bytes));
  return program;
}

/// The cycles from one finish of an instruction to the next, where it repeats
/// and waits for itself: on the RTL, and by the timing rules.
static std::pair<int64_t, int64_t> periodsOf(const rtl::Simulator &simulator,
                                             const Target &target,
                                             InstructionBody body) {
  Program program;
  program.target = target;
  std::vector<Instruction> round = {{body}};
  // A product does not wait for itself, and its tables are to be as it says.
  if (auto *matrix = std::get_if<Matrix>(&round[0].body)) {
    matrix->inputSpans = withAnyTables(matrix->input.format).spans(1);
    matrix->weightSpans = withAnyTables(matrix->weights.format).spans(1);
    Output drain;
    drain.accumulators = matrix->accumulators;
    drain.scales.memory = Memory::Weight;
    drain.result = {Memory::Neuron, bufferBytes - 4};
    round.push_back({drain});
  }
  // By the last two rounds, fetching is over.
  for (int repeat = 0; repeat < 5; ++repeat)
    llvm::append_range(program.instructions, round);
  std::vector<int64_t> finishes = cantFail(runOn(simulator, program)).finishes;
  Timeline timeline = cantFail(simulate(program.instructions, target));
  size_t last = finishes.size() - 1, before = last - round.size();
  return {finishes[last] - finishes[before],
          timeline.timings[last].finish() - timeline.timings[before].finish()};
}

using Rtl = testing::TestWithParam<Cell>;

TEST_P(Rtl, RandomProgramsAgreeWithStep) {
  Target target = smallTarget(GetParam());
  rtl::Simulator simulator = simulatorOf(rtl::sourcesOf(target));
  for (uint64_t seed = first; seed < first + programs; ++seed) {
    Program program = randomProgram(target, seed);
    // So that no stray write goes unseen.
    for (Memory memory : {Memory::Neuron, Memory::Weight})
      program.instructions.push_back(
          {Store{copyOf(bufferBytes, memory, 0, Memory::Dram, 0)}});
    rtl::RunOptions options;
    if (seed % 2 != 0)
      options.stalls = seed;
    EXPECT_EQ(toString(runOn(simulator, program, options).takeError()), "")
        << "--programs=1 --first=" << seed;
  }
}

/// The rules leave out bank conflicts, and are loose for power data in a pool
/// or a reduction. So most instructions of each kind must agree, and not all.
TEST_P(Rtl, InstructionsTakeTheCyclesOfTheRules) {
  Target target = smallTarget(GetParam());
  rtl::Simulator simulator = simulatorOf(rtl::sourcesOf(target));
  std::map<llvm::StringRef, std::vector<int64_t>> errors;
  for (uint64_t seed = first; seed < first + programs / 2; ++seed)
    for (const Instruction &instruction : randomInstructions(target, seed)) {
      auto [measured, modelled] =
          periodsOf(simulator, target, instruction.body);
      errors[mnemonicOf(instruction.body)].push_back(measured - modelled);
    }
  EXPECT_EQ(errors.size(), opcodeCount - 2);
  for (auto &[mnemonic, own] : errors) {
    llvm::sort(own);
    EXPECT_NEAR(own[own.size() / 2], 0, 2) << mnemonic.str();
  }
}

/// A compiled program needs nothing of what the memories hold at its start.
TEST_P(Rtl, CompiledModelsRunFromNoiseInTheModelsCycles) {
  Target target = smallTarget(GetParam());
  rtl::Simulator simulator = simulatorOf(rtl::sourcesOf(target));
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<NpuDialect, Isa::IsaDialect, mlir::func::FuncDialect>();
  uint64_t run = 0, close = 0;
  for (uint64_t seed = first; seed < first + programs; ++seed) {
    Random random(seed);
    auto [module, inputs] = randomGraph(random, target, Family::Any, &context);
    // Its sums may wrap in so narrow accumulators, as they do on `step`.
    Program program = cantFail(compileWithRoom(*module, random.pick<Split>()));
    if (errorToBool(rtl::checkProgram(program)))
      continue;
    auto measured = runOn(simulator, program, {.noise = seed}, inputs);
    ASSERT_TRUE(!!measured)
        << "--first=" << seed << ": " << toString(measured.takeError());
    int64_t modelled = cantFail(simulate(program.instructions, target)).cycles;
    ++run;
    close += std::abs(measured->cycles - modelled) <= modelled / 20 ? 1 : 0;
  }
  EXPECT_GE(run, programs / 2);
  // These models have tables whose terms differ in their spans, for which the
  // rules give an upper bound (T4).
  EXPECT_GE(close, run * 2 / 3);
}

INSTANTIATE_TEST_SUITE_P(, Rtl,
                         testing::Values(Cell::Shift, Cell::Int4, Cell::Int8),
                         [](const auto &info) {
                           return nameOf(info.param).str();
                         });

TEST(RtlFloat, AgreesWithTheHost) {
  Target target = smallTarget(Cell::Int8);
  rtl::Simulator simulator = simulatorOf(rtl::sourcesOf(target));
  for (auto [code, name] : llvm::enumerate(enumNames(VectorOp{}))) {
    auto op = static_cast<VectorOp>(code);
    if (isIntegerOnly(op) || op == VectorOp::Sin || op == VectorOp::Cos)
      continue;
    int64_t count = op == VectorOp::MulAdd ? operands : operands / 50;
    EXPECT_EQ(
        toString(runOn(simulator, floatProgram(target, op, count)).takeError()),
        "")
        << name;
  }
}

TEST(RtlDependencyCheck, ResultsDepartWithoutIt) {
  Target target = smallTarget(Cell::Int4);
  std::vector<rtl::SourceFile> sources = rtl::sourcesOf(target);
  std::string &text =
      std::ranges::find(sources, "control/npu_dependency_check.sv",
                        &rtl::SourceFile::path)
          ->text;
  llvm::StringRef check = "waits_for[n] == 0";
  text.replace(text.find(check), check.size(), "1");
  EXPECT_THAT(
      toString(
          runOn(simulatorOf(sources), randomProgram(target, 0)).takeError()),
      testing::HasSubstr("the RTL departs from `step` at instruction"));
}

TEST(RtlLimits, AResultMayLieOverAnOperandOnlyInStep) {
  OperandFormat wide = OperandFormat::of(Format::float32());
  Vector copy;
  copy.extents[3] = 100;
  copy.a = copy.result = {Memory::Neuron, 40, wide, {0, 0, 0, 4}};
  EXPECT_TRUE(rtl::canStream(copy));
  copy.result.address = 36;
  EXPECT_TRUE(rtl::canStream(copy));
  copy.result.address = 44;
  EXPECT_FALSE(rtl::canStream(copy));
  copy.result = {Memory::Neuron, 40, OperandFormat::byte(), {0, 0, 0, 1}};
  EXPECT_TRUE(rtl::canStream(copy));
  std::swap(copy.a, copy.result);
  Program program;
  program.instructions = {{copy}};
  EXPECT_THAT(toString(rtl::checkProgram(program)),
              testing::StartsWith("instruction 0 (`vector`): the RTL streams"));
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  return RUN_ALL_TESTS();
}
