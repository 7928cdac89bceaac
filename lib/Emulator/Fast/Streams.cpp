// Walks strided boxes in the longest runs that they have.
#include "Streams.h"

#include "Encoder.h"
#include "Transpose.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

Bytes::Bytes(const Site &site, const Operand &operand, const Extents &extents)
    : place(site.placeOf(operand)) {
  bool isPacked = operand.format.isPower();
  run = total = span = operand.format.bytesFor(isPacked ? extents[3] : 1);
  size_t count = 0;
  for (int axis = isPacked ? 2 : 3; axis >= 0; --axis) {
    int64_t extent = extents[axis], stride = operand.strides[axis];
    total *= extent;
    span += (extent - 1) * stride;
    if (extent == 1)
      continue;
    if (count == 0 && stride == run)
      run *= extent;
    else if (count > 0 &&
             stride == axes[count - 1].extent * axes[count - 1].stride)
      axes[count - 1].extent *= extent;
    else
      axes[count++] = {extent, stride};
  }
}

bool Bytes::overlaps(const Bytes &other) const {
  return place.region == other.place.region &&
         place.offset < other.place.offset + other.span &&
         other.place.offset < place.offset + span;
}

void ByteStream::seek(int64_t byte) {
  done = byte % box.run;
  int64_t runs = byte / box.run;
  for (auto [axis, index] : llvm::zip(box.axes, indices)) {
    index = runs % axis.extent;
    runs /= axis.extent;
    offset += index * axis.stride;
  }
}

void ByteStream::advance(int64_t runs) {
  done = 0;
  for (auto [axis, index] : llvm::zip(box.axes, indices)) {
    offset += runs * axis.stride;
    index += runs;
    if (index < axis.extent)
      return;
    offset -= axis.stride * std::exchange(index, 0);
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

void ByteStream::visit(int64_t bytes, auto take) {
  for (int64_t place = 0; place < bytes;) {
    if (done > 0 || bytes - place < box.run) {
      int64_t size = std::min(bytes - place, box.run - done);
      take(Runs{base + offset + done, 1, 0, size, place});
      place += size;
      done += size;
      if (done == box.run)
        advance(1);
      continue;
    }
    int64_t count = box.axes[0].extent - indices[0];
    if (count * box.run > bytes - place)
      count = (bytes - place) / box.run;
    take(Runs{base + offset, count, box.axes[0].stride, box.run, place});
    place += count * box.run;
    advance(count);
  }
}

/// Copies a broadcast run by doubling it.
static void repeat(Runs runs, uint8_t *to) {
  std::memcpy(to, runs.first, runs.size);
  for (int64_t done = runs.size, all = runs.count * done; done < all; done *= 2)
    std::memcpy(to + done, to, std::min(done, all - done));
}

void ByteStream::readRuns(uint8_t *to, int64_t bytes) {
  visit(bytes, [to](Runs runs) {
    if (runs.stride == 0)
      return repeat(runs, to + runs.place);
    withSize(runs.size, [runs, to = to + runs.place](auto size) {
      for (int64_t n = 0; n < runs.count; ++n)
        std::memcpy(to + n * size, runs.first + n * runs.stride, size);
    });
  });
}

void ByteStream::read(uint8_t *to, int64_t bytes) {
  auto [columns, stride] = box.axes[0];
  if (box.axes[1].stride != box.run || !canTranspose(box.run))
    return readRuns(to, bytes);
  // Each row of the stream is a column of memory.
  for (int64_t rowBytes = columns * box.run, size = 0; bytes > 0;
       to += size, bytes -= size) {
    int64_t begun = indices[0] * box.run + done;
    int64_t rows = std::min(box.axes[1].extent - indices[1], bytes / rowBytes);
    if (begun > 0 || rows == 0) {
      size = std::min(bytes, rowBytes - begun);
      readRuns(to, size);
      continue;
    }
    transpose(base + offset, stride, to, rows, columns, box.run);
    size = rows * rowBytes;
    indices[1] += rows - 1;
    offset += (rows - 1) * box.run;
    advance(columns);
  }
}

void ByteStream::write(const uint8_t *from, int64_t bytes) {
  visit(bytes, [from](Runs runs) {
    withSize(runs.size, [runs, from = from + runs.place](auto size) {
      for (int64_t n = 0; n < runs.count; ++n)
        std::memcpy(runs.first + n * runs.stride, from + n * size, size);
    });
  });
}

uint8_t *ByteStream::takeContiguous(int64_t bytes) {
  if (done + bytes > box.run)
    return nullptr;
  uint8_t *address = base + offset + done;
  done += bytes;
  if (done == box.run)
    advance(1);
  return address;
}

Elements::Elements(const Site &site, const Operand &operand,
                   const Extents &extents, bool needsCodec)
    : bytes(site, operand, extents), kind(operand.format.kind),
      bits(operand.format.bits), isSigned(operand.format.isSigned),
      hasSlack(operand.memory != Memory::Dram), fixed(site.formatOf(operand)),
      runLength(operand.format.isPower() ? extents[3] : 0) {
  if (operand.memory == Memory::Immediate)
    immediate = static_cast<Word>(operand.address);
  if (needsCodec || !isPlain())
    codec = std::make_unique<Codec>(site.formatOf(operand), site.simd);
}

uint8_t *ElementStream::stage(int64_t count) {
  staged.resize_for_overwrite(count + Memories::slack);
  return staged.data();
}

void ElementStream::read(llvm::MutableArrayRef<Word> words) {
  auto readWhole = [&](llvm::MutableArrayRef<Word> whole) {
    auto size =
        static_cast<int64_t>(box.codec->getFormat().bytesFor(whole.size()));
    uint8_t *packed = bytes.takeContiguous(size);
    if (!packed) {
      packed = stage(size);
      bytes.read(packed, size);
    }
    unpack(box.codec->getFormat(), packed, 0, whole);
  };
  if (box.immediate)
    return llvm::fill(words, *box.immediate);
  if (box.runLength == 0)
    return readWhole(words);
  while (!words.empty()) {
    if (used == 0)
      readWhole(run);
    size_t count = std::min(words.size(), box.runLength - used);
    std::copy_n(&run[used], count, words.begin());
    words = words.drop_front(count);
    used = (used + count) % box.runLength;
  }
}

void ElementStream::write(llvm::ArrayRef<Word> words) {
  auto writeWhole = [&](llvm::ArrayRef<Word> whole) {
    auto size =
        static_cast<int64_t>(box.codec->getFormat().bytesFor(whole.size()));
    if (uint8_t *packed = bytes.takeContiguous(size))
      return pack(box.codec->getFormat(), whole, packed);
    pack(box.codec->getFormat(), whole, stage(size));
    bytes.write(staged.data(), size);
  };
  if (box.runLength == 0)
    return writeWhole(words);
  while (!words.empty()) {
    size_t count = std::min(words.size(), box.runLength - used);
    std::copy_n(words.begin(), count, &run[used]);
    words = words.drop_front(count);
    used = (used + count) % box.runLength;
    if (used == 0)
      writeWhole(run);
  }
}

template <typename T>
static void decodeRuns(Simd simd, Runs runs, float unit, float *values) {
  withSimd(simd, [=] {
    int64_t first = runs.place / sizeof(T), length = runs.size / sizeof(T);
    float *to = values + first;
    for (int64_t run = 0; run < runs.count; ++run, to += length)
      for (int64_t n = 0; n < length; n += vectorSize) {
        VectorOf<T, vectorSize> elements;
        std::memcpy(&elements, runs.first + run * runs.stride + n * sizeof(T),
                    sizeof(elements));
        auto decoded = __builtin_convertvector(elements, Floats);
        if constexpr (std::is_integral_v<T>)
          decoded *= unit;
        std::memcpy(to + n, &decoded, sizeof(decoded));
      }
  });
}

template <typename T>
static void encodeRuns(const Device &device, Runs runs, FixedPoint fixed,
                       const float *values) {
  withSimd(device.simd, [=, excess = device.excess] {
    int64_t first = runs.place / sizeof(T), length = runs.size / sizeof(T);
    int64_t whole = length & -vectorSize;
    const float *from = values + first;
    Encoder<T> encoder{fixed};
    Floats vector;
    for (int64_t run = 0; run < runs.count; ++run, from += length) {
      uint8_t *to = runs.first + run * runs.stride;
      for (int64_t n = 0; n < whole; n += vectorSize) {
        std::memcpy(&vector, from + n, sizeof(vector));
        encoder.write(vector, to + n * sizeof(T));
      }
      if (whole == length)
        continue;
      std::memcpy(&vector, from + whole, sizeof(vector));
      encoder.writeFirst(length - whole, vector, to + whole * sizeof(T));
    }
    encoder.addTo(*excess, runs.count * length);
  });
}

void ElementStream::read(llvm::MutableArrayRef<float> values) {
  if (box.immediate)
    return withSimd(device.simd,
                    [=, value = box.codec
                                    ? box.codec->decode(*box.immediate)
                                    : llvm::bit_cast<float>(*box.immediate)] {
                      llvm::fill(values, value);
                    });
  if (!box.isPlain()) {
    converted.resize(values.size());
    read(converted);
    return box.codec->decode(converted, values);
  }
  box.withType([&]<typename T>(T) {
    auto decode = [&](Runs runs) {
      decodeRuns<T>(device.simd, runs, box.fixed.unit, values.data());
    };
    int64_t size = values.size() * sizeof(T);
    if (hasLongRuns() && box.hasSlack)
      return bytes.visit(size, decode);
    bytes.read(stage(size), size);
    decode({staged.data(), 1, 0, size, 0});
  });
}

void ElementStream::write(llvm::ArrayRef<float> values) {
  Excess &excess = *device.excess;
  if (!box.isPlain()) {
    const Codec &codec = *box.codec;
    excess.count += static_cast<double>(values.size());
    excess.high = codec.highest();
    excess.squares +=
        squaresBeyond(device.simd, values, codec.lowest(), codec.highest());
    converted.resize(values.size());
    codec.encode(values, converted);
    return write(converted);
  }
  box.withType([&]<typename T>(T) {
    auto encode = [&](Runs runs) {
      encodeRuns<T>(device, runs, box.fixed, values.data());
    };
    int64_t size = values.size() * sizeof(T);
    if (hasLongRuns())
      return bytes.visit(size, encode);
    encode({stage(size), 1, 0, size, 0});
    bytes.write(staged.data(), size);
  });
}
