// The keys of a target's YAML: one list for reading, writing and checking.
#pragma once

#include "npu/Machine/Target.h"

namespace npu {

/// The values that an integer key may have.
struct KeyRange {
  int64_t least;
  int64_t most;
  /// Whether it counts bytes, and so may be written as `4 KiB`.
  bool isSize = false;

  bool contains(int64_t value) const { return least <= value && value <= most; }
};

inline constexpr KeyRange bandwidthRange = {1, 1 << 16, true};
inline constexpr KeyRange latencyRange = {0, 1 << 24};
inline constexpr KeyRange deviceRange = {1, 256};

struct IntegerKey {
  const char *name;
  int64_t Target::*member;
  KeyRange range;
};

inline constexpr IntegerKey integerKeys[] = {
    {"units", &Target::units, {1, 4096}},
    {"lanes", &Target::lanes, {1, 1024}},
    {"exponent_span", &Target::exponentSpan, {1, 256}},
    {"neuron_buffer", &Target::neuronBuffer, {1, 256 << 20, true}},
    {"weight_buffer", &Target::weightBuffer, {1, 256 << 20, true}},
    {"accumulator_rows", &Target::accumulatorRows, {1, 1 << 15}},
    {"accumulator_bits", &Target::accumulatorBits, {16, 64}},
    {"weight_port_bytes", &Target::weightPortBytes, bandwidthRange},
    {"vector_lanes", &Target::vectorLanes, {2, 4096}},
    {"stages", &Target::stages, {1, 2048}},
    {"dram_bytes_per_cycle", &Target::dramBytesPerCycle, bandwidthRange},
    {"dram_burst", &Target::dramBurst, {1, 4096, true}},
    {"dram_latency", &Target::dramLatency, latencyRange},
    {"dram_size", &Target::dramSize, {1, int64_t{64} << 30, true}},
    {"link_bytes_per_cycle", &Target::linkBytesPerCycle, bandwidthRange},
    {"link_latency", &Target::linkLatency, latencyRange},
    {"clock_mhz", &Target::clockMhz, {1, 100000}},
    {"queue_depth", &Target::queueDepth, {1, 4096}},
    // The longest instruction must fit.
    {"instruction_cache", &Target::instructionCache, {128, 256 << 20, true}},
    {"devices", &Target::devices, deviceRange}};

/// Calls `visit(name, pointer to member)` for each key that names a choice.
void forEachChoiceKey(auto visit) {
  visit("cell", &Target::cell);
  visit("power_operand", &Target::powerOperand);
  visit("accumulation", &Target::accumulation);
  visit("dependency", &Target::dependency);
  visit("topology", &Target::topology);
  visit("dram", &Target::dram);
  visit("control", &Target::control);
}

template <typename Table>
struct TableKey {
  const char *name;
  double Table::*member;
};

inline constexpr TableKey<EnergyTable> energyKeys[] = {
    {"add8", &EnergyTable::add8},
    {"add32", &EnergyTable::add32},
    {"add_float", &EnergyTable::addFloat},
    {"multiply4", &EnergyTable::multiply4},
    {"multiply8", &EnergyTable::multiply8},
    {"multiply32", &EnergyTable::multiply32},
    {"multiply_float", &EnergyTable::multiplyFloat},
    {"shift8", &EnergyTable::shift8},
    {"shift16", &EnergyTable::shift16},
    {"shift32", &EnergyTable::shift32},
    {"sram_8kib", &EnergyTable::sram8KiB},
    {"sram_32kib", &EnergyTable::sram32KiB},
    {"sram_1mib", &EnergyTable::sram1MiB},
    {"dram", &EnergyTable::dram},
    {"leakage", &EnergyTable::leakage}};

inline constexpr TableKey<AreaTable> areaKeys[] = {
    {"shift_cell", &AreaTable::shiftCell},
    {"shift_exponent", &AreaTable::shiftExponent},
    {"either_operand", &AreaTable::eitherOperand},
    {"int4_cell", &AreaTable::int4Cell},
    {"int8_cell", &AreaTable::int8Cell},
    {"master_unit", &AreaTable::masterUnit},
    {"power_lookup", &AreaTable::powerLookup},
    {"accumulator_bit", &AreaTable::accumulatorBit},
    {"sram_byte", &AreaTable::sramByte},
    {"port_byte", &AreaTable::portByte},
    {"float_lane", &AreaTable::floatLane},
    {"vector_extra", &AreaTable::vectorExtra},
    {"transfer_unit", &AreaTable::transferUnit},
    {"decoder", &AreaTable::decoder},
    {"queue_entry", &AreaTable::queueEntry}};

/// Calls `visit(name, pointer to member, keys, unit)` for each table of
/// figures.
void forEachTable(auto visit) {
  visit("energy", &Target::energy, llvm::ArrayRef(energyKeys), "picojoules");
  visit("area", &Target::area, llvm::ArrayRef(areaKeys), "square micrometres");
}

/// Why a target cannot exist, and the keys to blame, likeliest first.
struct TargetFault {
  llvm::SmallVector<llvm::StringRef, 2> keys;
  std::string message;
};

std::optional<TargetFault> findFault(const Target &target);

} // namespace npu
