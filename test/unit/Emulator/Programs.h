// Small programs, built by hand.
#pragma once

#include "npu/Machine/Program.h"

namespace npu::test {

inline Operand run(Memory memory, int64_t address, const Format &format) {
  OperandFormat named = OperandFormat::of(format);
  return {memory, address, named, {0, 0, 0, named.bytesFor(1)}};
}

inline Transfer bytes(int64_t count, Memory from, int64_t source, Memory to,
                      int64_t result) {
  Format byte = Format::fixed(8, false, 0);
  return {{1, 1, 1, count}, run(from, source, byte), run(to, result, byte)};
}

inline Binding port(const char *name, int64_t count, const Format &format,
                    int64_t address, int64_t device = 0) {
  return {{name, HostType::Float32, {count}, {0}}, format, 1, device, address};
}

inline HostArray floats(llvm::ArrayRef<float> values) {
  return HostArray::from(HostType::Float32, {std::ssize(values)}, values);
}

/// y = (x0 + x1 / 2 - 4 x2 + 1, 3 * (2 x0 - x2 / 4)), for x in sixteenths.
inline Program twoNeurons() {
  Format neurons = Format::fixed(8, true, 4);
  Format weights = Format::power(4, {{{-2, -1, 0, 1, 2, 3, 4, INT8_MIN}}});
  Program program;
  program.target.units = 2;
  program.inputs = {port("x", 3, neurons, 100)};
  program.outputs = {port("y", 2, Format::float32(), 200)};
  program.layers = {{"dense", 6, 1, 4}};
  program.constants = {
      {0, 0, {0xfe, 0xff, 0, 1, 2, 3, 4, 0x80}},
      {0, 8, {0x12, 0x0c, 0x73, 0x08}},
      {0, 12, floats({1.0F / 64, 1, 3.0F / 64, 0}).bytes},
  };

  Matrix matrix;
  matrix.channels = matrix.depth = 3;
  matrix.lanes = 2;
  matrix.input = {Memory::Neuron, 0, OperandFormat::of(neurons)};
  matrix.weights = {Memory::Weight, 0, OperandFormat::of(weights), {2}};
  matrix.accumulators = {Memory::Accumulator};
  Output output;
  output.lanes = 2;
  output.accumulators = {Memory::Accumulator};
  output.scales = {Memory::Weight, 4};
  output.result = {Memory::Neuron, 16};
  program.instructions = {
      {Load{bytes(8, Memory::Dram, 0, Memory::Table, 0)}},
      {Load{bytes(20, Memory::Dram, 8, Memory::Weight, 0)}},
      {Load{bytes(3, Memory::Dram, 100, Memory::Neuron, 0)}},
      {matrix},
      {output},
      {Store{bytes(8, Memory::Neuron, 16, Memory::Dram, 200)}},
  };
  return program;
}

} // namespace npu::test
