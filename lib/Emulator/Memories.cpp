// Finds the addresses that a program touches, and backs them with host memory.
#include "Memories.h"

#include "npu/Machine/Dependencies.h"
#include "npu/Support/Error.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace npu;
using Region = MemoryMap::Region;

static constexpr size_t memoryKinds = enumNames(Memory{}).size();

namespace {
struct Interval {
  int64_t begin, end;
  bool writes = true;
  const Segment *segment = nullptr;
};
} // namespace

/// Joins the intervals that overlap.
static std::vector<Region> joinIntervals(std::vector<Interval> intervals) {
  // A segment comes before the reads that start with it.
  llvm::sort(intervals, [](const Interval &a, const Interval &b) {
    return std::pair(a.begin, !a.segment) < std::pair(b.begin, !b.segment);
  });
  std::vector<Region> regions;
  for (const Interval &interval : intervals) {
    if (regions.empty() || interval.begin >= regions.back().end)
      regions.push_back(
          {interval.begin, interval.end, interval.segment != nullptr});
    else if (interval.writes || interval.segment ||
             interval.end > regions.back().end)
      regions.back().isConstant = false;
    Region &region = regions.back();
    region.end = std::max(region.end, interval.end);
    if (interval.segment)
      region.segments.push_back(interval.segment);
  }
  // Where segments overlap, the program's later one stands.
  for (Region &region : regions)
    llvm::sort(region.segments);
  return regions;
}

size_t MemoryMap::spaceOf(int64_t device, Memory memory) const {
  if (memory == Memory::Dram)
    device = target.dramOf(device);
  return device * memoryKinds + static_cast<size_t>(memory);
}

MemoryMap::MemoryMap(const Program &program)
    : target(program.target), lasting(program.lasting),
      rowPitch(static_cast<int64_t>(llvm::alignTo(target.lanes, 16))) {
  std::vector<std::vector<Interval>> intervals(target.devices * memoryKinds);
  auto add = [&](int64_t device, Memory memory, Interval interval) {
    if (interval.begin >= interval.end)
      return;
    std::vector<Interval> &space = intervals[spaceOf(device, memory)];
    // A buffer is one region, so that finding an operand there takes no search.
    if (memory != Memory::Dram && !space.empty())
      space[0] = {std::min(space[0].begin, interval.begin),
                  std::max(space[0].end, interval.end)};
    else
      space.push_back(interval);
  };

  for (int64_t device = 0; device < target.devices; ++device)
    add(device, Memory::Table, {0, tableMemoryBytes});
  for (const Segment &segment : program.constants)
    add(segment.device, Memory::Dram,
        {segment.address, segment.address + std::ssize(segment.bytes()), false,
         &segment});
  for (const Binding &port :
       llvm::concat<const Binding>(program.inputs, program.outputs))
    add(port.device, Memory::Dram, {port.address, port.address + port.bytes()});
  for (const LastingRegion &region : lasting)
    add(region.device, Memory::Dram,
        {region.address, region.address + region.bytes});
  for (const Check &check : program.checks)
    add(check.device, Memory::Dram,
        {check.address, check.address + Check::bytes});
  for (const Instruction &instruction : program.instructions) {
    for (const Access &access : accessesOf(instruction.body))
      add(instruction.device, access.memory,
          {access.begin, access.end, access.writes});
    const auto *send = std::get_if<Send>(&instruction.body);
    if (send && target.dram == Sharing::Own)
      add(send->peer, Memory::Dram,
          {send->remote.address, send->remote.address + send->bytes});
  }

  for (std::vector<Interval> &space : intervals)
    for (Region &region :
         spaces.emplace_back(joinIntervals(std::move(space)))) {
      region.index = constants.size();
      constants.push_back(region.isConstant ? region.segments[0]->bytes().data()
                                            : nullptr);
    }
  constants.push_back(nullptr);
}

Place MemoryMap::placeOf(int64_t device, Memory memory, int64_t address) const {
  llvm::ArrayRef<Region> regions = regionsOf(device, memory);
  const Region *region = llvm::partition_point(
      regions, [&](const Region &region) { return region.end <= address; });
  if (region == regions.end() || address < region->begin)
    return {constants.size() - 1, 0};
  return {region->index, (address - region->begin) * bytesPerAddress(memory)};
}

void Clearing::add(Place place, int64_t bytes) {
  byRegion.resize(std::max(byRegion.size(), place.region + 1));
  auto &own = byRegion[place.region];
  if (own.empty() || own.back().second != place.offset)
    own.emplace_back(place.offset, place.offset);
  own.back().second += bytes;
}

llvm::Expected<Memories>
Memories::allocate(const MemoryMap &map,
                   llvm::MutableArrayRef<std::vector<uint8_t>> lasting) {
  constexpr size_t cacheLine = 64;
  Memories memories(map);
  for (auto [space, regions] : llvm::enumerate(map.spaces))
    for (const Region &region : regions) {
      if (region.isConstant) {
        memories.bases.push_back(
            const_cast<uint8_t *>(map.constants[region.index]));
        continue;
      }
      auto memory = static_cast<Memory>(space % memoryKinds);
      // Each is a region of its own, and they come in order.
      if (!lasting.empty() && memory == Memory::Dram &&
          region.begin == map.lasting.take_back(lasting.size())[0].address) {
        memories.bases.push_back(lasting.consume_front().data());
        continue;
      }
      size_t bytes = (region.end - region.begin) * map.bytesPerAddress(memory);
      // The system gives large blocks their pages only when they are used.
      size_t room = bytes + cacheLine + slack;
      void *block = std::calloc(room, 1);
      if (!block)
        return makeError("the host has no room for {0} bytes of {1} memory",
                         bytes, nameOf(memory));
      memories.writable.push_back({{block, Free()}, &region, bytes});
      memories.bases.push_back(
          static_cast<uint8_t *>(std::align(cacheLine, bytes, block, room)));
    }
  memories.bases.push_back(nullptr);
  return memories;
}

void Memories::reset(const Clearing *clearing) {
  for (const auto &[block, region, bytes] : writable) {
    uint8_t *base = bases[region->index];
    if (!isFresh && !clearing)
      std::memset(base, 0, bytes);
    else if (!isFresh && region->index < clearing->byRegion.size())
      for (auto [begin, end] : clearing->byRegion[region->index])
        std::memset(base + begin, 0, end - begin);
    for (const Segment *segment : region->segments)
      llvm::copy(segment->bytes(), base + (segment->address - region->begin));
  }
  isFresh = false;
}

std::vector<uint8_t> Memories::read(int64_t device, Memory memory,
                                    int64_t begin, int64_t end) const {
  bool byRow = memory == Memory::Accumulator;
  int64_t width = byRow ? map->target.lanes * 8 : 1;
  std::vector<uint8_t> bytes((end - begin) * width);
  for (const Region &region : map->regionsOf(device, memory)) {
    int64_t first = std::max(begin, region.begin);
    int64_t last = std::min(end, region.end);
    int64_t step = byRow ? 1 : last - first;
    for (; first < last; first += step)
      std::memcpy(&bytes[(first - begin) * width], at(device, memory, first),
                  step * width);
  }
  return bytes;
}
