// What the host does to inputs and outputs on their way (I6).
#include "npu/Machine/Port.h"

#include "npu/Support/Error.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <cstring>

using namespace npu;

/// Copies elements of four bytes between the model's order and the device's.
static void reorder(const Port &port, bool isToDevice, const void *source,
                    void *destination) {
  if (llvm::is_sorted(port.permutation)) {
    std::memcpy(destination, source, elementCount(port.shape) * sizeof(Word));
    return;
  }
  Shape shape = permuted(port.shape, port.permutation);
  Shape from = permuted(stridesOf(port.shape), port.permutation),
        to = stridesOf(shape);
  if (!isToDevice)
    std::swap(from, to);
  // The inner loop takes the longer of the last two axes, since a picture's
  // last has only its few colours.
  size_t last = shape.size() - 1,
         inner = last - (shape[last - 1] > shape[last]);
  int64_t count = std::exchange(shape[inner], 1);
  std::vector<int64_t> starts(elementCount(shape));
  forEachOffset(shape, to,
                [&](int64_t index, int64_t offset) { starts[index] = offset; });
  forEachOffset(shape, from,
                [&, readStep = from[inner],
                 writeStep = to[inner]](int64_t index, int64_t offset) {
                  const auto *read = static_cast<const uint8_t *>(source) +
                                     offset * sizeof(Word);
                  auto *write = static_cast<uint8_t *>(destination) +
                                starts[index] * sizeof(Word);
#pragma unroll 4
                  for (int64_t n = 0; n < count; ++n)
                    std::memcpy(write + n * writeStep * sizeof(Word),
                                read + n * readStep * sizeof(Word),
                                sizeof(Word));
                });
}

static llvm::Expected<std::vector<Word>> toIntegers(const Port &port,
                                                    const HostArray &array) {
  std::vector<Word> words;
  for (double value : array.values<double>()) {
    if (value < INT32_MIN || value > INT32_MAX || value != std::trunc(value))
      return makeError("input '{0}' holds {1}, but the device keeps it as "
                       "32-bit integers",
                       port.name, value);
    words.push_back(static_cast<int32_t>(value));
  }
  return words;
}

static std::vector<Word> encodeAll(const Codec &codec, const HostArray &array) {
  std::vector<Word> words(elementCount(array.shape));
  if (array.type == HostType::Float32)
    codec.encode(
        {reinterpret_cast<const float *>(array.bytes.data()), words.size()},
        words);
  else
    codec.encode(array.values<float>(), words);
  return words;
}

llvm::Expected<std::vector<Word>>
npu::toDevice(const Port &port, const Codec &codec, const HostArray &array) {
  if (elementCount(array.shape) != elementCount(port.shape))
    return makeError("input '{0}' must have {1} elements, not {2}", port.name,
                     elementCount(port.shape), elementCount(array.shape));
  llvm::Expected<std::vector<Word>> words =
      codec.getFormat().kind == FormatKind::Int32 ? toIntegers(port, array)
                                                  : encodeAll(codec, array);
  if (!words || llvm::is_sorted(port.permutation))
    return words;
  std::vector<Word> ordered(words->size());
  reorder(port, true, words->data(), ordered.data());
  return ordered;
}

HostArray npu::fromDevice(const Port &port, const Codec &codec,
                          llvm::ArrayRef<Word> words) {
  if (codec.getFormat().kind == FormatKind::Int32) {
    std::vector<int32_t> ordered(words.size());
    reorder(port, false, words.data(), ordered.data());
    return HostArray::from<int64_t>(
        port.type, port.shape,
        std::vector<int64_t>(ordered.begin(), ordered.end()));
  }
  std::vector<float> decoded;
  const void *floats = words.data();
  if (codec.getFormat().kind != FormatKind::Float32) {
    decoded.resize(words.size());
    codec.decode(words, decoded);
    floats = decoded.data();
  }
  HostArray array = HostArray::zeros(HostType::Float32, port.shape);
  reorder(port, false, floats, array.bytes.data());
  return port.type == HostType::Float32
             ? std::move(array)
             : HostArray::from<float>(port.type, port.shape,
                                      array.values<float>());
}

static std::vector<uint8_t> digestOf(llvm::ArrayRef<uint8_t> bytes) {
  llvm::XXH128_hash_t hash = llvm::xxh3_128bits(bytes);
  std::vector<uint8_t> digest(FrozenInput::digestBytes);
  llvm::support::endian::write64le(digest.data(), hash.low64);
  llvm::support::endian::write64le(&digest[8], hash.high64);
  return digest;
}

FrozenInput FrozenInput::compact(std::string name, HostArray value) {
  if (value.bytes.size() > digestBytes)
    value.bytes = digestOf(value.bytes);
  return {std::move(name), std::move(value)};
}

FrozenInput FrozenInput::unused(std::string name) {
  return {std::move(name), {HostType::Float32, {0}, {}}};
}

bool FrozenInput::isDigest() const {
  return value.bytes.size() == digestBytes &&
         elementCount(value.shape) * byteWidth(value.type) >
             std::ssize(value.bytes);
}

llvm::Error FrozenInput::check(const HostArray &given) const {
  constexpr const char *remedy =
      "compile again with the new value in the calibration data";
  if (elementCount(given.shape) != elementCount(value.shape))
    return makeError("input '{0}' must have {1} elements, not {2}", name,
                     elementCount(value.shape), elementCount(given.shape));
  // A float64 array may stand for the model's float32.
  llvm::Expected<HostArray> actual = convert(given, value.type);
  if (!actual)
    return within("input '" + name + "'", actual.takeError());
  if (isDigest()) {
    if (digestOf(actual->bytes) == value.bytes)
      return llvm::Error::success();
    return makeError("input '{0}' was frozen at another value when the model "
                     "was compiled; {1}",
                     name, remedy);
  }
  for (auto [want, have] :
       llvm::zip(value.values<double>(), actual->values<double>()))
    if (want != have && !(std::isnan(want) && std::isnan(have)))
      return makeError("input '{0}' was frozen at {1} when the model was "
                       "compiled, but is {2}; {3}",
                       name, llvm::format("%.9g", want),
                       llvm::format("%.9g", have), remedy);
  return llvm::Error::success();
}
