// What loads and stores cost (T3).
#include "UnitCosts.h"
#include "npu/Support/Arithmetic.h"

#include <numeric>

using namespace npu;

/// Power data that is only moved counts as its bytes.
static Box asBytes(Box box) {
  if (box.format.isPower()) {
    box.extents[3] = box.format.bytesFor(box.extents[3]);
    box.steps[3] = 8;
    box.format = OperandFormat::byte();
  }
  return box;
}

/// The bytes on the bus for `runs` of so many bytes, which start at `address`
/// and at multiples of `pitch` from there. Each takes the words that it
/// touches, rounded up to bursts. Their starts count as evenly spread over the
/// offsets that they can have within a word.
static int64_t busBytes(int64_t runs, int64_t bytes, int64_t address,
                        int64_t pitch, const Target &target) {
  int64_t word = busWordBytes(target), spacing = std::gcd(pitch, word);
  int64_t total = 0;
  for (int64_t offset = address % spacing; offset < word; offset += spacing)
    total += roundUp(roundUp(offset + bytes, word), target.dramBurst);
  return ceilDiv(runs * total, word / spacing);
}

static int64_t busBytes(const Box &box, const Target &target) {
  int64_t run = commonRun(box), pitch = 0;
  for (int64_t axis = 3, inner = 1; axis >= 0; inner *= box.extents[axis--])
    if (inner >= run && box.extents[axis] > 1)
      pitch = std::gcd(pitch, box.steps[axis] / 8);
  return busBytes(box.elements() / run, box.format.bytesFor(run), box.address,
                  pitch, target);
}

/// The buffer's side moves two words of the bus in a cycle.
static int64_t transferBytes(const Target &target) {
  return std::max<int64_t>(2 * busWordBytes(target), 4);
}

static Cost dramCost(Unit unit, int64_t bytes, int64_t beats,
                     const Target &target) {
  return {unit, std::max(ceilDiv(bytes, target.dramBytesPerCycle), beats),
          target.dramLatency +
              (unit == Unit::Load ? loadLatency : storeLatency),
          bytes};
}

static Cost transferCost(Unit unit, llvm::SmallVector<Box, 4> boxes,
                         const Target &target) {
  Box &source = boxes.front(), &result = boxes.back();
  const Box &far = unit == Unit::Load ? source : result;
  bool usesDram = far.memory == Memory::Dram;
  bool converts = source.format != result.format;
  int64_t beats = 0;
  if (converts) {
    beats = laneCycles(source.elements(), 1 + powerLaps(source.format),
                       result.format);
  } else {
    source = asBytes(source);
    result = asBytes(result);
    int64_t bytes =
        usesDram ? transferBytes(target) : std::max<int64_t>(target.units, 4);
    int64_t run = commonRun(boxes);
    beats = source.elements() / run *
            ceilDiv(run, bytes / source.format.bytesFor(1));
  }
  Cost cost =
      usesDram ? dramCost(unit, busBytes(asBytes(far), target), beats, target)
               : Cost{unit, beats, copyLatency};
  cost.latency += converts ? converterLatency : 0;
  return cost;
}

Cost npu::unitCost(const Load &load, const Target &target) {
  return transferCost(Unit::Load, boxesOf(load), target);
}

Cost npu::unitCost(const Store &store, const Target &target) {
  return transferCost(Unit::Store, boxesOf(store), target);
}

/// Each index costs a row, whether or not it picks one (I7).
static Cost rowsCost(Unit unit, const IndexedRows &rows, const Operand &table,
                     const Target &target) {
  int64_t runs = rows.outer * rows.count;
  int64_t bytes = rows.source.format.bytesFor(rows.inner);
  int64_t pitch =
      std::gcd(rows.outer > 1 ? table.strides[0] : 0, table.strides[1]);
  Cost cost =
      dramCost(unit, busBytes(runs, bytes, table.address, pitch, target),
               runs * ceilDiv(bytes, transferBytes(target)), target);
  cost.latency += indexLatency;
  return cost;
}

Cost npu::unitCost(const LoadRows &load, const Target &target) {
  return rowsCost(Unit::Load, load, load.source, target);
}

Cost npu::unitCost(const StoreRows &store, const Target &target) {
  return rowsCost(Unit::Store, store, store.result, target);
}
