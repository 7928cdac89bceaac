// Random programs, for comparing engines.
#pragma once

#include "Random.h"
#include "npu/Machine/Program.h"

namespace npu::test {

/// Draws instructions with no sense to them, on buffers full of noise.
class ProgramGenerator {
public:
  explicit ProgramGenerator(uint64_t seed) : random(seed) {}
  /// For a random target, or for this one with buffers of `bufferBytes`.
  Program generate();
  Program generate(const Target &own);
  /// Products get fresh constants and feed the output stage, as in a compiled
  /// program, among other instructions. The outputs are all of both buffers.
  Program generateWithOutputs();

  static constexpr int64_t bufferBytes = 24 << 10;

private:
  /// Of constants that no instruction writes.
  static constexpr int64_t constantsAddress = 1 << 20;
  /// Of more such, which are floats of the size that scales have.
  static constexpr int64_t scalesAddress = 3 << 19;

  int64_t size(int64_t usual, int64_t most) {
    return random.between(1, random.oneIn(4) ? most : usual);
  }
  OperandFormat format() {
    return OperandFormat::of(random.pick({Format::float32(), Format::int32(),
                                          random.fixed(), random.power(1)}),
                             random.between(0, tableRegisters - 1));
  }
  Memory buffer() { return random.pick({Memory::Neuron, Memory::Weight}); }
  Clamp clamp() {
    return random.oneIn(2) ? Clamp{}
                           : Clamp{random.real(-9, 1), random.real(0, 200)};
  }
  int64_t function() { return size(1, functionRegisters + 1) - 1; }
  Extents extents() {
    return {size(1, 3), size(2, 4), size(4, 9), size(9, 200)};
  }
  Operand runs(Memory memory, OperandFormat format,
               llvm::ArrayRef<int64_t> outer, int64_t length);
  Operand box(Memory memory, OperandFormat format, const Extents &extents);
  WindowAxis axis();
  Segment noise();

  Transfer transfer(Memory from, Memory to);
  Matrix matrix();
  Output output();
  Vector vector();
  Pool pool();
  Reduce reduce();
  IndexedRows rows(Memory from, Memory to);
  InstructionBody instruction();
  void addProduct(std::vector<InstructionBody> &bodies);

  Random random;
  Target target;
};

/// Of plain bytes.
Transfer copyOf(int64_t bytes, Memory from, int64_t source, Memory to,
                int64_t destination);

} // namespace npu::test
