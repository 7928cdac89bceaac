// What the host does to inputs and outputs on their way (I6).
#include "npu/Machine/Port.h"

#include "npu/Support/Error.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

using namespace npu;

static llvm::Expected<std::vector<Word>>
encodeAll(const Port &port, const Codec &codec, const HostArray &array) {
  std::vector<Word> words(elementCount(array.shape));
  if (codec.getFormat().kind != FormatKind::Int32) {
    codec.encode(array.values<float>(), words);
    return words;
  }
  for (auto [word, value] : llvm::zip(words, array.values<double>())) {
    if (value < INT32_MIN || value > INT32_MAX || value != std::trunc(value))
      return makeError("input '{0}' holds {1}, but the device keeps it as "
                       "32-bit integers",
                       port.name, value);
    word = static_cast<int32_t>(value);
  }
  return words;
}

llvm::Expected<std::vector<Word>>
npu::toDevice(const Port &port, const Codec &codec, const HostArray &array) {
  if (elementCount(array.shape) != elementCount(port.shape))
    return makeError("input '{0}' must have {1} elements, not {2}", port.name,
                     elementCount(port.shape), elementCount(array.shape));
  llvm::Expected<std::vector<Word>> words = encodeAll(port, codec, array);
  if (!words || llvm::is_sorted(port.permutation))
    return words;
  std::vector<Word> ordered(words->size());
  forEachElement(port, [to = ordered.data(),
                        from = words->data()](int64_t device, int64_t model) {
    to[device] = from[model];
  });
  return ordered;
}

HostArray npu::fromDevice(const Port &port, const Codec &codec,
                          llvm::ArrayRef<Word> words) {
  std::vector<Word> ordered = words;
  if (!llvm::is_sorted(port.permutation))
    forEachElement(port, [&](int64_t device, int64_t model) {
      ordered[model] = words[device];
    });
  if (codec.getFormat().kind == FormatKind::Int32) {
    std::vector<int64_t> values(ordered.size());
    llvm::transform(ordered, values.begin(),
                    [](Word word) { return static_cast<int32_t>(word); });
    return HostArray::from<int64_t>(port.type, port.shape, values);
  }
  std::vector<float> values(ordered.size());
  codec.decode(ordered, values);
  return HostArray::from<float>(port.type, port.shape, values);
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
