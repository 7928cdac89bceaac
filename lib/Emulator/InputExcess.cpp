// One quick look at every value, and a closer one if any is out of range.
#include "InputExcess.h"

#include <cfloat>
#include <cmath>
#include <cstring>

using namespace npu;
using llvm::ArrayRef;

/// Whether it lies further out than rounding, or a format that clips a little
/// by choice, would explain.
static bool isSaturated(const Codec &codec, float value) {
  float margin = codec.highest() / (codec.getFormat().isFixed() ? 8 : 2);
  return value < codec.lowest() - margin || value > codec.highest() + margin;
}

/// The place on the device of the model's element `index`.
static int64_t deviceIndexOf(const Port &port, ArrayRef<int64_t> strides,
                             int64_t index) {
  if (port.permutation.empty())
    return index;
  int64_t place = 0;
  for (int64_t axis : port.permutation)
    if (int64_t size = port.shape[axis]; size > 1)
      place = place * size + index / strides[axis] % size;
  return place;
}

/// An infinity would make a NaN of the level, and a NaN has none.
static double sumOfSquares(Simd simd, ArrayRef<float> values) {
  constexpr size_t lanes = 32;
  std::array<double, lanes> totals;
  withSimd(simd, [=, &totals] {
    std::array<double, lanes> sums = {};
    auto square = [](float value) {
      double finite = value == value ? std::min(std::abs(value), FLT_MAX) : 0;
      return finite * finite;
    };
    size_t whole = values.size() / lanes * lanes;
    for (size_t first = 0; first < whole; first += lanes)
      for (size_t lane = 0; lane < lanes; ++lane)
        sums[lane] += square(values.data()[first + lane]);
    for (float value : values.drop_front(whole))
      sums[0] += square(value);
    totals = sums;
  });
  return llvm::sum_of(totals);
}

/// Calls `visit(index)` for each value that is out of range, or NaN.
static void forEachStray(Simd simd, ArrayRef<float> values, float low,
                         float high, llvm::function_ref<void(int64_t)> visit) {
  withSimd(simd, [=] {
    constexpr size_t lanes = 16;
    using Floats __attribute__((ext_vector_type(lanes))) = float;
    using Flags __attribute__((ext_vector_type(lanes))) = bool;
    size_t first = 0;
    for (Floats part; first + lanes <= values.size(); first += lanes) {
      std::memcpy(&part, values.data() + first, sizeof(part));
      auto inside = __builtin_convertvector(part >= low & part <= high, Flags);
      for (uint16_t strays = ~__builtin_bit_cast(uint16_t, inside); strays != 0;
           strays &= strays - 1)
        visit(first + llvm::countr_zero(strays));
    }
    for (; first < values.size(); ++first)
      if (!(low <= values[first] && values[first] <= high))
        visit(first);
  });
}

InputExcess npu::measureExcess(const Binding &input, const Tolerance *tolerance,
                               const HostArray &array, Simd simd) {
  Codec codec(input.format, simd);
  float low = tolerance ? tolerance->low : codec.lowest();
  float high = tolerance ? tolerance->high : codec.highest();
  std::vector<float> converted;
  ArrayRef<float> values(reinterpret_cast<const float *>(array.bytes.data()),
                         array.bytes.size() / sizeof(float));
  if (array.type != HostType::Float32)
    values = converted = array.values<float>();

  InputExcess excess;
  Shape strides = stridesOf(input.port.shape);
  auto lookCloser = [&](int64_t index) {
    float value = values[index];
    excess.hasNan |= std::isnan(value);
    if (!(value < low || value > high))
      return;
    excess.saturated += isSaturated(codec, value) ? 1 : 0;
    if (!tolerance)
      return;
    size_t channels = tolerance->harms.size();
    excess.channels.resize(channels);
    InputExcess::Channel &own =
        excess.channels[channels == 1
                            ? 0
                            : deviceIndexOf(input.port, strides, index) %
                                  channels];
    double beyond =
        std::min(value > high ? value - high : low - value, FLT_MAX);
    own.squares += beyond * beyond;
    if (std::abs(value) > std::abs(own.farthest))
      std::tie(own.farthest, own.index) = std::pair(value, index);
  };
  forEachStray(simd, values, low, high, lookCloser);
  excess.level = std::sqrt(sumOfSquares(simd, values) /
                           static_cast<double>(values.size()));
  return excess;
}
