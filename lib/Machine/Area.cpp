// The area of a machine, from the target's table of parts.
#include "npu/Machine/Area.h"

#include "npu/Machine/Operand.h"

using namespace npu;

AreaTable::AreaTable()
    : shiftCell(192), int4Cell(172), int8Cell(334), shiftExponent(8.2),
      eitherOperand(39), masterUnit(0), powerLookup(0), accumulatorBit(0),
      sramByte(4.3), portByte(0), floatLane(6250), vectorExtra(0),
      transferUnit(0), decoder(0), queueEntry(4630) {}

static double cellArea(const Target &target) {
  const AreaTable &table = target.area;
  switch (target.cell) {
  case Cell::Int4:
    return table.int4Cell;
  case Cell::Int8:
    return table.int8Cell;
  case Cell::Shift:
    break;
  }
  constexpr int64_t tabulatedSpan = 8;
  // A shift past the accumulator's bits leaves nothing, and needs no logic.
  int64_t span = std::min(target.exponentSpan, target.accumulatorBits);
  double area = table.shiftCell +
                table.shiftExponent * static_cast<double>(span - tabulatedSpan);
  return std::max(area, 0.0) + (target.powerOperand == PowerOperand::Either
                                    ? table.eitherOperand
                                    : 0);
}

Area Area::of(const Target &target) {
  const AreaTable &table = target.area;
  auto times = [](int64_t count, double squareMicrometres) {
    return static_cast<double>(count) * squareMicrometres / 1e6;
  };
  int64_t devices = target.devices, lanes = devices * target.lanes;
  int64_t streams = target.streamOf(devices - 1) + 1;
  return {
      .array = times(lanes * target.units, cellArea(target)),
      .accumulators =
          times(lanes * target.accumulatorRows * target.accumulatorBits,
                table.sramByte / 8),
      .buffers = times(devices * (target.neuronBuffer + target.weightBuffer),
                       table.sramByte),
      .outputStage = times(lanes, table.floatLane),
      .vectorUnit = times(devices * target.vectorLanes, table.floatLane),
      .control =
          times(streams * target.instructionCache + devices * tableMemoryBytes,
                table.sramByte) +
          times(devices * target.queueDepth, table.queueEntry)};
}
