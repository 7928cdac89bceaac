// One quick look at every value, and a closer one if any is out of range.
#include "InputExcess.h"

#include <cfloat>
#include <cmath>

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

namespace {
struct Glance {
  double squares = 0;
  /// The values that are out of range, or NaN.
  int strays = 0;
};
} // namespace

static Glance glanceAt(Simd simd, ArrayRef<float> values, float low,
                       float high) {
  Glance glance;
  withSimd(simd, [=, &glance] {
    constexpr size_t lanes = 16;
    std::array<double, lanes> sums = {};
    int strays = 0;
    for (float value : values)
      strays += low <= value && value <= high ? 0 : 1;
    // An infinity would make a NaN of the level, and a NaN has none.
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
    glance = {llvm::sum_of(sums), strays};
  });
  return glance;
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
  constexpr int64_t block = 256;
  double squares = 0;
  for (int64_t first = 0; first < std::ssize(values); first += block) {
    ArrayRef<float> part = values.drop_front(first).take_front(block);
    auto [own, strays] = glanceAt(simd, part, low, high);
    squares += own;
    for (int64_t n = 0; strays > 0; ++n)
      if (!(low <= part[n] && part[n] <= high)) {
        lookCloser(first + n);
        --strays;
      }
  }
  excess.level = std::sqrt(squares / static_cast<double>(values.size()));
  return excess;
}
