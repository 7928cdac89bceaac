// Turns work on views into instructions on virtual buffers.
#pragma once

#include "View.h"
#include "npu/Machine/Program.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace npu::tile {

struct VirtualBuffer {
  Memory memory;
  int64_t size;
  int64_t device;
  std::optional<int64_t> address = {};
  std::optional<std::array<int64_t, 2>> within = {};
  /// Whether it holds its DRAM's constants, whose size is known only at the
  /// end.
  bool isPool = false;
};

/// An instruction, and the buffers of its operands in the table's order.
struct EmittedInstruction {
  Instruction instruction;
  llvm::SmallVector<size_t, 4> buffers;
};

/// The constants in one DRAM. The entry points of a binary share them.
struct ConstantPool {
  std::vector<uint8_t> bytes;
  llvm::DenseMap<uint64_t, int64_t> offsetByHash;
};

class Emitter {
public:
  explicit Emitter(const Target &target) : target(target) {}

  const Target &target;
  std::vector<VirtualBuffer> buffers;
  std::vector<EmittedInstruction> emitted;
  /// By DRAM.
  std::map<int64_t, ConstantPool> pools;
  /// Where later buffers and instructions belong.
  int64_t device = 0;
  int64_t layer = 0;

  View allocate(VirtualBuffer buffer);
  View allocate(Memory memory, int64_t size) {
    return allocate({memory, size, device});
  }
  /// Puts bytes in DRAM, once however often they are asked for.
  View constant(llvm::ArrayRef<uint8_t> bytes);

  /// Names a view in the next instruction, with the strides of the `strided`
  /// axes before its last. Call it in the order of the table.
  Operand operand(const View &view, size_t strided = 0);
  /// The same, for an operand whose format is implied.
  Operand address(const View &view);
  /// Drops the instruction once there are more than a program may have.
  void add(const InstructionBody &body);
  bool isFull() const { return emitted.size() > maxInstructions; }

  /// Loads or stores a box of any rank.
  void copy(const View &from, const View &to);
  /// Runs a vector operation over a box of any rank, with broadcasting.
  void vector(VectorOp op, llvm::ArrayRef<View> inputs, const View &result,
              Clamp clamp = {}, int64_t function = 0);
  /// A function register that holds this, loaded if need be (U9).
  int64_t functionRegister(const PiecewiseLinear &function);

private:
  /// The bytes in each register, and the instruction that last named them.
  using Registers =
      llvm::SmallVector<std::pair<std::vector<uint8_t>, size_t>, 0>;
  struct DeviceState {
    std::optional<size_t> pool, tableMemory;
    Registers tables = Registers(tableRegisters),
              functions = Registers(functionRegisters);
  };

  Operand boxOperand(const View &view);
  int64_t tableRegister(const Format &format);
  int64_t findRegister(Registers &registers, const std::vector<uint8_t> &bytes,
                       int64_t firstAddress, int64_t pitch);

  llvm::SmallDenseMap<int64_t, DeviceState, 2> devices;
  llvm::SmallVector<size_t, 4> pendingBuffers;
};

/// Scratch space in the neuron buffer for one tile, handed out piece by piece.
class Frame {
public:
  /// `shape` says how large the buffer is and where it may lie. `peak` follows
  /// the most that any frame has handed out.
  Frame(Emitter &emitter, VirtualBuffer shape, int64_t &peak)
      : emitter(emitter), buffer(shape), peak(peak) {}

  View take(llvm::ArrayRef<int64_t> shape, const Format &format);
  /// The view itself if it is on chip; else a copy, loaded into the frame.
  View stage(const View &view);
  /// Where to compute what belongs in `home`, and how it gets there.
  View resultFor(const View &home) {
    return home.memory == Memory::Dram ? take(home.shape, home.format) : home;
  }
  void finish(const View &result, const View &home) {
    if (home.memory == Memory::Dram)
      emitter.copy(result, home);
  }
  /// Counts bytes that another tile of the same plan may need.
  void reserve(int64_t bytes);

private:
  Emitter &emitter;
  VirtualBuffer buffer;
  int64_t &peak;
  std::optional<View> place;
  int64_t used = 0;
};

} // namespace npu::tile
