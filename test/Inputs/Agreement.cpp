// The interpreter, both engines and shuffled orders agree on a quantized model.
#include "Inputs/Agreement.h"

#include "npu/Emulator/Emulator.h"
#include "npu/Export/Binary.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Support/Error.h"
#include "npu/Transforms/Backend.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace npu;
using llvm::Error;
using llvm::Expected;

Target test::randomTarget(Random &random) {
  Target target;
  if (random.oneIn(6))
    return *Target::preset(random.pick({"micro", "edge", "server"}));
  target.name = "random";
  target.units = random.pick<int64_t>({8, 16, random.between(1, 40)});
  target.lanes = random.pick<int64_t>({8, 16, random.between(1, 40)});
  target.neuronBuffer = random.between(1024, random.pick({3000, 9000, 60000}));
  target.weightBuffer = random.between(1024, random.pick({3000, 20000})) +
                        8 * target.units * target.lanes;
  target.accumulatorRows = random.between(1, random.pick({8, 100}));
  target.accumulatorBits = random.between(40, 64);
  target.stages = random.between(1, 5);
  target.vectorLanes = target.stages * random.between(2, 5);
  target.dramBytesPerCycle = random.between(1, 32);
  target.dramBurst = random.pick({1, 8, 32});
  target.queueDepth = random.between(1, 32);
  target.accumulation = random.pick<Accumulation>();
  target.dependency = random.pick<DependencyRule>();
  return target;
}

void test::addDevices(Random &random, Target &target) {
  target.devices = random.pick({2, 2, 3, 4, 16});
  target.topology = random.pick<Topology>();
  target.dram = random.pick<Sharing>();
  target.control = random.pick<Sharing>();
  if (target.topology == Topology::Explicit)
    for (int64_t device = 1; device < target.devices; ++device)
      target.links.push_back({random.between(0, device - 1), device,
                              random.between(1, 16), random.between(1, 300)});
}

/// Gives the diagnostic as an error.
static Expected<Program> compile(ModuleOp source, const Target &target,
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
    if (FailureOr<Binary> binary = exportBinary(*module); succeeded(binary))
      return std::move(binary->front());
  return llvm::createStringError(message);
}

Expected<Program> test::compileWithRoom(ModuleOp source, Split split) {
  Target target = *getTarget(source);
  Expected<Program> program = compile(source, target, split);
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

/// Nothing where a requirement fails.
using Outputs = std::optional<std::vector<HostArray>>;

/// The emulator may fail only as the interpreter did. Of several requirements
/// that fail it may name any, so any of the program's own messages will do.
static Error compareRun(const Program &program, const EmulatorOptions &options,
                        ArrayRef<HostArray> inputs, const Outputs &expected) {
  auto actual = cantFail(Emulator::create(program, options)).run(inputs);
  if (actual)
    return actual->outputs == expected ? Error::success()
                                       : makeError("the outputs differ");
  std::string message = toString(actual.takeError());
  if (!expected &&
      llvm::is_contained(
          llvm::map_range(program.checks, std::mem_fn(&Check::message)),
          message))
    return Error::success();
  return makeError("the emulator failed with \"{0}\"", message);
}

static Error compareEngines(const Program &program, ArrayRef<HostArray> inputs,
                            const Outputs &expected, uint64_t seed) {
  std::vector<EmulatorOptions> ways = {
      {.engine = Engine::Step}, {.shuffle = seed}, {.shuffle = ~seed}};
  for (Simd simd : test::allSimd())
    ways.push_back({.simd = simd});
  for (const EmulatorOptions &options : ways)
    if (Error error = compareRun(program, options, inputs, expected))
      return makeError("{0} on {1}, {2}{3}", toString(std::move(error)),
                       nameOf(options.engine), nameOf(options.simd),
                       options.shuffle ? ", shuffled" : "");
  return Error::success();
}

static bool survivesText(const Program &program, MLIRContext *context) {
  std::vector<uint8_t> bytes = serialize(program);
  std::string text;
  llvm::raw_string_ostream stream(text);
  importBinary(cantFail(deserialize(bytes)), context)->print(stream);
  auto parsed = parseSourceString<ModuleOp>(text, context);
  if (!parsed)
    return false;
  FailureOr<Binary> again = exportBinary(*parsed);
  return succeeded(again) && serialize(*again) == bytes;
}

Expected<Program> test::checkAgreement(ModuleOp module,
                                       ArrayRef<HostArray> inputs,
                                       Random &random) {
  Target target = *getTarget(module);
  Outputs expected = llvm::expectedToOptional(
      Interpreter(*getModel(module), target.reducer()).run(inputs));
  Expected<Program> program = compileWithRoom(module, random.pick<Split>());
  if (!program)
    return program;
  if (!expected && program->checks.empty())
    return makeError("the interpreter refused the inputs");
  if (Error error = compareEngines(*program, inputs, expected,
                                   random.between(0, INT32_MAX)))
    return error;
  if (!survivesText(*program, module.getContext()))
    return makeError("the program's text lost something");
  return program;
}
