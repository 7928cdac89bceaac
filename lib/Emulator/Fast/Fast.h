// The `fast` engine. It prepares each instruction into a task, which then does
// only the work that depends on the data. Rare cases are left to `step`.
#pragma once

#include "../Memories.h"
#include "Team.h"
#include "npu/Support/Arithmetic.h"

#include <map>

namespace npu::fast {

template <typename T, int Size>
using VectorOf __attribute__((ext_vector_type(Size))) = T;

/// Elements in the widest vector, which divides MemoryMap::rowPitch.
inline constexpr int64_t vectorSize = 16;
using Floats = VectorOf<float, vectorSize>;
inline constexpr VectorOf<int32_t, vectorSize> laneNumbers = {
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// The kernel's tiles have up to so many positions.
inline constexpr int64_t tilePositions = 8;

/// Room that is aligned for vectors, and neither cleared nor given back.
template <typename T>
class Buffer {
public:
  /// Loses the contents. Memories::slack bytes after them can be used too.
  T *reserve(size_t count) {
    size_t lines = (count * sizeof(T) + Memories::slack) / sizeof(Line) + 1;
    if (storage.size() < lines)
      storage = std::vector<Line>(std::max(lines, 3 * storage.size() / 2));
    return reinterpret_cast<T *>(storage.data());
  }
  int64_t bytes() const { return std::ssize(storage) * sizeof(Line); }
  const T *data() const { return reinterpret_cast<const T *>(storage.data()); }

private:
  struct alignas(64) Line {
    std::array<uint8_t, 64> bytes;
  };
  std::vector<Line> storage;
};

/// What a thread keeps between instructions, so as not to allocate in them.
struct Scratch {
  Buffer<uint8_t> packed, digits, planes, sums;
  Buffer<float> values, results;
  Buffer<Word> words;
  /// The offsets of positions, by the sizes and steps of their grid.
  std::map<std::array<int64_t, 4>, std::shared_ptr<const std::vector<int32_t>>>
      grids;
  /// Decoded weights that are joined end to end, by their parts.
  std::map<std::vector<const int32_t *>, std::shared_ptr<const Buffer<int32_t>>>
      joined;
  /// If several threads share the sample: they, and each helper's own scratch.
  Team *team = nullptr;
  std::vector<Scratch> helpers;
};

/// Calls `work(device, scratch, first, end)` for parts of `count` items, one on
/// each thread, if the items are worth that. Each takes about `cycles` of the
/// host's. Parts start at multiples of `step`.
void share(const Device &device, Scratch &scratch, int64_t count,
           int64_t cycles, int64_t step, auto work) {
  // Handing a part over takes about a fifth of this.
  constexpr int64_t leastCycles = 4000;
  if (!scratch.team || count <= step || count * cycles < 2 * leastCycles)
    return work(device, scratch, int64_t{0}, count);
  int64_t parts =
      std::min<int64_t>(scratch.team->size(), count * cycles / leastCycles);
  int64_t size = (count + parts * step - 1) / (parts * step) * step;
  struct alignas(64) Tally : Excess {};
  llvm::SmallVector<Tally, 8> tallies(scratch.team->size());
  scratch.team->run([&](unsigned part) {
    Device own = device;
    own.excess = &tallies[part];
    if (int64_t first = part * size; first < count)
      work(own, part == 0 ? scratch : scratch.helpers[part - 1], first,
           std::min(first + size, count));
  });
  for (const Excess &tally : tallies)
    if (tally.count > 0)
      *device.excess = {tally.high, device.excess->squares + tally.squares,
                        device.excess->count + tally.count};
}

/// An instruction that would need more bytes of scratch is left to `step`.
inline constexpr int64_t scratchLimit = int64_t{64} << 20;

/// A prepared instruction. Threads share it.
class Task {
public:
  virtual ~Task() = default;
  virtual void run(const Device &device, Scratch &scratch) const = 0;
};

/// The sums that some matrix instructions build up in the same rows.
struct SumBlock {
  int64_t address, rows, lanes;
  /// No sum is larger than this.
  double bound = 0;
  /// Whether they lie in those rows as int32. The sets of one
  /// `output` all do, or none does.
  bool isNarrow = false;
  /// How often instructions name it.
  int64_t uses = 0;
};

/// The sums from one position's row to the next one's.
inline int64_t sumPitch(const MemoryMap &map, int64_t lanes, bool isNarrow) {
  return isNarrow ? roundUp(lanes, vectorSize) : map.rowPitch;
}
inline int64_t sumBytes(bool isNarrow) {
  return isNarrow ? sizeof(int32_t) : sizeof(int64_t);
}

/// Of the sets of one instruction.
inline bool areNarrow(llvm::ArrayRef<SumBlock *> sums) {
  return !sums.empty() && sums[0] && sums[0]->isNarrow;
}

class WeightCache;

/// What is known where an instruction is prepared.
struct Site {
  const MemoryMap &map;
  int64_t device;
  Simd simd;
  Scratch &scratch;
  /// What the instruction will find at an address of its *parameters*: its
  /// tables, function, weights or scales.
  llvm::function_ref<const uint8_t *(Memory, int64_t)> parameterAt;
  /// The block that it adds to, or that of each set that it reads. Where there
  /// is none, the rows are as `step` has them.
  llvm::ArrayRef<SumBlock *> sums = {};
  /// Null if the task runs once, and its parameters are no constants.
  WeightCache *cache = nullptr;

  Place placeOf(const Operand &operand) const {
    return map.placeOf(device, operand.memory, operand.address);
  }
  Format formatOf(const Operand &operand) const;
  /// Null for register 0.
  const uint8_t *functionIn(int64_t function) const {
    return function ? parameterAt(Memory::Table, functionAddress(function))
                    : nullptr;
  }
};

/// Each gives null for what it leaves to `step`.
std::unique_ptr<Task> prepare(const Site &site, const InstructionBody &body);
std::unique_ptr<Task> prepare(const Site &site, const Matrix &matrix);
std::unique_ptr<Task> prepare(const Site &site, const Output &output);
std::unique_ptr<Task> prepare(const Site &site, const Vector &vector);
std::unique_ptr<Task> prepare(const Site &site, const Transfer &transfer);
std::unique_ptr<Task> prepare(const Site &site, const Pool &pool);
std::unique_ptr<Task> prepare(const Site &site, const Reduce &reduce);

/// What a matrix instruction can add to a SumBlock's bound, by its formats
/// alone. It is infinite for one that is left to `step`.
double boundForAnyWeights(const Site &site, const Matrix &matrix);

/// Prepares an instruction from what the memories now hold, and runs it. With
/// no `sums`, they then hold what those of `step` would.
void execute(const Device &device, const InstructionBody &body,
             Scratch &scratch, llvm::ArrayRef<SumBlock *> sums = {});

} // namespace npu::fast
