// The interpreter, both engines and shuffled orders agree on random models.
// For a longer search: DifferentialTests --graphs=5000 --first=1000
#include "RandomGraph.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Emulator/Emulator.h"
#include "npu/Export/Binary.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Support/Output.h"
#include "npu/Transforms/Backend.h"
#include "npu/Transforms/Partition.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace npu;
namespace cl = llvm::cl;

static cl::opt<uint64_t> graphs("graphs", cl::desc("How many"), cl::init(400));
static cl::opt<uint64_t> first("first", cl::desc("The first seed"));
static cl::opt<bool> show("show", cl::desc("Print each model"));
static cl::opt<std::string> keep("keep", cl::desc("A folder for the binaries"));

static std::string textOf(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().enableDebugInfo());
  return text;
}

static std::string describe(const EmulatorOptions &options) {
  return (nameOf(options.engine) + ", " + nameOf(options.simd) +
          (options.shuffle ? ", shuffled" : ""))
      .str();
}

/// Nothing where a requirement fails. Of several, any may be named.
template <typename T>
static std::optional<T> unlessBanned(llvm::Expected<T> result) {
  if (result)
    return std::move(*result);
  EXPECT_TRUE(toString(result.takeError()).ends_with("': banned"));
  return std::nullopt;
}

static void compareEngines(const Program &program, ArrayRef<HostArray> inputs,
                           const std::optional<std::vector<HostArray>> &expected, uint64_t seed) {
  std::vector<EmulatorOptions> ways = {
      {.engine = Engine::Step}, {.shuffle = seed}, {.shuffle = ~seed}};
  for (Simd simd : test::allSimd())
    ways.push_back({.simd = simd});
  for (const EmulatorOptions &options : ways) {
    std::optional<Inference> actual =
        unlessBanned(cantFail(Emulator::create(program, options)).run(inputs));
    ASSERT_EQ(actual.has_value(), expected.has_value()) << describe(options);
    if (!actual)
      continue;
    ASSERT_EQ(actual->outputs.size(), expected->size());
    for (auto [n, output] : llvm::enumerate(actual->outputs))
      ASSERT_TRUE(output == (*expected)[n])
          << "output " << n << " differs on " << describe(options);
  }
}

static void checkRoundTrip(const Program &program, MLIRContext *context) {
  std::vector<uint8_t> bytes = serialize(program);
  std::string text =
      textOf(*importProgram(cantFail(deserialize(bytes)), context));
  auto parsed = parseSourceString<ModuleOp>(text, context);
  ASSERT_TRUE(parsed);
  FailureOr<Program> again = exportProgram(*parsed);
  ASSERT_TRUE(succeeded(again));
  EXPECT_TRUE(serialize(*again) == bytes) << "the text lost something";
}

/// Gives the diagnostic as an error.
static llvm::Expected<Program> compile(ModuleOp source, const Target &target,
                                       Split split) {
  OwningOpRef<ModuleOp> module = source.clone();
  setTarget(*module, target);
  std::string message;
  ScopedDiagnosticHandler handler(
      source.getContext(),
      [&](Diagnostic &diagnostic) { message += diagnostic.str(); });
  PassManager passes(source.getContext());
  // Left to itself, it would mostly keep such small models on one device; only
  // with three does it choose.
  if (target.devices > 1 && target.devices != 3)
    passes.addPass(
        createPartition({split, static_cast<unsigned>(target.devices)}));
  addPartitionPasses(passes, split);
  addBackendPasses(passes);
  if (succeeded(passes.run(*module)))
    if (FailureOr<Program> program = exportProgram(*module); succeeded(program))
      return std::move(*program);
  return llvm::createStringError(message);
}

/// Where a buffer is too small, the size that the message names must work.
static llvm::Expected<Program> compileWithRoom(ModuleOp source, Target target,
                                               Split split) {
  llvm::Expected<Program> program = compile(source, target, split);
  if (program)
    return program;
  std::string message = toString(program.takeError());
  auto [fault, size] = StringRef(message).split("the least that works is ");
  if (size.getAsInteger(10, fault.contains("neuron_buffer")
                                ? target.neuronBuffer
                                : target.weightBuffer))
    return llvm::createStringError(message);
  return compile(source, target, split);
}

static void checkGraph(uint64_t seed, test::Family family,
                       bool hasSeveralDevices) {
  SCOPED_TRACE("--graphs=1 --show --first=" + std::to_string(seed));
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<NpuDialect, Isa::IsaDialect, func::FuncDialect>();
  test::Random random(seed);
  Target target = test::randomTarget(random);
  if (family == test::Family::Chain) {
    // Bands pay where tensors do not fit on chip, and DRAM is slow.
    target.neuronBuffer = random.between(4000, 12000);
    target.dramBytesPerCycle = 1;
    target.accumulatorRows += 100;
  }
  if (hasSeveralDevices)
    test::addDevices(random, target);
  auto [module, inputs] = test::randomGraph(random, target, family, &context);
  auto split = random.pick<Split>();
  if (show)
    llvm::errs() << "// --split " << nameOf(split) << '\n' << *module << '\n';
  ASSERT_TRUE(succeeded(verify(*module)));
  auto expected = unlessBanned(
      Interpreter(*getModel(*module), target.reducer()).run(ArrayRef(inputs)));

  llvm::Expected<Program> program = compileWithRoom(*module, target, split);
  ASSERT_TRUE(!!program) << toString(program.takeError());
  if (!keep.empty())
    cantFail(writeFile(keep + "/" + llvm::utostr(seed) + "-" +
                           llvm::itostr(target.devices) + ".npu",
                       [&](raw_ostream &file) {
                         file << llvm::toStringRef(serialize(*program));
                       }));
  compareEngines(*program, inputs, expected, seed);
  checkRoundTrip(*program, &context);
}

TEST(Differential, OneDevice) {
  for (uint64_t seed = first; seed < first + graphs; ++seed)
    checkGraph(seed, test::Family::Any, false);
}

TEST(Differential, SeveralDevices) {
  for (uint64_t seed = first; seed < first + graphs; ++seed)
    checkGraph(seed, test::Family::Any, true);
}

TEST(Differential, Chains) {
  for (uint64_t seed = first; seed <= first + graphs / 4; ++seed)
    checkGraph(seed, test::Family::Chain, seed % 4 == 0);
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  return RUN_ALL_TESTS();
}
