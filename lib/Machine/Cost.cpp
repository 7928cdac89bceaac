// What one instruction costs on its own: the float units (T6, T7) and messages
// (T8).
#include "UnitCosts.h"
#include "npu/Support/Arithmetic.h"

#include "llvm/Support/MathExtras.h"

using namespace npu;

int64_t npu::powerLaps(const OperandFormat &format) {
  return format.isPower()
             ? format.terms *
                   ceilDiv(int64_t{1} << format.codeBits, converterCodes)
             : 0;
}

/// Vectors go round a ring in groups, and all laps but the last take as long
/// for a short group as for a whole one.
static int64_t ringCycles(int64_t vectors, int64_t laps, int64_t stages) {
  return roundUp(vectors, stages) * (std::max<int64_t>(laps, 1) - 1) + vectors;
}

int64_t npu::laneCycles(int64_t vectors, int64_t laps,
                        const OperandFormat &result) {
  auto both = [&](int64_t count) {
    return std::pair(ringCycles(count, laps, floatStages),
                     ringCycles(count, powerLaps(result), encoderStages));
  };
  // The two rings overlap, but for one vector's time in the quicker.
  auto [computing, encoding] = both(vectors);
  auto [computingOne, encodingOne] = both(1);
  return std::max(computing + encodingOne, encoding + computingOne) - 1;
}

int64_t npu::commonRun(llvm::ArrayRef<Box> boxes) {
  const Extents &extents = boxes.front().extents;
  int64_t run = 1;
  size_t innermost = 0;
  for (size_t axis = 4; axis-- > 0;) {
    if (extents[axis] == 1)
      continue;
    if (run == 1)
      innermost = axis;
    for (const Box &box : boxes) {
      bool broadcasts = box.steps[innermost] == 0 && box.memory != Memory::Dram;
      if (box.steps[axis] != (broadcasts ? 0 : box.elementBits() * run))
        return run;
    }
    run *= extents[axis];
  }
  return run;
}

/// It first reads a row of words for the biases, and one for each set's scales.
static Cost unitCost(const Output &output, const Target &) {
  return {Unit::Output,
          output.sets() + 1 +
              laneCycles(output.height * output.width, output.sets(),
                         output.result.format),
          outputLatency};
}

static Cost unitCost(const Vector &vector, const Target &target) {
  auto boxes = boxesOf(vector);
  const Box &a = boxes.front(), &result = boxes.back();
  const Extents &e = vector.extents;
  int64_t side = target.vectorLanes, laps = 0;
  bool isInteger = !isFloatOnly(vector.op);
  for (const Box &input : llvm::ArrayRef(boxes).take_front(arity(vector.op))) {
    isInteger &= input.format.kind == FormatKind::Int32;
    laps += powerLaps(input.format);
  }
  laps += lapsOf(vector.op, isInteger);

  int64_t run = commonRun(boxes);
  int64_t vectors = result.elements() / run * ceilDiv(run, side), columns = 0;
  if (vector.transpose && vector.op == VectorOp::Copy &&
      a.steps[2] == a.elementBits() &&
      result.steps[3] == result.elementBits() &&
      side * result.elementBits() % 8 == 0) {
    columns = e[0] * e[1] * ceilDiv(e[2], side) * e[3];
    vectors = e[0] * e[1] * e[2] * ceilDiv(e[3], side);
  }
  return {Unit::Vector, columns + laneCycles(vectors, laps, result.format),
          vectorLatency};
}

static Cost unitCost(const Pool &pool, const Target &target) {
  int64_t vectors =
      pool.window.positions() * ceilDiv(pool.channels, target.vectorLanes);
  int64_t laps = pool.window.taps() * (1 + powerLaps(pool.input.format));
  return {Unit::Vector, laneCycles(vectors, laps, pool.result.format),
          vectorLatency};
}

/// It holds the unit until its last vector has passed all levels, and the
/// results that no segment fills have followed.
static Cost unitCost(const Reduce &reduce, const Target &target) {
  int64_t lanes = target.vectorLanes;
  int64_t vectors = ceilDiv(reduce.firstLane + reduce.count, lanes);
  int64_t levels = llvm::Log2_64_Ceil(lanes / target.stages) + target.stages;
  bool addsFloats = reduce.kind == ReduceKind::Sum &&
                    reduce.input.format.kind != FormatKind::Int32;
  int64_t pace = addsFloats ? reducerCycles : 1;
  int64_t laps =
      1 + powerLaps(reduce.input.format) + powerLaps(reduce.carry.format);
  int64_t ended = reduce.period > 0 ? reduce.count / reduce.period : 0;
  int64_t rest = ceilDiv(std::max<int64_t>(reduce.results - ended, 1), lanes);
  return {Unit::Vector,
          std::max(laneCycles(vectors, laps, reduce.result.format),
                   (vectors - 1) * pace + 1) +
              levels * pace + 1 + laneCycles(rest, 1, reduce.result.format),
          vectorLatency};
}

static Cost unitCost(const Gather &gather, const Target &target) {
  const OperandFormat &format = gather.source.format;
  int64_t row = format.isPower() ? format.bytesFor(gather.inner) : gather.inner;
  return {Unit::Vector,
          gather.outer * gather.count * ceilDiv(row, target.vectorLanes),
          vectorLatency + indexLatency};
}

/// One hop at the target's own figures; the timeline follows the real route.
static Cost unitCost(const Send &send, const Target &target) {
  return {Unit::Send,
          ceilDiv(messageBytes(send, target), target.linkBytesPerCycle),
          target.linkLatency};
}

static Cost unitCost(const Receive &, const Target &) {
  return {Unit::Receive};
}

Cost npu::costOf(const Instruction &instruction, const Target &target) {
  Cost result = std::visit(
      [&](const auto &body) {
        using ::unitCost, npu::unitCost;
        return unitCost(body, target);
      },
      instruction.body);
  // Every instruction is at least one micro-operation (I2).
  result.cycles = std::max<int64_t>(result.cycles, 1);
  return result;
}
