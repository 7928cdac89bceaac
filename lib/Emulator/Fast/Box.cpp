// Walks strided boxes in the longest runs that they have.
#include "Box.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

ByteStream::ByteStream(const Device &device, const Operand &operand,
                       const Extents &extents)
    : base(device.at(operand)) {
  bool isPacked = operand.format.isPower();
  runBytes = totalBytes = span =
      operand.format.bytesFor(isPacked ? extents[3] : 1);
  size_t count = 0;
  for (int axis = isPacked ? 2 : 3; axis >= 0; --axis) {
    int64_t extent = extents[axis], stride = operand.strides[axis];
    totalBytes *= extent;
    span += (extent - 1) * stride;
    if (extent == 1)
      continue;
    if (count == 0 && stride == runBytes)
      runBytes *= extent;
    else if (count > 0 &&
             stride == axes[count - 1].extent * axes[count - 1].stride)
      axes[count - 1].extent *= extent;
    else
      axes[count++] = {extent, stride};
  }
}

bool ByteStream::overlaps(const ByteStream &other) const {
  return base && other.base && std::less()(base, other.base + other.span) &&
         std::less()(other.base, base + span);
}

void ByteStream::advance(int64_t runs) {
  done = 0;
  for (Axis &axis : axes) {
    offset += runs * axis.stride;
    axis.index += runs;
    if (axis.index < axis.extent)
      return;
    offset -= axis.stride * std::exchange(axis.index, 0);
    runs = 1;
  }
}

/// Calls `function` with `size`, as a constant where that makes a copy of so
/// many bytes a few instructions.
template <int64_t Size = 1>
static void withSize(int64_t size, auto function) {
  if constexpr (Size > 128)
    function(size);
  else if (size == Size)
    function(std::integral_constant<int64_t, Size>());
  else
    withSize<2 * Size>(size, function);
}

/// Calls `copy(address, place in the stream, size)` for the next bytes.
void ByteStream::visit(int64_t bytes, auto copy) {
  for (int64_t place = 0; place < bytes;) {
    if (done > 0 || bytes - place < runBytes) {
      int64_t size = std::min(bytes - place, runBytes - done);
      copy(base + offset + done, place, size);
      place += size;
      done += size;
      if (done == runBytes)
        advance(1);
      continue;
    }
    int64_t runs =
        std::min((bytes - place) / runBytes, axes[0].extent - axes[0].index);
    withSize(runBytes,
             [=, first = base + offset, stride = axes[0].stride](auto size) {
               for (int64_t run = 0; run < runs; ++run)
                 copy(first + run * stride, place + run * size, size);
             });
    place += runs * runBytes;
    advance(runs);
  }
}

void ByteStream::read(uint8_t *to, int64_t bytes) {
  visit(bytes, [to](const uint8_t *address, int64_t place, int64_t size) {
    std::memcpy(to + place, address, size);
  });
}

void ByteStream::write(const uint8_t *from, int64_t bytes) {
  visit(bytes, [from](uint8_t *address, int64_t place, int64_t size) {
    std::memcpy(address, from + place, size);
  });
}

uint8_t *ByteStream::takeContiguous(int64_t bytes) {
  if (done + bytes > runBytes)
    return nullptr;
  uint8_t *address = base + offset + done;
  done += bytes;
  if (done == runBytes)
    advance(1);
  return address;
}

WordStream::WordStream(const Device &device, const Operand &operand,
                       const Extents &extents)
    : codec(device.codecOf(operand)), bytes(device, operand, extents),
      runLength(operand.format.isPower() ? extents[3] : 0), run(runLength) {
  if (operand.memory == Memory::Immediate)
    immediate = static_cast<Word>(operand.address);
}

uint8_t *WordStream::stage(int64_t count) {
  staged.resize_for_overwrite(count);
  return staged.data();
}

void WordStream::read(llvm::MutableArrayRef<Word> words) {
  auto readWhole = [&](llvm::MutableArrayRef<Word> whole) {
    auto size = static_cast<int64_t>(codec.getFormat().bytesFor(whole.size()));
    uint8_t *packed = bytes.takeContiguous(size);
    if (!packed) {
      packed = stage(size);
      bytes.read(packed, size);
    }
    unpack(codec.getFormat(), packed, 0, whole);
  };
  if (immediate)
    return llvm::fill(words, *immediate);
  if (runLength == 0)
    return readWhole(words);
  while (!words.empty()) {
    if (used == 0)
      readWhole(run);
    size_t count = std::min(words.size(), runLength - used);
    std::copy_n(&run[used], count, words.begin());
    words = words.drop_front(count);
    used = (used + count) % runLength;
  }
}

void WordStream::write(llvm::ArrayRef<Word> words) {
  auto writeWhole = [&](llvm::ArrayRef<Word> whole) {
    auto size = static_cast<int64_t>(codec.getFormat().bytesFor(whole.size()));
    if (uint8_t *packed = bytes.takeContiguous(size))
      return pack(codec.getFormat(), whole, packed);
    pack(codec.getFormat(), whole, stage(size));
    bytes.write(staged.data(), size);
  };
  if (runLength == 0)
    return writeWhole(words);
  while (!words.empty()) {
    size_t count = std::min(words.size(), runLength - used);
    std::copy_n(words.begin(), count, &run[used]);
    words = words.drop_front(count);
    used = (used + count) % runLength;
    if (used == 0)
      writeWhole(run);
  }
}
