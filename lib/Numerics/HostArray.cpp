// Conversion between the host's element types.
#include "npu/Numerics/HostArray.h"

#include "npu/Numerics/Simd.h"
#include "npu/Support/Error.h"

#include "llvm/Support/Format.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

using namespace npu;

namespace {
/// The upper half of a float. Debian 12's runtime cannot convert to `__bf16`.
struct BFloat16 {
  BFloat16() = default;
  /// Rounds to the nearest, ties to even.
  explicit BFloat16(float value) {
    auto word = std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value);
    bits = (word + 0x7fff + (word >> 16 & 1)) >> 16;
  }
  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};
} // namespace

/// Calls `function` with a value of the C++ type of `type`.
static auto withType(HostType type, auto function) {
  switch (type) {
  case HostType::Float32:
    return function(float{});
  case HostType::Float16:
    return function(_Float16{});
  case HostType::BFloat16:
    return function(BFloat16{});
  case HostType::Float64:
    return function(double{});
  case HostType::Int8:
    return function(int8_t{});
  case HostType::Int16:
    return function(int16_t{});
  case HostType::Int32:
    return function(int32_t{});
  case HostType::Int64:
    return function(int64_t{});
  case HostType::UInt8:
    return function(uint8_t{});
  case HostType::UInt16:
    return function(uint16_t{});
  case HostType::UInt32:
    return function(uint32_t{});
  case HostType::UInt64:
    return function(uint64_t{});
  case HostType::Bool:
    break;
  }
  return function(bool{});
}

/// To an integer it truncates and saturates, and NaN gives zero.
template <typename To, typename From>
static To narrowed(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (!std::is_integral_v<To> || std::is_same_v<To, bool> ||
                std::is_same_v<From, bool>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_integral_v<From>) {
    if (std::in_range<To>(value))
      return static_cast<To>(value);
    return value > 0 ? Limits::max() : Limits::min();
  } else {
    auto wide = static_cast<double>(value);
    if (wide >= static_cast<double>(Limits::max()))
      return Limits::max();
    if (wide <= static_cast<double>(Limits::min()))
      return Limits::min();
    return wide == wide ? static_cast<To>(wide) : 0;
  }
}

/// A file may hold any byte where it means true.
template <typename Element>
static Element load(const uint8_t *bytes) {
  if constexpr (std::is_same_v<Element, bool>)
    return *bytes != 0;
  Element element;
  std::memcpy(&element, bytes, sizeof(Element));
  return element;
}

unsigned npu::byteWidth(HostType type) {
  return withType(type, [](auto element) { return sizeof(element); });
}

template <typename T>
std::vector<T> HostArray::values() const {
  return withType(type, [&]<typename Element>(Element) {
    std::vector<T> result(bytes.size() / sizeof(Element));
    withSimd(bestSimd(), [from = bytes.data(),
                          to = llvm::MutableArrayRef(result)] {
      for (size_t n = 0; n < to.size(); ++n)
        to.data()[n] = narrowed<T>(load<Element>(from + n * sizeof(Element)));
    });
    return result;
  });
}

template <typename T>
HostArray HostArray::from(HostType type, Shape shape,
                          llvm::ArrayRef<T> values) {
  std::vector<uint8_t> bytes(values.size() * byteWidth(type));
  withType(type, [&]<typename Element>(Element) {
    withSimd(bestSimd(), [values, to = bytes.data()] {
      for (size_t n = 0; n < values.size(); ++n) {
        auto element = narrowed<Element>(values.data()[n]);
        std::memcpy(to + n * sizeof(Element), &element, sizeof(Element));
      }
    });
  });
  return {type, std::move(shape), std::move(bytes)};
}

template std::vector<float> HostArray::values() const;
template std::vector<double> HostArray::values() const;
template std::vector<int64_t> HostArray::values() const;
template HostArray HostArray::from(HostType, Shape, llvm::ArrayRef<float>);
template HostArray HostArray::from(HostType, Shape, llvm::ArrayRef<double>);
template HostArray HostArray::from(HostType, Shape, llvm::ArrayRef<int64_t>);

llvm::Expected<HostArray> npu::convert(HostArray array, HostType type) {
  if (array.type == type)
    return array;
  std::vector<double> values = array.values<double>();
  if (isFloat(type))
    return HostArray::from<double>(type, array.shape, values);
  HostArray result =
      HostArray::from<int64_t>(type, array.shape, array.values<int64_t>());
  for (auto [before, after] : llvm::zip(values, result.values<double>()))
    if (before != after)
      return makeError("the value {0} does not fit the type {1}",
                       llvm::format("%.15g", before), nameOf(type));
  return result;
}

HostArray HostArray::zeros(HostType type, Shape shape) {
  std::vector<uint8_t> bytes(elementCount(shape) * byteWidth(type));
  return {type, std::move(shape), std::move(bytes)};
}

/// Of one index of an axis.
static int64_t bytesOfStep(const HostArray &array, size_t axis) {
  return elementCount(llvm::ArrayRef(array.shape).drop_front(axis + 1)) *
         byteWidth(array.type);
}

HostArray HostArray::join(llvm::ArrayRef<HostArray> arrays, size_t axis) {
  HostArray whole{arrays[0].type, arrays[0].shape, {}};
  for (const HostArray &array : arrays.drop_front())
    whole.shape[axis] += array.shape[axis];
  int64_t runs = elementCount(llvm::ArrayRef(whole.shape).take_front(axis));
  for (int64_t run = 0; run < runs; ++run)
    for (const HostArray &array : arrays) {
      int64_t length = array.shape[axis] * bytesOfStep(array, axis);
      llvm::append_range(
          whole.bytes, llvm::ArrayRef(array.bytes).slice(run * length, length));
    }
  return whole;
}

HostArray HostArray::slice(size_t axis, int64_t first, int64_t count) const {
  HostArray part{type, shape, {}};
  part.shape[axis] = count;
  int64_t step = bytesOfStep(*this, axis);
  for (int64_t run = 0; run < std::ssize(bytes); run += shape[axis] * step)
    llvm::append_range(part.bytes, llvm::ArrayRef(bytes).slice(
                                       run + first * step, count * step));
  return part;
}
