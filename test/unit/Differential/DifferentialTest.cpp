// The interpreter, both engines and shuffled orders agree on random models.
// For a longer search: DifferentialTests --graphs=5000 --first=1000
#include "Inputs/Agreement.h"
#include "RandomGraph.h"
#include "npu/Dialect/Isa/Isa.h"
#include "npu/Support/Output.h"

#include "mlir/IR/Verifier.h"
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
  if (show)
    llvm::errs() << *module << '\n';
  ASSERT_TRUE(succeeded(verify(*module)));
  llvm::Expected<Program> program =
      test::checkAgreement(*module, inputs, random);
  ASSERT_TRUE(!!program) << toString(program.takeError());
  if (!keep.empty())
    cantFail(writeFile(keep + "/" + llvm::utostr(seed) + "-" +
                           llvm::itostr(target.devices) + ".npu",
                       [&](raw_ostream &file) {
                         file << llvm::toStringRef(serialize(*program));
                       }));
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
