// Walks strided boxes in the longest runs that they have.
#include "Streams.h"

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

void ByteStream::visit(int64_t bytes, auto take) {
  for (int64_t place = 0; place < bytes;) {
    if (done > 0 || bytes - place < runBytes) {
      int64_t size = std::min(bytes - place, runBytes - done);
      take(Runs{base + offset + done, 1, 0, size, place});
      place += size;
      done += size;
      if (done == runBytes)
        advance(1);
      continue;
    }
    int64_t count = axes[0].extent - axes[0].index;
    if (count * runBytes > bytes - place)
      count = (bytes - place) / runBytes;
    take(Runs{base + offset, count, axes[0].stride, runBytes, place});
    place += count * runBytes;
    advance(count);
  }
}

/// Copies a broadcast run by doubling it.
static void repeat(Runs runs, uint8_t *to) {
  std::memcpy(to, runs.first, runs.size);
  for (int64_t done = runs.size, all = runs.count * done; done < all; done *= 2)
    std::memcpy(to + done, to, std::min(done, all - done));
}

void ByteStream::read(uint8_t *to, int64_t bytes) {
  visit(bytes, [to](Runs runs) {
    if (runs.stride == 0)
      return repeat(runs, to + runs.place);
    withSize(runs.size, [runs, to = to + runs.place](auto size) {
      for (int64_t n = 0; n < runs.count; ++n)
        std::memcpy(to + n * size, runs.first + n * runs.stride, size);
    });
  });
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
  if (done + bytes > runBytes)
    return nullptr;
  uint8_t *address = base + offset + done;
  done += bytes;
  if (done == runBytes)
    advance(1);
  return address;
}

ElementStream::ElementStream(const Device &device, const Operand &operand,
                             const Extents &extents)
    : codec(device.codecOf(operand)), bytes(device, operand, extents),
      fixed(codec.getFormat()), hasSlack(operand.memory != Memory::Dram),
      runLength(operand.format.isPower() ? extents[3] : 0), run(runLength) {
  if (operand.memory == Memory::Immediate)
    immediate = static_cast<Word>(operand.address);
}

uint8_t *ElementStream::stage(int64_t count) {
  staged.resize_for_overwrite(count + Memories::slack);
  return staged.data();
}

void ElementStream::read(llvm::MutableArrayRef<Word> words) {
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

void ElementStream::write(llvm::ArrayRef<Word> words) {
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

/// Calls `function` with a value of the type that memory holds of a format.
static void withElement(const Format &format, auto function) {
  if (format.kind == FormatKind::Float32)
    function(float{});
  else if (format.bits == 8)
    format.isSigned ? function(int8_t{}) : function(uint8_t{});
  else
    format.isSigned ? function(int16_t{}) : function(uint16_t{});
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

/// As FixedPoint::encode and encodeFloat do.
template <typename T>
NPU_INLINE static inline void encodeVector(const float *values,
                                           const FixedPoint &fixed, uint8_t *to,
                                           size_t bytes) {
  Floats scaled;
  std::memcpy(&scaled, values, sizeof(scaled));
  VectorOf<T, vectorSize> elements;
  if constexpr (std::is_integral_v<T>) {
    scaled = scaled == scaled ? scaled * fixed.scale : 0;
    scaled = scaled > fixed.least ? scaled : fixed.least;
    scaled = scaled < fixed.greatest ? scaled : fixed.greatest;
    elements = __builtin_convertvector(
        __builtin_bit_cast(VectorOf<Word, vectorSize>, scaled + 0x1.8p23F),
        VectorOf<T, vectorSize>);
  } else {
    elements = scaled == scaled ? scaled : __builtin_nanf("");
  }
  std::memcpy(to, &elements, bytes);
}

template <typename T>
static void encodeRuns(Simd simd, Runs runs, FixedPoint fixed,
                       const float *values) {
  withSimd(simd, [=] {
    int64_t first = runs.place / sizeof(T), length = runs.size / sizeof(T);
    int64_t whole = length & -vectorSize;
    const float *from = values + first;
    for (int64_t run = 0; run < runs.count; ++run, from += length) {
      uint8_t *to = runs.first + run * runs.stride;
      for (int64_t n = 0; n < whole; n += vectorSize)
        encodeVector<T>(from + n, fixed, to + n * sizeof(T),
                        vectorSize * sizeof(T));
      if (whole < length)
        encodeVector<T>(from + whole, fixed, to + whole * sizeof(T),
                        (length - whole) * sizeof(T));
    }
  });
}

/// Whether decodeRuns and encodeRuns take a format.
static bool isPlainReal(const Format &format) {
  return format.isFixed() || format.kind == FormatKind::Float32;
}

bool ElementStream::hasLongRuns() const {
  return bytes.runSize() * 8 >= vectorSize * codec.getFormat().bits;
}

void ElementStream::read(llvm::MutableArrayRef<float> values) {
  const Format &format = codec.getFormat();
  if (immediate)
    return withSimd(codec.getSimd(), [=, value = codec.decode(*immediate)] {
      llvm::fill(values, value);
    });
  if (!isPlainReal(format)) {
    converted.resize(values.size());
    read(converted);
    return codec.decode(converted, values);
  }
  withElement(format, [&]<typename T>(T) {
    auto decode = [&](Runs runs) {
      decodeRuns<T>(codec.getSimd(), runs, fixed.unit, values.data());
    };
    int64_t size = values.size() * sizeof(T);
    if (hasLongRuns() && hasSlack)
      return bytes.visit(size, decode);
    bytes.read(stage(size), size);
    decode({staged.data(), 1, 0, size, 0});
  });
}

void ElementStream::write(llvm::ArrayRef<float> values) {
  const Format &format = codec.getFormat();
  if (!isPlainReal(format)) {
    converted.resize(values.size());
    codec.encode(values, converted);
    return write(converted);
  }
  codec.noteExcess(values);
  withElement(format, [&]<typename T>(T) {
    auto encode = [&](Runs runs) {
      encodeRuns<T>(codec.getSimd(), runs, fixed, values.data());
    };
    int64_t size = values.size() * sizeof(T);
    if (hasLongRuns())
      return bytes.visit(size, encode);
    encode({stage(size), 1, 0, size, 0});
    bytes.write(staged.data(), size);
  });
}
