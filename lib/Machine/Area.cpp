// The area of a machine, from the target's table of parts.
#include "npu/Machine/Area.h"

#include "npu/Machine/Datapath.h"
#include "npu/Machine/Operand.h"

using namespace npu;

AreaTable::AreaTable()
    : shiftCell(406), int4Cell(498), int8Cell(786), shiftExponent(46),
      eitherOperand(48), masterUnit(5413), powerLookup(4446),
      accumulatorBit(65), sramByte(4.3), portByte(763), floatLane(41662),
      vectorExtra(26762), transferUnit(86260), decoder(252499),
      queueEntry(3496) {}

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

/// Of the buffers. Besides those for weights, 13 read and 3 write.
static int64_t portsOf(const Target &target) {
  return 16 + weightPortsOf(target);
}

/// The SRAM of a device's control, but for the instruction cache.
static int64_t controlBytes(const Target &target) {
  // Each converter, and a shift array's master and weight port, has the tables.
  int64_t tableCopies = target.cell == Cell::Shift ? 9 : 7;
  // Decoded instructions wait for one of five units, and loads for their data.
  constexpr int64_t queues = 6, commandBytes = 128;
  return tableCopies * tableRegisters * tableRegisterBytes +
         queues * target.queueDepth * commandBytes;
}

Area Area::of(const Target &target) {
  const AreaTable &table = target.area;
  // For so many on each device.
  auto times = [&](int64_t count, double squareMicrometres) {
    return static_cast<double>(target.devices * count) * squareMicrometres /
           1e6;
  };
  double masterUnit =
      table.masterUnit + (target.cell == Cell::Shift ? table.powerLookup : 0);
  int64_t rowBits = target.lanes * target.accumulatorBits;
  int64_t streams = target.streamOf(target.devices - 1) + 1;
  return {.array = times(target.lanes * target.units, cellArea(target)) +
                   times(target.units, masterUnit),
          .accumulators =
              times(rowBits * target.accumulatorRows, table.sramByte / 8) +
              times(rowBits, table.accumulatorBit),
          .buffers =
              times(target.neuronBuffer + target.weightBuffer, table.sramByte) +
              times(portsOf(target) * rowBytesOf(target), table.portByte),
          .outputStage = times(target.lanes, table.floatLane),
          .vectorUnit =
              times(target.vectorLanes, table.floatLane + table.vectorExtra),
          .control = static_cast<double>(streams * target.instructionCache) *
                         table.sramByte / 1e6 +
                     times(controlBytes(target), table.sramByte) +
                     times(target.queueDepth, table.queueEntry) +
                     times(2, table.transferUnit) + times(1, table.decoder)};
}
