// What the RTL does not take, each refused by name.
#include "npu/Machine/Box.h"
#include "npu/Machine/Datapath.h"
#include "npu/Machine/Dependencies.h"
#include "npu/Rtl/Simulator.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/BitVector.h"

using namespace npu;
using llvm::Error;

Error rtl::checkTarget(const Target &target) {
  if (target.devices > 1)
    return makeError("the RTL has no links, and the target has {0} devices",
                     target.devices);
  // AXI has no wider bus. Past the others, Verilator takes hours.
  const std::tuple<const char *, int64_t, int64_t> limits[] = {
      {"dram_bytes_per_cycle", target.dramBytesPerCycle, 128},
      {"units", target.units, 256},
      {"lanes", target.lanes, 256},
      {"vector_lanes", target.vectorLanes, 256},
      {"queue_depth", target.queueDepth, 256}};
  for (auto [key, value, most] : limits)
    if (value > most)
      return makeError("the RTL takes a `{0}` of up to {1}, not {2}", key, most,
                       value);
  return Error::success();
}

/// The bytes of a box's `element`th element, in the order of its axes.
static std::pair<int64_t, int64_t> bytesOf(const Box &box, int64_t element) {
  int64_t bit = 8 * box.address;
  for (size_t axis = 4; axis-- > 0; element /= box.extents[axis])
    bit += element % box.extents[axis] * box.steps[axis];
  return {bit / 8, (bit + box.elementBits() + 7) / 8};
}

/// Whether the source has a byte that is written before it is read. Unless they
/// go `inStep`, any element of the result may come first.
static bool isOverwritten(const Box &source, const Box &result, bool inStep) {
  int64_t begin = result.address, end = begin + result.span();
  if (source.memory != result.memory || source.address >= end ||
      source.address + source.span() <= begin)
    return false;
  llvm::BitVector written(end - begin);
  auto write = [&](int64_t element) {
    auto [first, last] = bytesOf(result, element);
    written.set(first - begin, last - begin);
  };
  for (int64_t element = 0; !inStep && element < result.elements(); ++element)
    write(element);
  for (int64_t element = 0; element < source.elements(); ++element) {
    auto [first, last] = bytesOf(source, element);
    for (int64_t byte = std::max(first, begin); byte < std::min(last, end);
         ++byte)
      if (written[byte - begin])
        return true;
    if (inStep)
      write(element);
  }
  return false;
}

bool rtl::canStream(const InstructionBody &body) {
  auto boxes = boxesOf(body);
  const Box &result = boxes.back();
  if (result.memory == Memory::Table)
    return llvm::none_of(accessesOf(body), [&](const Access &access) {
      return access.memory == Memory::Table && !access.writes &&
             access.begin < result.address + result.span() &&
             result.address < access.end;
    });
  const auto *vector = std::get_if<Vector>(&body);
  bool inStep =
      vector ? !vector->transpose : std::holds_alternative<Load>(body);
  return llvm::none_of(llvm::drop_end(boxes), [&](const Box &source) {
    // A reduction takes its carry before it has any result.
    return llvm::StringRef(source.name) != "carry" &&
           isOverwritten(source, result, inStep);
  });
}

/// A lane has 32 bits, and a weight block must fit in a row of a buffer from
/// any of its bits.
static int64_t widestElementOf(const InstructionBody &body,
                               const Target &target) {
  constexpr int64_t laneBits = 32;
  if (!std::holds_alternative<Matrix>(body))
    return laneBits;
  int64_t rowBits = 8 * rowBytesOf(target);
  return std::min(laneBits, std::max((rowBits - 7) / target.units,
                                     rowBits / target.units / 8 * 8));
}

static Error checkInstruction(const InstructionBody &body,
                              const Target &target) {
  int64_t widestElement = widestElementOf(body, target);
  if (const auto *vector = std::get_if<Vector>(&body))
    if (vector->op == VectorOp::Sin || vector->op == VectorOp::Cos)
      return makeError("the RTL has no `{0}`", nameOf(vector->op));
  for (const Box &box : boxesOf(body))
    if (box.isInMemory() && box.elementBits() > widestElement)
      return makeError(
          "the RTL takes elements of up to {0} bits (N1), and `{1}` has {2}",
          widestElement, box.name, box.elementBits());
  if (!rtl::canStream(body))
    return makeError("the RTL streams (I1), and would write the result over "
                     "an operand that it has yet to read");
  return Error::success();
}

Error rtl::checkProgram(const Program &program) {
  if (Error error = checkTarget(program.target))
    return error;
  for (auto [index, instruction] : llvm::enumerate(program.instructions))
    if (Error error = checkInstruction(instruction.body, program.target))
      return within(describeInstruction(program, index), std::move(error));
  return Error::success();
}

std::string rtl::describeInstruction(const Program &program, size_t index) {
  const Instruction &instruction = program.instructions[index];
  std::string text = llvm::formatv("instruction {0} (`{1}`", index,
                                   mnemonicOf(instruction.body));
  if (llvm::StringRef layer = program.layerNameOf(instruction); !layer.empty())
    text += llvm::formatv(" of layer '{0}'", layer);
  return text + ")";
}
