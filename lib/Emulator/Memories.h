// The memories of a system, holding only the addresses that a program touches.
#pragma once

#include "npu/Emulator/Emulator.h"

#include <cstring>

namespace npu {

/// Where a program's addresses lie on the host. Threads share one.
class MemoryMap {
public:
  /// Addresses that are contiguous on the host. No operand lies in two.
  struct Region {
    int64_t begin, end;
    /// Whether it is just one segment, never written and so read in place.
    bool isConstant = false;
    llvm::SmallVector<const Segment *, 1> segments = {};
    /// Counts through the regions of all memories.
    size_t index = 0;
  };

  explicit MemoryMap(const Program &program);

  /// In the order of their addresses.
  llvm::ArrayRef<Region> regionsOf(int64_t device, Memory memory) const {
    return spaces[spaceOf(device, memory)];
  }
  int64_t bytesPerAddress(Memory memory) const {
    return memory == Memory::Accumulator ? rowPitch * 8 : 1;
  }

  const Target &target;
  const llvm::ArrayRef<LastingRegion> lasting;
  /// The int64 from one row of accumulators to the next: whole vectors of them.
  const int64_t rowPitch;

private:
  friend class Memories;
  size_t spaceOf(int64_t device, Memory memory) const;

  std::vector<std::vector<Region>> spaces;
};

/// The contents of the memories, for one sample at a time.
class Memories final : public MemoryView {
public:
  /// A vector load may start at any address of a buffer.
  static constexpr int64_t slack = 64;

  /// The program's lasting regions lie in `lasting`, if that is given.
  static llvm::Expected<Memories>
  allocate(const MemoryMap &map,
           llvm::MutableArrayRef<std::vector<uint8_t>> lasting = {});

  /// Leaves those and the program's constants, and zeros elsewhere.
  void reset();
  /// Null for an address that the program does not touch.
  uint8_t *at(int64_t device, Memory memory, int64_t address) const;
  std::vector<uint8_t> read(int64_t device, Memory memory, int64_t begin,
                            int64_t end) const override;

  const MemoryMap &getMap() const { return *map; }

private:
  explicit Memories(const MemoryMap &map) : map(&map) {}

  struct Free {
    void operator()(void *block) const { std::free(block); }
  };
  struct Writable {
    std::unique_ptr<void, Free> block;
    const MemoryMap::Region *region;
    size_t bytes;
  };

  const MemoryMap *map;
  /// By Region::index.
  std::vector<uint8_t *> bases;
  std::vector<Writable> writable;
  bool isFresh = true;
};

/// One device, as its instructions see it.
struct Device {
  const Target &target;
  const Memories &memories;
  int64_t index;
  Simd simd;
  /// What the instruction that is running saturates.
  Excess *excess = nullptr;

  uint8_t *at(const Operand &operand) const {
    return memories.at(index, operand.memory, operand.address);
  }
  int64_t *accumulators(const Operand &operand) const {
    return reinterpret_cast<int64_t *>(at(operand));
  }
  int64_t rowPitch() const { return memories.getMap().rowPitch; }

  /// With the tables that its register now holds.
  Format formatOf(const Operand &operand) const {
    return operand.format.resolve({memories.at(index, Memory::Table, 0),
                                   tableRegisters * tableRegisterBytes});
  }
  /// The weights' format. Terms that lie side by side share a table (U10).
  Format weightFormatOf(const Matrix &matrix) const {
    Format format = formatOf(matrix.weights);
    if (matrix.sideBySide && format.isPower())
      llvm::fill(format.tables, CodingTable(format.tables[0]));
    return format;
  }
  /// Applies what a function register now holds, unless that is register 0.
  void applyFunction(int64_t function,
                     llvm::MutableArrayRef<float> values) const {
    if (function == 0)
      return;
    PiecewiseLinear held;
    std::memcpy(&held,
                memories.at(index, Memory::Table, functionAddress(function)),
                sizeof(held));
    held.apply(values, simd);
  }
  Codec codecOf(const Operand &operand) const {
    return Codec(formatOf(operand), simd, excess);
  }
};

/// An operand whose innermost axis is a packed run, given the four strides of a
/// box whose outermost axis has size 1.
inline Operand withFourStrides(Operand operand) {
  operand.strides = {0, operand.strides[0], operand.strides[1],
                     operand.format.bytesFor(1)};
  return operand;
}

} // namespace npu
