// All that an engine may take for granted about one instruction.
#include "npu/Machine/Box.h"
#include "npu/Machine/Encoding.h"
#include "npu/Machine/Program.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace npu;

namespace {

using Memories = std::initializer_list<Memory>;

/// Keeps the first rule that an instruction breaks. Its values fit their
/// fields, so no sum or product of a few of them overflows.
class Verifier {
public:
  Verifier(const Instruction &instruction, const Target &target)
      : instruction(instruction), target(target) {}

  llvm::Error run() {
    std::visit([&](const auto &body) { check(body); }, instruction.body);
    require(instruction.device < target.devices,
            "device {0} is not one of the target's {1}", instruction.device,
            target.devices);
    for (const Box &box : boxesOf(instruction.body))
      checkBox(box);
    return fault ? llvm::createStringError(*fault) : llvm::Error::success();
  }

private:
  template <typename... Args>
  void require(bool holds, const char *format, Args &&...args) {
    if (!holds && !fault)
      fault = llvm::formatv(format, std::forward<Args>(args)...);
  }
  void positive(const char *name, int64_t value) {
    require(value > 0, "`{0}` must be at least 1", name);
  }
  void placed(const char *name, const Operand &operand, Memories allowed);
  void inBuffer(const char *name, const Operand &operand) {
    placed(name, operand, {Memory::Neuron, Memory::Weight});
  }

  void checkFormat(const Box &box);
  void checkBox(const Box &box);
  void checkExtents(const Extents &extents);
  void checkWindow(const Window &window, int64_t workPerPosition);
  void checkLanes(int64_t lanes);
  void checkPeer(int64_t peer);
  void checkRows(const IndexedRows &rows);

  void check(const Load &load);
  void check(const Store &store);
  void check(const Matrix &matrix);
  void check(const Output &output);
  void check(const Vector &vector);
  void check(const Pool &pool);
  void check(const Reduce &reduce);
  void check(const Gather &gather);
  void check(const LoadRows &load);
  void check(const StoreRows &store);
  void check(const Send &send);
  void check(const Receive &receive);

  const Instruction &instruction;
  const Target &target;
  std::optional<std::string> fault;
};

} // namespace

void Verifier::placed(const char *name, const Operand &operand,
                      Memories allowed) {
  if (llvm::is_contained(allowed, operand.memory))
    return;
  require(false, "the memory of `{0}` must be {1}, not {2}", name,
          llvm::join(llvm::map_range(allowed, nameOf<Memory>), " or "),
          nameOf(operand.memory));
}

int64_t npu::sizeOf(Memory memory, const Target &target) {
  switch (memory) {
  case Memory::Dram:
    return target.dramSize;
  case Memory::Neuron:
    return target.neuronBuffer;
  case Memory::Weight:
    return target.weightBuffer;
  case Memory::Accumulator:
    return target.accumulatorRows;
  case Memory::Table:
    return tableMemoryBytes;
  case Memory::None:
  case Memory::Immediate:
    break;
  }
  return 0;
}

void Verifier::checkFormat(const Box &box) {
  const OperandFormat &format = box.format;
  if (format.isPower())
    require(format.terms >= 1 && format.terms <= maxTerms,
            "`{0}` must have 1 to {1} terms (N7), not {2}", box.name, maxTerms,
            format.terms);
  else
    require(
        (format.terms == 1 || format.isWeightsOnly()) && format.codeBits == 0,
        "`{0}` is not power data, so it has one term and no code", box.name);
  require(!format.isWeightsOnly() || llvm::StringRef(box.name) == "weights",
          "`{0}` cannot be fixed point of 4 bits or of several terms; only the "
          "weights of a product can (N11)",
          box.name);
  require(box.memory != Memory::Immediate || format.bits == 32,
          "the immediate `{0}` must be f32 or i32", box.name);
  if (fault)
    return;
  // Tables are data, and any will do (N2).
  if (llvm::Error error = withAnyTables(format).verify())
    require(false, "`{0}`: {1}", box.name, toString(std::move(error)));
}

/// Whether each axis steps over all that the axes with shorter steps cover.
static bool isDisjoint(const Box &box) {
  std::array<size_t, 4> axes = {0, 1, 2, 3};
  std::ranges::sort(axes, {}, [&](size_t axis) { return box.steps[axis]; });
  int64_t covered = box.elementBits();
  for (size_t axis : axes) {
    if (box.extents[axis] > 1 && box.steps[axis] < covered)
      return false;
    covered += (box.extents[axis] - 1) * box.steps[axis];
  }
  return true;
}

void Verifier::checkBox(const Box &box) {
  checkFormat(box);
  if (fault || !box.isInMemory())
    return;
  double elements = 1;
  for (int64_t extent : box.extents)
    elements *= static_cast<double>(std::max<int64_t>(extent, 1));
  require(elements <= maxOperandElements,
          "`{0}` has {1:F0} elements, and the limit is {2}", box.name, elements,
          maxOperandElements);
  if (fault)
    return;
  int64_t end = box.address + box.span();
  require(end <= sizeOf(box.memory, target),
          "`{0}` reaches from {1} to {2}, but the {3} memory ends at {4}",
          box.name, box.address, end, nameOf(box.memory),
          sizeOf(box.memory, target));
  require(!box.writes || isDisjoint(box),
          "the strides of `{0}` make it overlap itself", box.name);
}

void Verifier::checkExtents(const Extents &extents) {
  require(!llvm::is_contained(extents, 0), "each extent must be at least 1");
}

void Verifier::checkWindow(const Window &window, int64_t workPerPosition) {
  for (const WindowAxis &axis : {window.y, window.x})
    require(std::min({axis.output, axis.kernel, axis.stride, axis.dilation}) >
                0,
            "a window's positions, taps, stride and dilation must each be at "
            "least 1");
  require(fault || workPerPosition <= maxInstructionWork / window.positions(),
          "it has more than {0} operations, which is the limit",
          maxInstructionWork);
}

void Verifier::checkLanes(int64_t lanes) {
  require(lanes >= 1 && lanes <= target.lanes,
          "`lanes` must be from 1 to the target's {0}, not {1}", target.lanes,
          lanes);
}

void Verifier::checkPeer(int64_t peer) {
  require(peer < target.devices && peer != instruction.device,
          "`peer` must be another of the target's {0} devices, not {1}",
          target.devices, peer);
}

void Verifier::check(const Load &load) {
  checkExtents(load.extents);
  placed("source", load.source, {Memory::Dram, Memory::Neuron, Memory::Weight});
  placed("result", load.result,
         {Memory::Neuron, Memory::Weight, Memory::Table});
}

void Verifier::check(const Store &store) {
  checkExtents(store.extents);
  inBuffer("source", store.source);
  placed("result", store.result, {Memory::Dram});
}

void Verifier::check(const Matrix &matrix) {
  placed("input", matrix.input, {Memory::Neuron});
  placed("weights", matrix.weights, {Memory::Weight});
  placed("accumulators", matrix.accumulators, {Memory::Accumulator});
  checkLanes(matrix.lanes);
  positive("channels", matrix.channels);
  positive("depth", matrix.depth);
  checkWindow(matrix.window, matrix.depth * matrix.lanes);
  require(!matrix.depthwise || matrix.channels == 1,
          "`channels` must be 1 in depthwise mode (U4), not {0}",
          matrix.channels);
  int64_t filter = matrix.window.taps() * matrix.channels;
  require(matrix.first + matrix.depth <= filter,
          "it covers elements {0} to {1} of a filter of {2} (U2)", matrix.first,
          matrix.first + matrix.depth, filter);
  const OperandFormat &weights = matrix.weights.format;
  if (llvm::Error error = target.checkProduct(
          matrix.input.format.kind, weights.kind, weights.bits, weights.terms))
    require(false, "{0}", toString(std::move(error)));

  const OperandFormat &input = matrix.input.format;
  require(!matrix.sideBySide || (matrix.skip == 0 &&
                                 matrix.depth * weights.terms <= target.units),
          "terms that lie side by side must fit in the {0} units, and none can "
          "be masked out (U10)",
          target.units);
  require(matrix.padding >> (input.isPower() ? 0 : input.bits) == 0,
          "`padding` must be the bits of a fixed-point neuron, or 0 for power "
          "data (U1), not {0}",
          matrix.padding);
}

void Verifier::check(const Output &output) {
  placed("accumulators", output.accumulators, {Memory::Accumulator});
  placed("scales", output.scales, {Memory::Weight});
  placed("result", output.result, {Memory::Neuron});
  positive("height", output.height);
  positive("width", output.width);
  checkLanes(output.lanes);
}

void Verifier::check(const Vector &vector) {
  checkExtents(vector.extents);
  inBuffer("result", vector.result);
  const std::pair<const char *, const Operand &> inputs[] = {
      {"a", vector.a}, {"b", vector.b}, {"c", vector.c}};
  for (auto [name, input] : llvm::drop_begin(inputs, arity(vector.op)))
    require(input.memory == Memory::None, "`{0}` has no operand `{1}`",
            nameOf(vector.op), name);
  for (auto [name, input] : llvm::ArrayRef(inputs, arity(vector.op))) {
    placed(name, input, {Memory::Neuron, Memory::Weight, Memory::Immediate});
    require(!isIntegerOnly(vector.op) || input.format.kind == FormatKind::Int32,
            "`{0}` needs i32 operands, but `{1}` is {2}", nameOf(vector.op),
            name, nameOf(input.format.kind));
  }
}

void Verifier::check(const Pool &pool) {
  inBuffer("input", pool.input);
  inBuffer("result", pool.result);
  positive("channels", pool.channels);
  checkWindow(pool.window, pool.window.taps() * pool.channels);
}

void Verifier::check(const Reduce &reduce) {
  inBuffer("input", reduce.input);
  inBuffer("result", reduce.result);
  placed("ends", reduce.ends, {Memory::None, Memory::Neuron, Memory::Weight});
  placed("carry", reduce.carry,
         {Memory::None, Memory::Immediate, Memory::Neuron, Memory::Weight});
  positive("count", reduce.count);
  positive("results", reduce.results);
  require(reduce.firstLane < target.vectorLanes,
          "`first_lane` must be below the target's {0} vector lanes, not {1}",
          target.vectorLanes, reduce.firstLane);
  require(reduce.carry.memory == Memory::None ||
              (reduce.carry.format.kind == FormatKind::Int32) ==
                  (reduce.input.format.kind == FormatKind::Int32),
          "`carry` must be i32 exactly when `input` is (U7)");
}

void Verifier::checkRows(const IndexedRows &rows) {
  inBuffer("indices", rows.indices);
  positive("outer", rows.outer);
  positive("count", rows.count);
  positive("inner", rows.inner);
  positive("rows", rows.rows);
  require(rows.source.format == rows.result.format,
          "`result` must have the format of `source`");
}

void Verifier::check(const Gather &gather) {
  inBuffer("source", gather.source);
  inBuffer("result", gather.result);
  checkRows(gather);
}

void Verifier::check(const LoadRows &load) {
  placed("source", load.source, {Memory::Dram});
  inBuffer("result", load.result);
  checkRows(load);
}

void Verifier::check(const StoreRows &store) {
  inBuffer("source", store.source);
  placed("result", store.result, {Memory::Dram});
  checkRows(store);
}

void Verifier::check(const Send &send) {
  checkPeer(send.peer);
  if (target.dram == Sharing::Shared)
    placed("source", send.source, {Memory::Dram});
  else
    placed("source", send.source, {Memory::Dram, Memory::Neuron});
  placed("remote", send.remote, {Memory::Dram});
  require(send.remote.address + send.bytes <= target.dramSize,
          "`remote` reaches to {0}, but the dram memory ends at {1}",
          send.remote.address + send.bytes, target.dramSize);
}

void Verifier::check(const Receive &receive) {
  checkPeer(receive.peer);
  placed("result", receive.result, {Memory::Dram});
}

llvm::Error npu::verify(const Instruction &instruction, const Target &target) {
  if (llvm::Error error = checkFieldWidths(instruction))
    return error;
  return Verifier(instruction, target).run();
}
