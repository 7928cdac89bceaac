// Gives each virtual buffer an address. Reusing an address makes a dependency
// (I3), so on chip a buffer takes the place that has been free for longest.
#include "npu/Dialect/Isa/Analyses.h"
#include "npu/Machine/Datapath.h"
#include "npu/Support/Arithmetic.h"
#include "npu/Transforms/Backend.h"

#include <deque>
#include <map>

namespace npu {
#define GEN_PASS_DEF_ALLOCATE
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;

static constexpr int64_t never = Lifetime::never, forever = Lifetime::forever;

namespace {
/// One memory, and until when each of its addresses is in use.
class Arena {
public:
  int64_t busyUntil(int64_t begin, int64_t end) const {
    int64_t latest = never;
    for (auto part = std::prev(parts.upper_bound(begin));
         part != parts.end() && part->first < end; ++part)
      latest = std::max(latest, part->second);
    return latest;
  }

  void occupy(int64_t begin, int64_t end, int64_t until) {
    if (begin == end)
      return;
    parts.emplace(end, std::prev(parts.upper_bound(end))->second);
    parts.erase(parts.lower_bound(begin), parts.find(end));
    parts.emplace(begin, until);
  }

  /// The lowest place, from `begin` on, that is free at `time`.
  int64_t firstFit(int64_t begin, int64_t size, int64_t time) const {
    for (auto part = std::prev(parts.upper_bound(begin));
         part != parts.end() && part->first < begin + size; ++part)
      if (part->second >= time)
        begin = std::next(part)->first;
    return begin;
  }

  /// Divides an interval into slots of `size`, and gives the one that has been
  /// free for longest.
  int64_t oldestSlot(int64_t begin, int64_t end, int64_t size) const {
    // As many as an instruction queue usually holds. More slots overlap no
    // better, and looking at all would make tiny tiles slow to allocate.
    constexpr int64_t samples = 32;
    int64_t step = size * std::max<int64_t>(1, (end - begin) / size / samples);
    std::pair<int64_t, int64_t> oldest = {forever, begin};
    for (int64_t slot = begin; slot + size <= end; slot += step)
      oldest = std::min(oldest, {busyUntil(slot, slot + size), slot});
    return oldest.second;
  }

  /// Where the last buffer that may lie anywhere ended.
  int64_t cursor = 0;

private:
  /// From each address up to the next entry: the last instruction that uses it.
  std::map<int64_t, int64_t> parts = {{0, never}};
};

class Allocator {
public:
  explicit Allocator(const Target &target) : target(target) {}

  LogicalResult run(Isa::ProgramOp program, std::vector<Lifetime> lifetimes) {
    llvm::sort(lifetimes, [](const Lifetime &a, const Lifetime &b) {
      return a.first != b.first ? a.first < b.first
                                : a.buffer->isBeforeInBlock(b.buffer);
    });
    for (Lifetime &lifetime : lifetimes)
      if (lifetime.buffer.getAddress())
        pinned[keyOf(lifetime.buffer)].push_back(lifetime);
    for (Lifetime &lifetime : lifetimes)
      if (failed(place(lifetime)))
        return failure();
    if (dramUsed > target.dramSize)
      return emitError(program->getParentOp()->getLoc())
             << "the program needs " << dramUsed
             << " bytes of DRAM, but the dram_size is " << target.dramSize;
    return success();
  }

private:
  using Key = std::pair<Memory, int64_t>;

  Key keyOf(Isa::BufferOp buffer) const {
    auto device = static_cast<int64_t>(buffer.getDevice());
    bool isDram = buffer.getMemory() == Memory::Dram;
    return {buffer.getMemory(), isDram ? target.dramOf(device) : device};
  }

  int64_t choose(Arena &arena, Lifetime &life, int64_t begin, int64_t end) {
    int64_t size = std::max<int64_t>(life.buffer.getLength(), 1);
    // DRAM is kept small, since the emulator holds all that is used of it.
    int64_t hint = begin;
    if (life.buffer.getWithin())
      hint = arena.oldestSlot(begin, end, size);
    else if (life.buffer.getMemory() != Memory::Dram)
      hint = arena.cursor;
    int64_t address = freeFrom(arena, life, hint);
    return address + size <= end ? address : freeFrom(arena, life, begin);
  }

  /// The lowest place from `address` on that is free for a whole lifetime.
  int64_t freeFrom(const Arena &arena, Lifetime &life, int64_t address) {
    int64_t size = life.buffer.getLength();
    // A run that starts within a word of the bus may take one more (T3).
    int64_t alignment =
        life.buffer.getMemory() == Memory::Dram ? busWordBytes(target) : 1;
    for (int64_t tried = -1; tried != address;) {
      tried = arena.firstFit(address, size, life.first);
      address = roundUp(tried, alignment);
      for (Lifetime &later : pinned[keyOf(life.buffer)]) {
        if (later.first > life.last)
          break;
        int64_t end = later.buffer.getStart() + later.buffer.getLength();
        if (address < end && later.buffer.getStart() < address + size)
          address = end;
      }
    }
    return address;
  }

  LogicalResult place(Lifetime &life) {
    Isa::BufferOp buffer = life.buffer;
    Arena &arena = arenas[keyOf(buffer)];
    int64_t size = buffer.getLength();
    bool isDram = buffer.getMemory() == Memory::Dram;
    if (buffer.getAddress()) {
      pinned[keyOf(buffer)].pop_front();
    } else {
      // DRAM is taken as endless, to find how much of it would do.
      std::array<int64_t, 2> whole = {
          0, isDram ? forever / 2 : sizeOf(buffer.getMemory(), target)};
      ArrayRef<int64_t> within = buffer.getWithin().value_or(whole);
      int64_t address = choose(arena, life, within[0], within[1]);
      if (address + size > within[1])
        return emitError(buffer.getLoc())
               << "there is no room for " << size << " more in the "
               << nameOf(buffer.getMemory()) << " memory, from " << within[0]
               << " to " << within[1];
      buffer.setAddress(address);
      buffer.removeWithinAttr();
      arena.cursor = address + size;
    }
    arena.occupy(buffer.getStart(), buffer.getStart() + size, life.last);
    if (isDram)
      dramUsed = std::max(dramUsed, buffer.getStart() + size);
    return success();
  }

  const Target &target;
  std::map<Key, Arena> arenas;
  /// On the device that uses most.
  int64_t dramUsed = 0;
  /// Buffers that came with an address and are yet to begin, earliest first.
  std::map<Key, std::deque<Lifetime>> pinned;
};

struct AllocatePass : npu::impl::AllocateBase<AllocatePass> {
  void runOnOperation() override {
    auto allocate = [&](Isa::ProgramOp program, const Target &target) {
      if (!Isa::findVirtualBuffer(program)) {
        markAllAnalysesPreserved();
        return success();
      }
      program->setAttr(Isa::unscheduledAttrName, UnitAttr::get(&getContext()));
      return Allocator(target).run(
          program, getChildAnalysis<LifetimeAnalysis>(program).lifetimes);
    };
    if (failed(Isa::withProgram(getOperation(), allocate)))
      signalPassFailure();
  }
};
} // namespace
