// The interpreter, both engines and shuffled orders agree on random models.
// For a longer search: DifferentialTests --graphs=5000 --first=1000
#include "Inputs/Agreement.h"
#include "Inputs/RandomGraph.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Rtl/Simulator.h"
#include "npu/Support/Output.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace npu;
namespace cl = llvm::cl;

static cl::opt<uint64_t> graphs("graphs", cl::desc("How many"), cl::init(250));
static cl::opt<uint64_t> first("first", cl::desc("The first seed"));
static cl::opt<bool> show("show", cl::desc("Print each model"));
static cl::opt<std::string> keep("keep", cl::desc("A folder for the binaries"));

/// Whether --npu-fuse-bands cuts up a model for one device. A chain has no
/// concatenations of its own, and bands are joined by them.
static bool getsBands(ModuleOp model) {
  OwningOpRef<ModuleOp> copy = model.clone();
  PassManager passes(model.getContext());
  passes.addPass(createFuseBands());
  auto isBanded = [](ModuleOp module) {
    return !getModel(module)->getOps<ConcatOp>().empty();
  };
  return succeeded(passes.run(*copy)) && isBanded(*copy) && !isBanded(model);
}

/// If there is a count of `banded` models, adds to it.
static void checkGraph(Cell cell, uint64_t seed, test::Family family,
                       bool hasSeveralDevices, uint64_t *banded = nullptr) {
  SCOPED_TRACE("--graphs=1 --show --first=" + std::to_string(seed));
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<NpuDialect, Isa::IsaDialect, func::FuncDialect>();
  test::Random random(seed);
  Target target = test::randomTarget(random);
  target.cell = cell;
  if (family == test::Family::Chain) {
    // Bands pay where tensors do not fit on chip, and DRAM is slow.
    target.neuronBuffer = random.between(4000, 12000);
    target.dramBytesPerCycle = 1;
    target.accumulatorRows += 100;
  }
  if (hasSeveralDevices)
    test::addDevices(random, target);
  auto [module, inputs] = test::randomGraph(random, target, family, &context);
  if (show)
    llvm::errs() << *module << '\n';
  ASSERT_TRUE(succeeded(verify(*module)));
  llvm::Expected<Program> program =
      test::checkAgreement(*module, inputs, random);
  ASSERT_TRUE(!!program) << toString(program.takeError());
  for (auto [index, instruction] : llvm::enumerate(program->instructions))
    EXPECT_TRUE(rtl::canStream(instruction.body))
        << rtl::describeInstruction(*program, index);
  if (banded && !hasSeveralDevices)
    *banded += getsBands(*module);
  if (!keep.empty())
    cantFail(writeFile(keep + "/" + nameOf(cell).str() + "-" +
                           llvm::utostr(seed) + "-" +
                           llvm::itostr(target.devices) + ".npu",
                       [&](raw_ostream &file) {
                         file << llvm::toStringRef(serialize(*program));
                       }));
}

using Differential = testing::TestWithParam<Cell>;

TEST_P(Differential, OneDevice) {
  for (uint64_t seed = first; seed < first + graphs; ++seed)
    checkGraph(GetParam(), seed, test::Family::Any, false);
}

TEST_P(Differential, SeveralDevices) {
  for (uint64_t seed = first; seed < first + graphs; ++seed)
    checkGraph(GetParam(), seed, test::Family::Any, true);
}

TEST_P(Differential, Chains) {
  uint64_t chains = graphs / 4, banded = 0;
  for (uint64_t seed = first; seed <= first + chains; ++seed)
    checkGraph(GetParam(), seed, test::Family::Chain, seed % 4 == 0, &banded);
  // Chains are here to test bands, and over a quarter of them get some.
  EXPECT_GE(banded, chains / 10);
}

INSTANTIATE_TEST_SUITE_P(, Differential,
                         testing::Values(Cell::Shift, Cell::Int4, Cell::Int8),
                         [](const auto &info) {
                           return nameOf(info.param).str();
                         });

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  return RUN_ALL_TESTS();
}
