// The `fast` engine. After each instruction its memories hold what those of
// `step` would, so it can leave rare cases to `step`.
#pragma once

#include "Kernel.h"

namespace npu::fast {

template <typename T, int Size>
using VectorOf __attribute__((ext_vector_type(Size))) = T;

/// Elements in the widest vector, which divides Device::rowPitch.
inline constexpr int64_t vectorSize = 16;
using Floats = VectorOf<float, vectorSize>;

/// Room that is aligned for vectors, and neither cleared nor given back.
template <typename T>
class Buffer {
public:
  /// Loses the contents. Memories::slack bytes after them can be read.
  T *reserve(size_t count) {
    size_t lines = (count * sizeof(T) + Memories::slack) / sizeof(Line) + 1;
    if (storage.size() < lines)
      storage = std::vector<Line>(lines + lines / 2);
    return reinterpret_cast<T *>(storage.data());
  }

private:
  struct alignas(64) Line {
    std::array<uint8_t, 64> bytes;
  };
  std::vector<Line> storage;
};

/// What a thread keeps between instructions, so as not to allocate in them.
struct Scratch {
  Buffer<uint8_t> packedNeurons, neurons, packedWeights, weightRows, pieceRows,
      weights;
  Buffer<float> values, results;
  Buffer<Word> words;
  std::vector<int64_t> positions, groups;
  std::vector<Stage> stages;
};

/// An instruction that would need more bytes of scratch is left to `step`.
inline constexpr int64_t scratchLimit = int64_t{64} << 20;

void execute(const Device &device, const InstructionBody &body,
             Scratch &scratch);
void run(const Device &device, const Matrix &matrix, Scratch &scratch);
void run(const Device &device, const Pool &pool, Scratch &scratch);

} // namespace npu::fast
