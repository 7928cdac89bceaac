// Notices inputs that lie far outside the range of the calibration data.
#include "Saturation.h"

#include "Runs.h"
#include "npu/Machine/Dependencies.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace npu;

static constexpr size_t probedSamples = 8;

void SaturationWatch::countHostConversions(const Inference &inference) {
  for (auto [tally, binding, saturated] :
       llvm::zip(inputs, program.inputs, inference.saturated)) {
    tally.saturated += saturated;
    tally.all += elementCount(binding.port.shape);
  }
}

/// The result of an instruction that makes fixed point out of float32, and that
/// can run twice because it leaves its operands alone.
static Operand *convertedResult(InstructionBody &body) {
  auto boxes = boxesOf(body);
  const Box &result = boxes.back();
  auto reads = llvm::ArrayRef(boxes).drop_back();
  auto isFloat = [](const Box &box) {
    return box.isInMemory() && box.format.kind == FormatKind::Float32;
  };
  auto isOverwritten = [&](const Box &box) {
    return box.memory == result.memory &&
           box.address < result.address + result.span() &&
           result.address < box.address + box.span();
  };
  if (result.format.kind != FormatKind::Fixed ||
      result.format.point == minPoint || llvm::none_of(reads, isFloat) ||
      llvm::any_of(reads, isOverwritten))
    return nullptr;
  return std::visit(
      [](auto &instruction) -> Operand * {
        if constexpr (requires { instruction.result; })
          return &instruction.result;
        return nullptr;
      },
      body);
}

/// The program up to its first product, where each conversion first runs once
/// with twice the range. What fills that range too lay far beyond the real one.
static Program makeProbe(const Program &program,
                         llvm::DenseSet<size_t> &widened) {
  Program probe;
  for (const Instruction &instruction : program.instructions) {
    if (std::holds_alternative<Matrix>(instruction.body) ||
        std::holds_alternative<Send>(instruction.body) ||
        std::holds_alternative<Receive>(instruction.body))
      break;
    Instruction twin = instruction;
    if (Operand *result = convertedResult(twin.body)) {
      --result->format.point;
      widened.insert(probe.instructions.size());
      probe.instructions.push_back(twin);
    }
    probe.instructions.push_back(instruction);
  }
  probe.target = program.target;
  probe.inputs = program.inputs;
  if (!widened.empty())
    probe.constants = program.constants;
  return probe;
}

/// Zero, where an unsigned format ends, is an ordinary value.
static int64_t countExtremes(const OperandFormat &named,
                             llvm::ArrayRef<uint8_t> run) {
  Format format = withAnyTables(named);
  std::vector<Word> words(run.size() * 8 / format.bits);
  unpack(format, run.data(), 0, words);
  Word highest = (1U << (format.bits - format.isSigned)) - 1;
  return llvm::count(words, highest) + llvm::count(words, ~highest);
}

llvm::Error SaturationWatch::probeDeviceConversions(size_t samples,
                                                    Emulator::Source source) {
  llvm::DenseSet<size_t> widened;
  Program probe = makeProbe(program, widened);
  if (widened.empty())
    return llvm::Error::success();
  llvm::Expected<Emulator> emulator = Emulator::create(probe);
  if (!emulator)
    return emulator.takeError();

  auto count = [&](size_t index, const MemoryView &memory) {
    if (!widened.contains(index))
      return;
    const Instruction &instruction = probe.instructions[index];
    Box result = boxesOf(instruction.body).back();
    Tally &tally = layers[instruction.layer];
    tally.all += result.elements();
    forEachRun(result, [&](int64_t begin, int64_t end) {
      tally.saturated +=
          countExtremes(result.format, memory.read(instruction.device,
                                                   result.memory, begin, end));
    });
  };
  size_t step = (samples + probedSamples - 1) / probedSamples;
  for (size_t sample = 0; sample < samples; sample += step) {
    llvm::Expected<std::vector<HostArray>> arrays = source(sample);
    if (!arrays)
      return arrays.takeError();
    if (auto error = emulator->run(*arrays, {.executed = count}).takeError())
      return error;
  }
  return llvm::Error::success();
}

static std::string inLayer(const Program &program, int64_t layer) {
  if (program.layers.empty())
    return "";
  return " in layer '" + program.layers[layer].name + "'";
}

static std::string inFirstReader(const Program &program, const Binding &input) {
  const Target &target = program.target;
  for (const Instruction &instruction : program.instructions)
    for (const Access &access : accessesOf(instruction.body))
      if (access.memory == Memory::Dram &&
          target.dramOf(instruction.device) == target.dramOf(input.device) &&
          access.begin < input.address + input.bytes() &&
          input.address < access.end)
        return inLayer(program, instruction.layer);
  return "";
}

std::vector<std::string> SaturationWatch::warnings() const {
  std::vector<std::string> texts;
  auto warn = [&](const Tally &tally, const std::string &what,
                  const std::string &where) {
    texts.push_back(llvm::formatv(
        "{0:P1} of {1} saturate{2}, far beyond the range of the calibration "
        "data; scale and normalise the inputs as that was, or calibrate on "
        "data like this",
        tally.share(), what, where));
  };
  for (auto [tally, binding] : llvm::zip(inputs, program.inputs))
    if (tally.isAlarming())
      warn(tally, "the values of input '" + binding.port.name + "'",
           inFirstReader(program, binding));
  // The first layer that saturates is the cause of the others.
  for (const auto &[layer, tally] : layers)
    if (tally.isAlarming() && texts.empty())
      warn(tally, "the values", inLayer(program, layer));
  return texts;
}
