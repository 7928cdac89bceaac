// Everything that a `.npu` file holds (I1).
#pragma once

#include "npu/Machine/Instruction.h"
#include "npu/Machine/Port.h"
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

/// Bytes that are in DRAM before the program starts.
struct Segment {
  int64_t device = 0;
  int64_t address = 0;
  std::vector<uint8_t> bytes;

  bool operator==(const Segment &) const = default;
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

/// Limits that keep the memory and the time of a run in bounds.
inline constexpr int64_t maxInstructions = 1 << 22;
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

/// The container of a verified program.
std::vector<uint8_t> serialize(const Program &program);
/// Gives only verified programs.
llvm::Expected<Program> deserialize(llvm::ArrayRef<uint8_t> bytes);
/// The same from a file, which errors name.
llvm::Expected<Program> loadProgram(llvm::StringRef path);

} // namespace npu
