// What one instruction costs on its own (T3 to T8).
#include "npu/Machine/Cost.h"

#include "npu/Machine/Box.h"
#include "npu/Support/Arithmetic.h"

#include "llvm/Support/MathExtras.h"

using namespace npu;

/// The depth of the pipelines of float arithmetic (T6, T7).
static constexpr int64_t floatLatency = 4;

/// A converter writes one term in each pass (N4).
static int64_t writePasses(const Operand &result) {
  return result.format.terms;
}

/// The elements in each run that the boxes, all of one size, make together:
/// inner axes join for as long as every box stays contiguous or broadcast.
static int64_t commonRun(llvm::ArrayRef<Box> boxes) {
  const Extents &extents = boxes.front().extents;
  int64_t run = 1;
  size_t innermost = 0;
  for (size_t axis = 4; axis-- > 0;) {
    if (extents[axis] == 1)
      continue;
    if (run == 1)
      innermost = axis;
    for (const Box &box : boxes) {
      int64_t step = box.steps[innermost] == 0 ? 0 : box.elementBits();
      if (box.steps[axis] != step * run)
        return run;
    }
    run *= extents[axis];
  }
  return run;
}

/// T3: each contiguous run of bytes is rounded up to bursts.
static int64_t busBytes(const Box &box, const Target &target) {
  bool isDense = box.steps[3] == box.elementBits();
  int64_t run = box.format.bytesFor(isDense ? box.extents[3] : 1);
  int64_t runs = isDense ? 1 : box.extents[3];
  for (size_t axis = 3; axis-- > 0;) {
    bool joins = runs == 1 && box.steps[axis] == 8 * run;
    (joins ? run : runs) *= box.extents[axis];
  }
  return runs * ceilDiv(run, target.dramBurst) * target.dramBurst;
}

static Cost transferCost(Unit unit, llvm::ArrayRef<Box> boxes,
                         const Target &target) {
  const Box &source = boxes.front(), &result = boxes.back();
  int64_t passes = source.format == result.format ? 1 : result.format.terms;
  for (const Box &box : boxes)
    if (box.memory == Memory::Dram) {
      int64_t bytes = busBytes(box, target);
      return {unit, passes * ceilDiv(bytes, target.dramBytesPerCycle),
              target.dramLatency, bytes};
    }
  int64_t run = commonRun(boxes);
  int64_t bytes =
      std::max(source.format.bytesFor(run), result.format.bytesFor(run));
  return {unit,
          passes * source.elements() / run * ceilDiv(bytes, target.units)};
}

namespace {

/// The filter elements of one weight block.
struct WeightBlock {
  int64_t first;
  int64_t size;

  int64_t last() const { return first + size - 1; }
};

} // namespace

/// Calls `visit(block, terms)` with the terms that are not masked out.
static void forEachBlock(const Matrix &matrix, const Target &target,
                         auto visit) {
  int64_t terms = matrix.weights.format.terms;
  uint64_t skip = matrix.skip, termMask = (uint64_t{1} << terms) - 1;
  for (int64_t done = 0; done < matrix.depth; done += target.units) {
    visit(WeightBlock{matrix.first + done,
                      std::min(target.units, matrix.depth - done)},
          skip ? terms - llvm::popcount(skip & termMask) : terms);
    skip >>= terms;
  }
}

/// T4: the cycles to gather one block's neurons for all positions. A run ends
/// wherever the next tap does not follow in memory.
static int64_t gatherCycles(const Matrix &matrix, WeightBlock block) {
  constexpr int64_t runsPerCycle = 4;
  auto [y, x] = matrix.window;
  if (block.size <= (runsPerCycle - 1) * matrix.channels + 1)
    return matrix.window.positions();
  int64_t tapBytes = matrix.input.format.bytesFor(matrix.channels);
  int64_t rowStep = matrix.input.strides[0] * y.dilation;
  int64_t columnStep = matrix.input.strides[1] * x.dilation;
  int64_t firstTap = block.first / matrix.channels;
  int64_t lastTap = block.last() / matrix.channels;
  int64_t newRows = lastTap / x.kernel - firstTap / x.kernel;
  int64_t runs = 1;
  if (columnStep != tapBytes)
    runs += lastTap - firstTap - newRows;
  if (rowStep - (x.kernel - 1) * columnStep != tapBytes)
    runs += newRows;
  return matrix.window.positions() * ceilDiv(runs, runsPerCycle);
}

/// U4: the taps of a block that a position does not share with its neighbour.
static int64_t newTaps(const WindowAxis &x, WeightBlock block) {
  int64_t shift = x.stride % x.dilation == 0 ? x.stride / x.dilation : x.kernel;
  int64_t count = 0;
  for (int64_t tap = block.first; tap <= block.last();) {
    int64_t inRow = std::min(x.kernel - tap % x.kernel, block.last() + 1 - tap);
    count += std::min(inRow, shift);
    tap += inRow;
  }
  return count;
}

/// T5: a row's first position reads all of the block's taps.
static int64_t depthwiseGatherCycles(const Matrix &matrix, WeightBlock block,
                                     const Target &target) {
  auto [y, x] = matrix.window;
  // Each byte of a 16-bit neuron is read by its own pass.
  int64_t bits = matrix.input.format.isPower() ? matrix.input.format.bits : 8;
  auto cycles = [&](int64_t taps) {
    return ceilDiv(taps * matrix.lanes * bits, 8 * target.units);
  };
  return y.output *
         (cycles(block.size) + (x.output - 1) * cycles(newTaps(x, block)));
}

MatrixWork npu::workOf(const Matrix &matrix, const Target &target) {
  auto [y, x] = matrix.window;
  int64_t positions = matrix.window.positions();
  MatrixWork work;
  forEachBlock(matrix, target, [&](WeightBlock block, int64_t terms) {
    int64_t passes = matrix.sideBySide ? 1 : terms;
    work.weightsRead += terms * matrix.lanes * block.size;
    work.updates += passes * matrix.lanes * positions;
    work.neuronsRead +=
        passes * (matrix.depthwise
                      ? matrix.lanes * y.output *
                            (block.size + (x.output - 1) * newTaps(x, block))
                      : positions * block.size);
  });
  work.products = work.weightsRead * positions;
  return work;
}

int64_t npu::passesPerTerm(const Matrix &matrix, const Target &target) {
  auto spans = [&](const OperandFormat &format, int64_t stated) {
    return stated > 0
               ? stated
               : ceilDiv(int64_t{1} << format.codeBits, target.exponentSpan);
  };
  const OperandFormat &input = matrix.input.format,
                      &weights = matrix.weights.format;
  return input.terms * input.passesPerTerm(cellNeuronBits) *
         spans(input, matrix.inputSpans) *
         weights.passesPerTerm(target.cellWeightBits()) *
         spans(weights, matrix.weightSpans);
}

static Cost cost(const Matrix &matrix, const Target &target) {
  const OperandFormat &weights = matrix.weights.format;
  int64_t passes = passesPerTerm(matrix, target);
  int64_t together = matrix.sideBySide ? weights.terms : 1;
  auto portCycles = [&](int64_t size) {
    return ceilDiv(size * matrix.lanes * weights.bits * together,
                   8 * target.weightPortBytes);
  };
  int64_t cycles = 0, wholeBlock = portCycles(target.units);
  forEachBlock(matrix, target, [&](WeightBlock block, int64_t terms) {
    int64_t gather = matrix.depthwise
                         ? depthwiseGatherCycles(matrix, block, target)
                         : gatherCycles(matrix, block);
    int64_t port =
        block.size == target.units ? wholeBlock : portCycles(block.size);
    cycles += terms / together * std::max(passes * gather, port);
  });
  return {Unit::Matrix, cycles,
          llvm::Log2_64_Ceil(target.units) + 4 +
              (target.accumulation == Accumulation::TwoRegister)};
}

static Cost cost(const Load &load, const Target &target) {
  return transferCost(Unit::Load, boxesOf(load), target);
}

static Cost cost(const Store &store, const Target &target) {
  return transferCost(Unit::Store, boxesOf(store), target);
}

static Cost cost(const Output &output, const Target &) {
  return {Unit::Output,
          output.height * output.width * output.sets() *
              writePasses(output.result),
          floatLatency};
}

/// T7, for one operation on boxes of one size.
static int64_t vectorCycles(llvm::ArrayRef<Box> boxes, const Target &target) {
  int64_t run = commonRun(boxes);
  return boxes.back().elements() / run * ceilDiv(run, target.vectorLanes);
}

static Cost cost(const Vector &vector, const Target &target) {
  auto boxes = boxesOf(vector);
  const Box &a = boxes.front(), &result = boxes.back();
  const Extents &e = vector.extents;
  int64_t side = target.vectorLanes;
  bool transposes = vector.transpose && vector.op == VectorOp::Copy &&
                    a.steps[2] == a.elementBits() &&
                    result.steps[3] == result.elementBits();
  int64_t cycles =
      transposes
          ? e[0] * e[1] * ceilDiv(e[2], side) * ceilDiv(e[3], side) * 2 * side
          : vectorCycles(boxes, target) * slownessOf(vector.op);
  return {Unit::Vector, cycles * writePasses(vector.result), floatLatency};
}

static Cost cost(const Pool &pool, const Target &target) {
  // One tap of every window is a box of the result's size.
  auto boxes = boxesOf(pool);
  Box &tap = boxes.front();
  tap.extents = boxes.back().extents;
  tap.steps[1] *= pool.window.y.stride;
  tap.steps[2] *= pool.window.x.stride;
  return {Unit::Vector,
          pool.window.taps() * vectorCycles(boxes, target) *
              writePasses(pool.result),
          floatLatency};
}

static Cost cost(const Reduce &reduce, const Target &target) {
  int64_t elements = std::max(reduce.firstLane + reduce.count, reduce.results);
  return {Unit::Vector,
          ceilDiv(elements, target.vectorLanes) * writePasses(reduce.result),
          target.stages + floatLatency};
}

static Cost cost(const Gather &gather, const Target &target) {
  return {Unit::Vector,
          gather.outer * gather.count *
              ceilDiv(gather.inner, target.vectorLanes),
          floatLatency};
}

/// Each index costs a row, whether or not it picks one (I7).
static Cost rowsCost(Unit unit, const IndexedRows &rows, const Target &target) {
  int64_t bytes =
      rows.outer * rows.count *
      roundUp(rows.source.format.bytesFor(rows.inner), target.dramBurst);
  return {unit, ceilDiv(bytes, target.dramBytesPerCycle), target.dramLatency,
          bytes};
}

static Cost cost(const LoadRows &load, const Target &target) {
  return rowsCost(Unit::Load, load, target);
}

static Cost cost(const StoreRows &store, const Target &target) {
  return rowsCost(Unit::Store, store, target);
}

/// One hop at the target's own figures; the timeline follows the real route.
static Cost cost(const Send &send, const Target &target) {
  return {Unit::Send,
          ceilDiv(messageBytes(send, target), target.linkBytesPerCycle),
          target.linkLatency};
}

static Cost cost(const Receive &, const Target &) { return {Unit::Receive}; }

Cost npu::costOf(const Instruction &instruction, const Target &target) {
  Cost result = std::visit([&](const auto &body) { return cost(body, target); },
                           instruction.body);
  // Every instruction is at least one micro-operation (I2).
  result.cycles = std::max<int64_t>(result.cycles, 1);
  return result;
}
