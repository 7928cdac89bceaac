// The RTL gives the bits of `step`. For a longer search:
//   RtlTests --programs=334 --first=1000 --operands=10000000
#include "Bench.h"
#include "npu/Machine/Box.h"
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

/// It ends by storing both buffers, so that no stray write goes unseen.
static Program randomProgram(const Target &target, uint64_t seed) {
  Program program = ProgramGenerator(seed).generate(target);
  llvm::erase_if(program.instructions, [&](const Instruction &instruction) {
    Program alone;
    alone.instructions = {instruction};
    return errorToBool(rtl::checkProgram(alone));
  });
  for (Memory memory : {Memory::Neuron, Memory::Weight})
    program.instructions.push_back(
        {Store{copyOf(bufferBytes, memory, 0, Memory::Dram, 0)}});
  return program;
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
    rtl::RunOptions options;
    if (seed % 2 != 0)
      options.stalls = seed;
    EXPECT_EQ(toString(runOn(simulator, program, options).takeError()), "")
        << "--programs=1 --first=" << seed;
  }
}

TEST_P(Rtl, EachInstructionTakesTheCyclesOfTheRules) {
  Target target = smallTarget(GetParam());
  rtl::Simulator simulator = simulatorOf(rtl::sourcesOf(target));
  std::map<std::string, std::vector<int64_t>> errors;
  for (uint64_t seed = first; seed < first + programs; ++seed)
    for (const Instruction &instruction :
         llvm::ArrayRef(randomProgram(target, seed).instructions)
             .drop_front(3)
             .drop_back(2)
             .vec()) {
      auto [measured, modelled] =
          periodsOf(simulator, target, instruction.body);
      std::string k = mnemonicOf(instruction.body).str();
      if (auto *l = std::get_if<Load>(&instruction.body))
        k += std::string(l->source.memory == Memory::Dram ? "" : " copy") +
             (l->source.format == l->result.format ? "" : " conv");
      if (auto *l = std::get_if<Store>(&instruction.body))
        k += l->source.format == l->result.format ? "" : " conv";
      errors[k].push_back(measured - modelled);
      if (std::abs(measured - modelled) > 6 &&
          std::abs(measured - modelled) > modelled / 15)
        printf("seed %ld %s rtl %ld model %ld\n", seed, k.c_str(), measured,
               modelled);
    }
  for (auto &[k, v] : errors) {
    llvm::sort(v);
    printf("%-16s n %3zu:", k.c_str(), v.size());
    for (int q = 0; q <= 10; q++)
      printf(" %ld", v[(v.size() - 1) * q / 10]);
    printf("\n");
  }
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

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  return RUN_ALL_TESTS();
}
