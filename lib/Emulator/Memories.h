// The memories of a system, holding only the addresses that a program touches.
#pragma once

#include "npu/Emulator/Emulator.h"

#include <cstring>

namespace npu {

/// So many bytes into a region of a MemoryMap.
struct Place {
  size_t region;
  int64_t offset;
};

/// The bytes that must be zeros when a sample starts.
struct Clearing {
  void add(Place place, int64_t bytes);

  /// For each region, the offsets where stretches begin and end.
  std::vector<std::vector<std::pair<int64_t, int64_t>>> byRegion;
};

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
  /// An address that the program does not touch is in a region of no bytes.
  Place placeOf(int64_t device, Memory memory, int64_t address) const;
  /// The program's own bytes there, if it never writes them; or else null.
  const uint8_t *constantAt(Place place) const {
    const uint8_t *bytes = constants[place.region];
    return bytes ? bytes + place.offset : nullptr;
  }
  /// Devices that share their DRAM have one space for it.
  size_t spaceOf(int64_t device, Memory memory) const;
  int64_t bytesPerAddress(Memory memory) const {
    return memory == Memory::Accumulator ? rowPitch * 8 : 1;
  }

  const Target &target;
  const llvm::ArrayRef<LastingRegion> lasting;
  /// The int64 from one row of accumulators to the next: whole vectors of them.
  const int64_t rowPitch;

private:
  friend class Memories;

  std::vector<std::vector<Region>> spaces;
  /// By Region::index, and last for the region of no bytes.
  std::vector<const uint8_t *> constants;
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

  /// Leaves those and the program's constants, and zeros elsewhere, or only
  /// where `clearing` says.
  void reset(const Clearing *clearing = nullptr);
  /// Null for an address that the program does not touch.
  uint8_t *at(int64_t device, Memory memory, int64_t address) const {
    return at(map->placeOf(device, memory, address));
  }
  uint8_t *at(Place place) const {
    uint8_t *base = bases[place.region];
    return base ? base + place.offset : nullptr;
  }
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

/// Terms that lie side by side share a table (U10).
inline Format withSharedTable(Format weights, const Matrix &matrix) {
  if (matrix.sideBySide && weights.isPower())
    llvm::fill(weights.tables, CodingTable(weights.tables[0]));
  return weights;
}

/// Applies the function that has these bytes, unless they are null.
inline void applyFunction(Simd simd, const uint8_t *bytes,
                          llvm::MutableArrayRef<float> values) {
  if (!bytes)
    return;
  PiecewiseLinear function;
  std::memcpy(&function, bytes, sizeof(function));
  function.apply(values, simd);
}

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
  Format weightFormatOf(const Matrix &matrix) const {
    return withSharedTable(formatOf(matrix.weights), matrix);
  }
  /// Applies what a function register now holds, unless that is register 0.
  void applyFunction(int64_t function,
                     llvm::MutableArrayRef<float> values) const {
    if (function != 0)
      npu::applyFunction(
          simd, memories.at(index, Memory::Table, functionAddress(function)),
          values);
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
