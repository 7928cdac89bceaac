// Everything that a `.npu` file holds (I1).
#pragma once

#include "npu/Machine/EntryPoint.h"
#include "npu/Machine/Instruction.h"
#include "npu/Machine/Target.h"
#include "npu/Machine/Tolerance.h"

namespace npu {

/// A port's place in DRAM: packed runs of `runLength` elements, end to end.
struct Binding {
  Port port;
  Format format;
  int64_t runLength = 1;
  int64_t device = 0;
  int64_t address = 0;

  int64_t bytes() const {
    return elementCount(port.shape) / runLength *
           static_cast<int64_t>(format.bytesFor(runLength));
  }
  bool operator==(const Binding &) const = default;
};

/// An int32 in DRAM that the host looks at after a run. If it is 0, the inputs
/// led to something that the model does not define, and the outputs are void.
struct Check {
  static constexpr int64_t bytes = 4;

  std::string message;
  int64_t device = 0;
  int64_t address = 0;

  bool operator==(const Check &) const = default;
};

/// Bytes that are in DRAM before the program starts. Copies share them.
struct Segment {
  Segment(int64_t device, int64_t address, std::vector<uint8_t> own)
      : device(device), address(address),
        storage(std::make_shared<std::vector<uint8_t>>(std::move(own))) {}

  int64_t device, address;

  llvm::ArrayRef<uint8_t> bytes() const { return *storage; }
  bool operator==(const Segment &other) const {
    return device == other.device && address == other.address &&
           (storage == other.storage || bytes() == other.bytes());
  }

private:
  std::shared_ptr<const std::vector<uint8_t>> storage;
};

/// An interval of DRAM that keeps its bytes from run to run (I8).
struct LastingRegion {
  std::string name;
  int64_t device = 0;
  int64_t address = 0;
  int64_t bytes = 0;

  bool operator==(const LastingRegion &) const = default;
};

/// A layer of the source model.
struct Layer {
  std::string name;
  /// Its multiply-accumulates that count for utilization.
  int64_t macs = 0;
  /// Passes through the array for each of them (N7).
  double passes = 0;
  /// The bytes of its weights, stored once.
  int64_t weightBytes = 0;

  bool operator==(const Layer &) const = default;
};

/// What one entry point runs.
struct Program {
  Target target;
  /// A device's stream is the instructions that name it, in this order.
  std::vector<Instruction> instructions;
  std::vector<Segment> constants;
  std::vector<Binding> inputs, outputs;
  std::vector<Check> checks;
  std::vector<FrozenInput> frozen;
  std::vector<Layer> layers;
  /// Calibrated on random data, so that only its timing means anything.
  bool timingOnly = false;
  std::vector<Tolerance> tolerances = {};
  /// By device, and then by address.
  std::vector<LastingRegion> lasting = {};
  EntryPoint entry = {};

  /// Null if it has none.
  const Tolerance *toleranceOf(const Binding &input) const {
    auto found = llvm::find_if(tolerances, [&](const Tolerance &tolerance) {
      return tolerance.isInput && tolerance.name == input.port.name;
    });
    return found == tolerances.end() ? nullptr : &*found;
  }
  /// Empty in a program that names no layers.
  llvm::StringRef layerNameOf(const Instruction &instruction) const {
    return layers.empty() ? llvm::StringRef() : layers[instruction.layer].name;
  }
  bool operator==(const Program &) const = default;
};

/// One program or more, with the same target, constants and lasting regions,
/// and ports that differ only in their sizes (I8).
using Binary = std::vector<Program>;

/// Limits that keep the memory and the time of a run in bounds.
inline constexpr int64_t maxInstructions = 1 << 22;
inline constexpr int64_t maxEntryPoints = 64;
inline constexpr int64_t maxConstantBytes = int64_t{3} << 29;
/// For one operand or port, broadcast elements included.
inline constexpr int64_t maxOperandElements = 1 << 28;
/// Products of one matrix instruction, or taps of one pool.
inline constexpr int64_t maxInstructionWork = int64_t{1} << 36;

/// In bytes, or in rows of accumulators.
int64_t sizeOf(Memory memory, const Target &target);

/// Checks one instruction's fields, formats and intervals against the target.
llvm::Error verify(const Instruction &instruction, const Target &target);
/// Checks all that the engines rely on.
llvm::Error verify(const Program &program);
/// The same for each program, and that they make a binary.
llvm::Error verifyBinary(llvm::ArrayRef<Program> binary);

/// The container of a verified binary.
std::vector<uint8_t> serialize(llvm::ArrayRef<Program> binary);
/// Gives only verified binaries.
llvm::Expected<Binary> deserialize(llvm::ArrayRef<uint8_t> bytes);
/// The same from a file, which errors name.
llvm::Expected<Binary> loadBinary(llvm::StringRef path);

} // namespace npu
