// Any file is refused, or else is timed and runs alike on both engines.
#include "npu/Emulator/Emulator.h"
#include "npu/Machine/Box.h"
#include "npu/Machine/Envelope.h"
#include "npu/Machine/Statistics.h"

using namespace npu;

/// Valid programs may be far larger than a fuzzer can wait for.
static bool isSmall(const Program &program) {
  int64_t work = program.target.devices * 4096;
  for (const Binding &port :
       llvm::concat<const Binding>(program.inputs, program.outputs))
    work += elementCount(port.port.shape);
  for (const Instruction &instruction : program.instructions) {
    for (const Box &box : boxesOf(instruction.body))
      if (box.isInMemory())
        work += box.elements() + box.span() +
                (box.memory == Memory::Accumulator
                     ? (box.address + box.span()) * program.target.lanes / 64
                     : 0);
    if (const auto *matrix = std::get_if<Matrix>(&instruction.body))
      work += matrix->window.positions() * matrix->depth * matrix->lanes;
    if (const auto *pool = std::get_if<Pool>(&instruction.body))
      work += pool->window.positions() * pool->window.taps() * pool->channels;
  }
  return work < 1 << 19;
}

/// Nothing if one of the program's checks fails.
static std::optional<std::vector<HostArray>> outputsOf(const Program &program,
                                                       Engine engine) {
  std::vector<HostArray> inputs;
  for (const Binding &binding : program.inputs) {
    std::vector<int64_t> values(elementCount(binding.port.shape));
    for (auto [n, value] : llvm::enumerate(values))
      value = static_cast<int64_t>(n % 7) - 2;
    inputs.push_back(
        HostArray::from<int64_t>(HostType::Int8, binding.port.shape, values));
  }
  Emulator emulator = cantFail(Emulator::create(program, {.engine = engine}));
  llvm::Expected<Inference> inference = emulator.run(inputs);
  if (errorToBool(inference.takeError()))
    return std::nullopt;
  return inference->outputs;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::ArrayRef file(data, size);
  llvm::consumeError(unseal(file).takeError());
  // With a right header, so that mutations get past the checksum.
  llvm::Expected<Binary> binary =
      deserialize(seal(file.drop_front(std::min(size, envelopeBytes))));
  if (errorToBool(binary.takeError()))
    return 0;
  writeJson(cantFail(measureAll(*binary)), llvm::nulls());
  for (const Program &program : *binary)
    if (isSmall(program) &&
        outputsOf(program, Engine::Fast) != outputsOf(program, Engine::Step))
      llvm::report_fatal_error("the engines disagree");
  return 0;
}
