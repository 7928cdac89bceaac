// Strided boxes as streams, so that arithmetic sees long contiguous blocks.
#pragma once

#include "Fast.h"

namespace npu::fast {

/// Elements in a block, which stays in the first cache.
inline constexpr int64_t blockSize = 1024;

/// Runs of `size` bytes that lie `stride` apart, from `place` in a stream on.
struct Runs {
  uint8_t *first;
  int64_t count, stride, size, place;
};

/// The bytes of a box, in the order of its elements.
class ByteStream {
public:
  ByteStream(const Device &device, const Operand &operand,
             const Extents &extents);

  /// Passes over the next bytes, and shows where they lie.
  void visit(int64_t bytes, auto take);
  void read(uint8_t *to, int64_t bytes);
  void write(const uint8_t *from, int64_t bytes);
  /// Passes over the next bytes and gives their address, if they lie together.
  uint8_t *takeContiguous(int64_t bytes);

  int64_t size() const { return totalBytes; }
  int64_t runSize() const { return runBytes; }
  bool overlaps(const ByteStream &other) const;

private:
  struct Axis {
    int64_t extent = 1, stride = 0, index = 0;
  };
  void advance(int64_t runs);

  uint8_t *base;
  int64_t runBytes, totalBytes, span;
  /// Innermost first.
  std::array<Axis, 4> axes;
  /// Where the current run starts, and how much of it is done.
  int64_t offset = 0, done = 0;
};

/// The elements of a box, in order.
class ElementStream {
public:
  ElementStream(const Device &device, const Operand &operand,
                const Extents &extents);

  void read(llvm::MutableArrayRef<Word> words);
  void write(llvm::ArrayRef<Word> words);
  /// The same with conversion. Both may touch `vectorSize` values past the end.
  void read(llvm::MutableArrayRef<float> values);
  void write(llvm::ArrayRef<float> values);

  const Codec codec;
  ByteStream bytes;

private:
  uint8_t *stage(int64_t count);
  /// Whether converting run by run is quicker than collecting the bytes first.
  bool hasLongRuns() const;

  FixedPoint fixed;
  /// Whether a vector may read past the last element. Constants in DRAM are the
  /// program's own bytes, and nothing follows them.
  bool hasSlack;
  std::optional<Word> immediate;
  llvm::SmallVector<uint8_t, 8192> staged;
  /// Power data moves a packed run at a time, through `run`.
  size_t runLength, used = 0;
  std::vector<Word> run, converted;
};

} // namespace npu::fast
