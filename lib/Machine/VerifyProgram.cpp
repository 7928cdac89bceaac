// All that an engine may take for granted about a program.
#include "npu/Machine/Dependencies.h"
#include "npu/Machine/Program.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace npu;
using llvm::Error;

static Error verifyPlace(int64_t device, int64_t address, int64_t bytes,
                         const Target &target) {
  if (device < 0 || device >= target.devices)
    return makeError("device {0} is not one of the target's {1}", device,
                     target.devices);
  if (address < 0 || address > target.dramSize - bytes)
    return makeError("its {0} bytes at {1} lie outside the {2} bytes of DRAM",
                     bytes, address, target.dramSize);
  return Error::success();
}

static Error verifyShape(llvm::ArrayRef<int64_t> shape, int64_t leastSize) {
  double elements = 1;
  for (int64_t size : shape) {
    if (size < leastSize)
      return makeError("an axis has size {0}", size);
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  if (elements > maxOperandElements)
    return makeError("it has {0:F0} elements, and the limit is {1}", elements,
                     maxOperandElements);
  return Error::success();
}

static Error verifyPart(const Binding &binding, const Program &program) {
  const Port &port = binding.port;
  if (Error error = verifyShape(port.shape, 1))
    return error;
  Shape axes = port.permutation;
  llvm::sort(axes);
  if (!axes.empty() && !llvm::equal(axes, llvm::seq(std::ssize(port.shape))))
    return makeError("its permutation must name each of its {0} axes once",
                     port.shape.size());
  if (binding.runLength < 1 || elementCount(port.shape) % binding.runLength)
    return makeError("its {0} elements do not make whole runs of {1}",
                     elementCount(port.shape), binding.runLength);
  if (Error error = binding.format.verify())
    return error;
  if (binding.format.isWeightsOnly())
    return makeError("only weights can be {0} (N11)", binding.format.str());
  return verifyPlace(binding.device, binding.address, binding.bytes(),
                     program.target);
}

static Error verifyPart(const Segment &segment, const Program &program) {
  return verifyPlace(segment.device, segment.address,
                     std::ssize(segment.bytes()), program.target);
}

static Error verifyPart(const LastingRegion &region, const Program &program) {
  if (region.bytes < 1)
    return makeError("it has {0} bytes", region.bytes);
  return verifyPlace(region.device, region.address, region.bytes,
                     program.target);
}

static Error verifyPart(const Check &check, const Program &program) {
  return verifyPlace(check.device, check.address, Check::bytes, program.target);
}

static Error verifyPart(const FrozenInput &input, const Program &) {
  const HostArray &value = input.value;
  if (Error error = verifyShape(value.shape, 0))
    return error;
  int64_t bytes = elementCount(value.shape) * byteWidth(value.type);
  if (std::ssize(value.bytes) != bytes && !input.isDigest())
    return makeError("its value must have {0} bytes, not {1}", bytes,
                     value.bytes.size());
  return Error::success();
}

static Error verifyPart(const Layer &layer, const Program &) {
  // Bounds under which sums over all layers cannot overflow.
  constexpr int64_t most = int64_t{1} << 40;
  if (std::min(layer.macs, layer.weightBytes) < 0 ||
      std::max(layer.macs, layer.weightBytes) > most ||
      std::isnan(layer.passes) || layer.passes < 0 || layer.passes > most)
    return makeError("its counts must be from 0 to {0}", most);
  return Error::success();
}

static Error verifyPart(const Tolerance &tolerance, const Program &) {
  return tolerance.verify();
}

static Error verifyPart(const Instruction &instruction,
                        const Program &program) {
  // A program need not name its layers.
  if (instruction.layer != 0 &&
      static_cast<size_t>(instruction.layer) >= program.layers.size())
    return makeError("layer {0} is not one of the program's {1}",
                     instruction.layer, program.layers.size());
  return verify(instruction, program.target);
}

static std::string nameOf(const Binding &binding, size_t) {
  return "port '" + binding.port.name + "'";
}
static std::string nameOf(const Segment &, size_t index) {
  return llvm::formatv("constant {0}", index);
}
static std::string nameOf(const LastingRegion &region, size_t) {
  return "lasting region '" + region.name + "'";
}
static std::string nameOf(const Check &, size_t index) {
  return llvm::formatv("check {0}", index);
}
static std::string nameOf(const FrozenInput &input, size_t) {
  return "frozen input '" + input.name + "'";
}
static std::string nameOf(const Layer &layer, size_t) {
  return "layer '" + layer.name + "'";
}
static std::string nameOf(const Tolerance &tolerance, size_t) {
  return "the tolerance of '" + tolerance.name + "'";
}
static std::string nameOf(const Instruction &instruction, size_t index) {
  return llvm::formatv("instruction {0} ({1})", index,
                       mnemonicOf(instruction.body));
}

/// Verifies the parts of each list in turn, and names the first bad one.
static Error verifyParts(const Program &program, const auto &parts,
                         const auto &...more) {
  for (auto [index, part] : llvm::enumerate(parts))
    if (Error error = verifyPart(part, program))
      return within(nameOf(part, index), std::move(error));
  if constexpr (sizeof...(more) > 0)
    return verifyParts(program, more...);
  return Error::success();
}

static Error verifySize(const Program &program) {
  size_t count = std::max(program.instructions.size(), program.layers.size());
  if (count > maxInstructions)
    return makeError("the program has {0} instructions or layers, and the "
                     "limit is {1}",
                     count, maxInstructions);
  int64_t bytes = 0;
  for (const Segment &segment : program.constants)
    bytes += std::ssize(segment.bytes());
  for (const FrozenInput &input : program.frozen)
    bytes += std::ssize(input.value.bytes);
  if (bytes > maxConstantBytes)
    return makeError("the program has {0} bytes of constants, and the limit is "
                     "{1}",
                     bytes, maxConstantBytes);
  return Error::success();
}

/// A send never waits for its receiver, so an earlier use of the interval where
/// it lands would race with it.
static Error verifyMessages(const Program &program) {
  const auto &instructions = program.instructions;
  if (program.target.devices == 1)
    return Error::success();
  if (program.target.dram == Sharing::Shared)
    return matchMessages(instructions, program.target).takeError();
  auto dependencies = findDependencies(instructions, program.target);
  if (!dependencies)
    return dependencies.takeError();
  for (auto [index, instruction, earlier] :
       llvm::enumerate(instructions, *dependencies))
    if (std::holds_alternative<Receive>(instruction.body))
      for (Dependency other : earlier)
        if (instructions[other.on].device == instruction.device)
          return makeError("{0}: its message may land while {1} uses the same "
                           "DRAM; give it an interval of its own (I5)",
                           nameOf(instruction, index),
                           nameOf(instructions[other.on], other.on));
  return Error::success();
}

/// Instructions stay within a lasting region or outside it, and nothing else
/// touches it.
static Error verifyLasting(const Program &program) {
  if (program.lasting.empty())
    return Error::success();
  if (program.target.devices > 1)
    return makeError("lasting regions need a target of one device (I8)");
  auto endOf = [](const LastingRegion &region) {
    return region.address + region.bytes;
  };
  for (auto [earlier, later] :
       llvm::zip(program.lasting, llvm::drop_begin(program.lasting)))
    if (later.address < endOf(earlier))
      return makeError("{0} must lie after {1}", nameOf(later, 0),
                       nameOf(earlier, 0));
  const LastingRegion *spoiled = nullptr;
  auto touch = [&](int64_t begin, int64_t bytes, bool mayLieWithin) {
    auto region = std::ranges::upper_bound(program.lasting, begin, {}, endOf);
    if (region != program.lasting.end() && region->address < begin + bytes &&
        !(mayLieWithin && region->address <= begin &&
          begin + bytes <= endOf(*region)))
      spoiled = &*region;
  };
  for (const Segment &segment : program.constants)
    touch(segment.address, std::ssize(segment.bytes()), false);
  for (const Binding &port :
       llvm::concat<const Binding>(program.inputs, program.outputs))
    touch(port.address, port.bytes(), false);
  for (const Check &check : program.checks)
    touch(check.address, Check::bytes, false);
  for (const Instruction &instruction : program.instructions)
    for (const Access &access : accessesOf(instruction.body))
      if (access.memory == Memory::Dram)
        touch(access.begin, access.end - access.begin, true);
  if (spoiled)
    return makeError("{0} overlaps a constant, a port, a check, or an operand "
                     "that reaches past it (I8)",
                     nameOf(*spoiled, 0));
  return Error::success();
}

Error npu::verify(const Program &program) {
  if (Error error = program.target.verify())
    return error;
  if (Error error = verifySize(program))
    return error;
  if (Error error = verifyParts(
          program, program.inputs, program.outputs, program.checks,
          program.frozen, program.constants, program.layers, program.tolerances,
          program.lasting, program.instructions))
    return error;
  if (program.entry.cache)
    if (Error error = program.entry.cache->verify())
      return error;
  if (Error error = verifyLasting(program))
    return error;
  return verifyMessages(program);
}

static bool areAlike(const Program &a, const Program &b) {
  auto differInSizes = [](const Binding &one, const Binding &other) {
    return one.port.name == other.port.name &&
           one.port.type == other.port.type &&
           one.port.shape.size() == other.port.shape.size();
  };
  auto capacityOf = [](const Program &program) {
    return program.entry.cache ? program.entry.cache->capacity : 0;
  };
  return a.target == b.target && a.constants == b.constants &&
         a.lasting == b.lasting && capacityOf(a) == capacityOf(b) &&
         llvm::equal(a.inputs, b.inputs, differInSizes) &&
         llvm::equal(a.outputs, b.outputs, differInSizes);
}

Error npu::verifyBinary(llvm::ArrayRef<Program> binary) {
  if (binary.size() == 1)
    return verify(binary[0]);
  if (binary.empty() || binary.size() > maxEntryPoints)
    return makeError("a binary has 1 to {0} entry points, not {1}",
                     maxEntryPoints, binary.size());
  for (const Program &program : binary) {
    Error error = verify(program);
    if (!error && !areAlike(program, binary[0]))
      error = makeError("its target, constants, lasting regions or ports are "
                        "not those of the first (I8)");
    if (error)
      return within("entry point '" + program.entry.name() + "'",
                    std::move(error));
  }
  return Error::success();
}
