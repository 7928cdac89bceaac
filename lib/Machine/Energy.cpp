// The energy of an instruction, from the target's table of events.
#include "npu/Machine/Energy.h"

#include "npu/Machine/Area.h"
#include "npu/Machine/Box.h"
#include "npu/Machine/Encoding.h"

#include <cmath>

using namespace npu;

/// The energy of one bit of a memory. Between the table's three sizes, and past
/// the last, it follows the square root of the size, as wires do.
static double sramBit(int64_t bytes, const EnergyTable &table) {
  double side = std::sqrt(std::max(static_cast<double>(bytes) / 1024, 8.0));
  auto between = [&](double lowKiB, double low, double highKiB, double high) {
    return std::lerp(low, high,
                     (side - std::sqrt(lowKiB)) /
                         (std::sqrt(highKiB) - std::sqrt(lowKiB)));
  };
  double word = bytes <= 32 << 10
                    ? between(8, table.sram8KiB, 32, table.sram32KiB)
                    : between(32, table.sram32KiB, 1024, table.sram1MiB);
  return std::max(word, 0.0) / 64;
}

static double times(int64_t count, double each) {
  return static_cast<double>(count) * each;
}

/// Reading or writing bits on the chip.
static double access(Memory memory, int64_t bits, const Target &target) {
  switch (memory) {
  case Memory::Neuron:
    return times(bits, sramBit(target.neuronBuffer, target.energy));
  case Memory::Weight:
    return times(bits, sramBit(target.weightBuffer, target.energy));
  case Memory::Accumulator:
    // Each lane has a bank of its own.
    return times(bits,
                 sramBit(target.accumulatorRows * target.accumulatorBits / 8,
                         target.energy));
  case Memory::Table:
    return times(bits, sramBit(tableMemoryBytes, target.energy));
  case Memory::None:
  case Memory::Immediate:
  case Memory::Dram:
    break;
  }
  return 0;
}

static double access(const Box &box, const Target &target) {
  // A value that is broadcast along a run is read once for it.
  int64_t count = box.elements() / (box.steps[3] == 0 ? box.extents[3] : 1);
  return access(box.memory, count * box.elementBits(), target);
}

static double dramAccess(int64_t bytes, const Target &target) {
  return times(bytes, target.energy.dram / 8);
}

/// Of one weight term by one neuron, apart from adding the products up.
static double productEnergy(const Matrix &matrix, const Target &target) {
  const EnergyTable &table = target.energy;
  if (target.hasMultipliers())
    return times(passesPerTerm(matrix, target),
                 target.cell == Cell::Int4 ? table.multiply4 : table.multiply8);
  const OperandFormat &neurons = matrix.input.format;
  const OperandFormat &shifted =
      neurons.isPower() ? matrix.weights.format : neurons;
  // N6: two powers add their exponents.
  return times(neurons.terms, shifted.isPower()   ? table.add8
                              : shifted.bits == 8 ? table.shift8
                                                  : table.shift16);
}

static Energy energy(const Matrix &matrix, const Target &target) {
  const OperandFormat &neurons = matrix.input.format;
  MatrixWork work = workOf(matrix, target);
  int64_t passes = passesPerTerm(matrix, target);
  return {.array = times(work.products, productEnergy(matrix, target) +
                                            times(passes, target.energy.add32)),
          .sram =
              access(Memory::Neuron,
                     work.neuronsRead * neurons.bits * neurons.terms, target) +
              access(Memory::Weight,
                     work.weightsRead * matrix.weights.format.bits, target) +
              access(Memory::Accumulator,
                     2 * work.updates * passes * target.accumulatorBits,
                     target)};
}

static double accessAll(llvm::ArrayRef<Box> boxes, const Target &target) {
  double sum = 0;
  for (const Box &box : boxes)
    sum += access(box, target);
  return sum;
}

/// Looking up each result's segment, and its multiply-add (U9).
static Energy functionEnergy(int64_t function, const Box &result,
                             const Target &target) {
  int64_t count = function == 0 ? 0 : result.elements();
  return {.vector = times(count,
                          target.energy.multiplyFloat + target.energy.addFloat),
          .sram = access(Memory::Table, count * 64, target)};
}

static Energy energy(const Output &output, const Target &target) {
  auto boxes = boxesOf(output);
  int64_t count = boxes.back().elements() * output.sets();
  Energy sum = functionEnergy(output.function, boxes.back(), target);
  sum.vector +=
      times(count, target.energy.multiplyFloat + target.energy.addFloat);
  sum.sram +=
      accessAll(llvm::ArrayRef(boxes).drop_front(), target) +
      access(Memory::Accumulator, count * target.accumulatorBits, target);
  return sum;
}

static double operation(VectorOp op, bool isInteger, const EnergyTable &table) {
  double add = isInteger ? table.add32 : table.addFloat;
  double multiply = isInteger ? table.multiply32 : table.multiplyFloat;
  // A lap of an integer division only subtracts.
  if (int64_t laps = lapsOf(op, isInteger); laps > 1)
    return times(laps, isInteger ? add : multiply + add);
  if (op == VectorOp::MulAdd)
    return multiply + add;
  if (op == VectorOp::ShiftLeft || op == VectorOp::ShiftRight)
    return table.shift32;
  return op == VectorOp::Mul ? multiply : add;
}

static Energy energy(const Vector &vector, const Target &target) {
  auto boxes = boxesOf(vector);
  bool isInteger =
      !isFloatOnly(vector.op) &&
      llvm::all_of(
          llvm::ArrayRef(boxes).take_front(arity(vector.op)),
          [](const Box &box) { return box.format.kind == FormatKind::Int32; });
  Energy sum = functionEnergy(vector.function, boxes.back(), target);
  sum.vector += times(boxes.back().elements(),
                      operation(vector.op, isInteger, target.energy));
  sum.sram += accessAll(boxes, target);
  return sum;
}

static Energy energy(const Pool &pool, const Target &target) {
  auto boxes = boxesOf(pool);
  int64_t taps = boxes.back().elements() * pool.window.taps();
  VectorOp op = pool.kind == ReduceKind::Sum ? VectorOp::MulAdd : VectorOp::Max;
  return {.vector = times(taps, operation(op, false, target.energy)),
          .sram = access(pool.input.memory, taps * boxes.front().elementBits(),
                         target) +
                  access(boxes.back(), target)};
}

static Energy energy(const Reduce &reduce, const Target &target) {
  bool isInteger = reduce.input.format.kind == FormatKind::Int32;
  return {.vector = times(reduce.count,
                          operation(VectorOp::Add, isInteger, target.energy)),
          .sram = accessAll(boxesOf(reduce), target)};
}

template <std::derived_from<IndexedRows> Rows>
static Energy energy(const Rows &body, const Target &target) {
  // Only the rows that it picks are touched.
  auto boxes = boxesOf(body);
  boxes.front().extents[2] = boxes.back().extents[2] = body.count;
  return {.sram = accessAll(boxes, target)};
}

/// Instructions that only move data.
template <typename Move>
  requires llvm::is_one_of<Move, Load, Store, Send, Receive>::value
static Energy energy(const Move &body, const Target &target) {
  return {.sram = accessAll(boxesOf(body), target)};
}

int64_t npu::dramBytesOf(const Instruction &instruction, const Cost &cost,
                         const Target &target) {
  int64_t bytes = encodedSize(instruction.body) + cost.dramBytes;
  if (const auto *send = std::get_if<Send>(&instruction.body))
    bytes += messageBytes(*send, target) *
             (send->source.memory == Memory::Dram ? 2 : 1);
  return bytes;
}

Energy npu::energyOf(const Instruction &instruction, const Cost &cost,
                     const Target &target) {
  Energy sum = std::visit(
      [&](const auto &body) { return energy(body, target); }, instruction.body);
  sum.dram = dramAccess(dramBytesOf(instruction, cost, target), target);
  return sum;
}

double npu::leakageOf(int64_t cycles, const Target &target) {
  double nanoseconds =
      times(cycles, 1e3 / static_cast<double>(target.clockMhz));
  return target.energy.leakage * Area::of(target).total() * nanoseconds;
}
