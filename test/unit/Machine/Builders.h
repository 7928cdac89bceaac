// Short ways to write instructions, and to check errors.
#pragma once

#include "npu/Machine/Program.h"

#include <gtest/gtest.h>

namespace npu::test {

inline const OperandFormat byte = OperandFormat::byte();
inline const OperandFormat f32 = {};
inline const OperandFormat i32 = {.kind = FormatKind::Int32};
inline const OperandFormat fixed16 = {.kind = FormatKind::Fixed, .bits = 16};

inline OperandFormat power4(int64_t terms = 1, int64_t table = 0) {
  return {.kind = FormatKind::Power,
          .bits = 4,
          .codeBits = 3,
          .terms = terms,
          .table = table};
}

inline Operand run(Memory memory, int64_t address,
                   OperandFormat format = byte) {
  return {memory, address, format, {0, 0, 0, format.bytesFor(1)}};
}

inline Load load(int64_t bytes, int64_t to = 0, Memory memory = Memory::Neuron,
                 int64_t from = 0) {
  return {{{1, 1, 1, bytes}, run(Memory::Dram, from), run(memory, to)}};
}

inline Store store(int64_t bytes, int64_t from = 0, int64_t to = 1 << 20) {
  return {{{1, 1, 1, bytes}, run(Memory::Neuron, from), run(Memory::Dram, to)}};
}

/// A whole square filter over a dense input, with no padding.
inline Matrix convolution(int64_t height, int64_t width, int64_t kernel,
                          int64_t channels) {
  Matrix matrix;
  matrix.window = {{height + kernel - 1, height, kernel},
                   {width + kernel - 1, width, kernel}};
  matrix.channels = channels;
  matrix.lanes = 32;
  matrix.depth = kernel * kernel * channels;
  matrix.input = {
      Memory::Neuron, 0, byte, {matrix.window.x.input * channels, channels}};
  matrix.weights = {
      Memory::Weight, 0, power4(), {power4().bytesFor(matrix.depth)}};
  matrix.accumulators = {Memory::Accumulator};
  return matrix;
}

inline Output output(int64_t rows, int64_t scales, int64_t to) {
  return {.width = rows,
          .lanes = 32,
          .clamp = {},
          .accumulators = {Memory::Accumulator},
          .scales = {Memory::Weight, scales},
          .result = {Memory::Neuron, to, byte, {0, 32}}};
}

/// A one-operand operation from the neuron buffer's start, on float32.
inline Vector unary(VectorOp op, int64_t count, int64_t to) {
  Vector vector;
  vector.op = op;
  vector.extents = {1, 1, 1, count};
  vector.a = run(Memory::Neuron, 0, f32);
  vector.result = run(Memory::Neuron, to, f32);
  return vector;
}

inline Instruction send(int64_t from, int64_t to, int64_t bytes,
                        int64_t address = 0) {
  return {Send{to, bytes, {Memory::Dram, address}, {Memory::Dram, address}},
          from};
}

inline Instruction receive(int64_t from, int64_t to, int64_t bytes,
                           int64_t address = 0) {
  return {Receive{from, bytes, {Memory::Dram, address}}, to};
}

/// One convolution from DRAM to DRAM: 16 positions, 64 channels, 32 filters.
inline Program smallProgram() {
  Program program;
  program.instructions = {{load(1024)},
                          {load(1280, 0, Memory::Weight, 1024)},
                          {convolution(1, 16, 1, 64)},
                          {output(16, 1024, 2048), 0, 1},
                          {store(512, 2048), 0, 1}};
  program.layers = {{"conv", 16 * 64 * 32, 1, 1024}, {"drain"}};
  return program;
}

inline Target target(llvm::StringRef yaml) {
  return llvm::cantFail(Target::parse(yaml, "test"));
}

inline testing::AssertionResult failsWith(llvm::Error error,
                                          llvm::StringRef part) {
  std::string message = error ? toString(std::move(error)) : "no error";
  if (llvm::StringRef(message).contains(part))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got: " << message;
}

template <typename T>
testing::AssertionResult failsWith(llvm::Expected<T> value,
                                   llvm::StringRef part) {
  return failsWith(value.takeError(), part);
}

} // namespace npu::test
