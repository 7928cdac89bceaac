// Strided boxes as streams, so that arithmetic sees long contiguous blocks.
#pragma once

#include "Fast.h"

namespace npu::fast {

/// Elements in a block, which stays in the first cache.
inline constexpr int64_t blockSize = 1024;

/// Where the bytes of a box lie, in the longest runs that they have.
struct Bytes {
  Bytes(const Site &site, const Operand &operand, const Extents &extents);
  bool overlaps(const Bytes &other) const;

  struct Axis {
    int64_t extent = 1, stride = 0;
  };
  Place place;
  int64_t run, total, span;
  /// Innermost first.
  std::array<Axis, 4> axes;
};

/// A box, and how to convert its elements.
struct Elements {
  /// Fixed point and float32 need no codec, unless they are read as words.
  Elements(const Site &site, const Operand &operand, const Extents &extents,
           bool needsCodec = false);

  int64_t bytesBefore(int64_t element) const {
    if (runLength == 0)
      return element * bits / 8;
    return element / static_cast<int64_t>(runLength) *
           static_cast<int64_t>(codec->getFormat().bytesFor(runLength));
  }
  /// Whether it is fixed point or float32.
  bool isPlain() const {
    return kind == FormatKind::Fixed || kind == FormatKind::Float32;
  }
  /// Calls `function` with a value of the type that memory holds of those.
  void withType(auto function) const {
    if (kind == FormatKind::Float32)
      function(float{});
    else if (bits == 8)
      isSigned ? function(int8_t{}) : function(uint8_t{});
    else
      isSigned ? function(int16_t{}) : function(uint16_t{});
  }

  Bytes bytes;
  FormatKind kind;
  uint8_t bits;
  bool isSigned;
  /// Whether a vector may read past the last element. Constants in DRAM are the
  /// program's own bytes, and nothing follows them.
  bool hasSlack;
  FixedPoint fixed;
  std::optional<Word> immediate;
  /// Of power data, which moves a packed run at a time.
  size_t runLength;
  std::unique_ptr<Codec> codec;
};

/// Runs of `size` bytes that lie `stride` apart, from `place` in a stream on.
struct Runs {
  uint8_t *first;
  int64_t count, stride, size, place;
};

/// The bytes of a box, in the order of its elements.
class ByteStream {
public:
  ByteStream(const Device &device, const Bytes &box, int64_t first = 0)
      : box(box), base(device.memories.at(box.place)) {
    if (first > 0)
      seek(first);
  }

  /// Passes over the next bytes, and shows where they lie.
  void visit(int64_t bytes, auto take);
  void read(uint8_t *to, int64_t bytes);
  void write(const uint8_t *from, int64_t bytes);
  /// Passes over the next bytes and gives their address, if they lie together.
  uint8_t *takeContiguous(int64_t bytes);

private:
  void seek(int64_t byte);
  void advance(int64_t runs);
  void readRuns(uint8_t *to, int64_t bytes);

  const Bytes &box;
  uint8_t *base;
  std::array<int64_t, 4> indices = {};
  /// Where the current run starts, and how much of it is done.
  int64_t offset = 0, done = 0;
};

/// The elements of a box, in order.
class ElementStream {
public:
  /// Power data can start only where a packed run does.
  ElementStream(const Device &device, const Elements &box, int64_t first = 0)
      : device(device), box(box),
        bytes(device, box.bytes, box.bytesBefore(first)), run(box.runLength) {}

  void read(llvm::MutableArrayRef<Word> words);
  void write(llvm::ArrayRef<Word> words);
  /// The same with conversion. Both may touch `vectorSize` values past the end.
  void read(llvm::MutableArrayRef<float> values);
  void write(llvm::ArrayRef<float> values);

private:
  uint8_t *stage(int64_t count);
  /// Whether converting run by run is quicker than collecting the bytes first.
  bool hasLongRuns() const {
    return box.bytes.run * 8 >= vectorSize * box.bits;
  }

  const Device &device;
  const Elements &box;
  ByteStream bytes;
  llvm::SmallVector<uint8_t, 8192> staged;
  size_t used = 0;
  std::vector<Word> run, converted;
};

} // namespace npu::fast
