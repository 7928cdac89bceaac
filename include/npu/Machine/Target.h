// The machine that a program is compiled for. The defaults are `edge`.
#pragma once

#include "npu/Numerics/Format.h"
#include "npu/Numerics/Reducer.h"

#include <string>
#include <vector>

namespace npu {

/// What makes each product (N10).
enum class Cell : uint8_t { Shift, Int4, Int8 };
constexpr auto enumNames(Cell) { return std::array{"shift", "int4", "int8"}; }

/// Which operand of a shift cell must be power data (N6).
enum class PowerOperand : uint8_t { Either, Weights };
constexpr auto enumNames(PowerOperand) {
  return std::array{"either", "weights"};
}

/// The bits of a fixed-point neuron that any cell takes in one pass.
inline constexpr unsigned cellNeuronBits = 8;

enum class Accumulation : uint8_t { OneRegister, TwoRegister };
constexpr auto enumNames(Accumulation) {
  return std::array{"one_register", "two_register"};
}

enum class DependencyRule : uint8_t { ReadWrite, AnyOverlap };
constexpr auto enumNames(DependencyRule) {
  return std::array{"read_write", "any_overlap"};
}

enum class Topology : uint8_t { Full, Ring, Mesh, Star, Explicit };
constexpr auto enumNames(Topology) {
  return std::array{"full", "ring", "mesh", "star", "explicit"};
}

enum class Sharing : uint8_t { Own, Shared };
constexpr auto enumNames(Sharing) { return std::array{"own", "shared"}; }

/// A full-duplex link between two devices (I5).
struct Link {
  int64_t first = 0;
  int64_t second = 0;
  int64_t bytesPerCycle = 0;
  int64_t latency = 0;

  bool operator==(const Link &) const = default;
};

/// Picojoules for each event.
struct EnergyTable {
  double add8 = 0.03, add32 = 0.1, addFloat = 0.9;
  double multiply4 = 0.02, multiply8 = 0.13, multiply32 = 3.1;
  double multiplyFloat = 3.7;
  double shift8 = 0.04, shift16 = 0.08, shift32 = 0.13;
  /// For 64 bits.
  double sram8KiB = 10, sram32KiB = 20, sram1MiB = 100, dram = 1300;
  /// For a square millimetre and a nanosecond, which makes milliwatts.
  double leakage = 41;

  bool operator==(const EnergyTable &) const = default;
};

/// Square micrometres for each part.
struct AreaTable {
  /// With the figures that docs/rtl.md has from synthesis.
  AreaTable();

  /// With its registers and its share of the adder tree.
  double shiftCell, int4Cell, int8Cell;
  /// What a shift cell gains for each exponent of its span past 8, and if
  /// either operand may be the power.
  double shiftExponent, eitherOperand;
  /// For each unit: the master and the weight port, and what they gain to look
  /// up power codes.
  double masterUnit, powerLookup;
  /// The adders and registers, for each bit of a row.
  double accumulatorBit;
  double sramByte;
  /// The buffers' crossbar, for each port and each byte of a row.
  double portByte;
  /// A lane of the output stage, and what one of the vector unit has more.
  double floatLane, vectorExtra;
  /// The load unit or the store unit.
  double transferUnit;
  /// With the rest of the control whose size is fixed.
  double decoder;
  double queueEntry;

  bool operator==(const AreaTable &) const = default;
};

struct Target {
  std::string name = "edge";

  Cell cell = Cell::Shift;
  PowerOperand powerOperand = PowerOperand::Either;
  int64_t units = 32;
  int64_t lanes = 32;
  int64_t exponentSpan = 8;
  int64_t neuronBuffer = 1 << 20;
  int64_t weightBuffer = 256 << 10;
  int64_t accumulatorRows = 512;
  int64_t accumulatorBits = 48;
  int64_t weightPortBytes = 32;
  int64_t vectorLanes = 32;
  int64_t stages = 8;
  int64_t dramBytesPerCycle = 16;
  int64_t dramBurst = 32;
  int64_t dramLatency = 100;
  int64_t dramSize = int64_t{4} << 30;
  int64_t linkBytesPerCycle = 4;
  int64_t linkLatency = 500;
  int64_t clockMhz = 1000;
  int64_t queueDepth = 32;
  int64_t instructionCache = 4 << 10;
  Accumulation accumulation = Accumulation::TwoRegister;
  DependencyRule dependency = DependencyRule::ReadWrite;

  int64_t devices = 1;
  Topology topology = Topology::Full;
  /// The links of an explicit topology.
  std::vector<Link> links;
  Sharing dram = Sharing::Own;
  Sharing control = Sharing::Own;

  EnergyTable energy;
  AreaTable area;

  /// `micro`, `edge` or `server`.
  static std::optional<Target> preset(llvm::StringRef name);
  /// A preset by its name, or else a YAML file.
  static llvm::Expected<Target> load(llvm::StringRef nameOrPath);
  /// `origin` names the text in errors.
  static llvm::Expected<Target> parse(llvm::StringRef yaml,
                                      llvm::StringRef origin);
  /// This target, with the keys that the text gives.
  llvm::Expected<Target> with(llvm::StringRef yaml,
                              llvm::StringRef origin) const;
  /// One line that parse() reads back: the name, and what differs from `edge`.
  std::string toYaml() const;
  /// Says which value no machine could have, if any.
  llvm::Error verify() const;

  ReducerShape reducer() const {
    return {static_cast<unsigned>(vectorLanes), static_cast<unsigned>(stages)};
  }
  bool hasMultipliers() const { return cell != Cell::Shift; }
  /// The bits of a fixed-point weight that a cell takes in one pass.
  unsigned cellWeightBits() const { return cell == Cell::Int4 ? 4 : 8; }
  /// Says why the cell cannot multiply such operands, if it cannot (N6, N10).
  llvm::Error checkProduct(FormatKind neurons, FormatKind weights,
                           int64_t weightBits, int64_t weightTerms) const;
  /// The passes through the array that a product takes (N7, N9).
  unsigned passesOf(const Format &neurons, const Format &weights) const {
    return neurons.passes(cellNeuronBits) * neurons.spans(exponentSpan) *
           weights.passes(cellWeightBits()) * weights.spans(exponentSpan);
  }
  /// Which DRAM, and which bus, a device uses.
  int64_t dramOf(int64_t device) const {
    return dram == Sharing::Shared ? 0 : device;
  }
  /// Which instruction stream, and which decoder, a device uses.
  int64_t streamOf(int64_t device) const {
    return control == Sharing::Shared ? 0 : device;
  }
  bool operator==(const Target &) const = default;
};

} // namespace npu
