// One quick look at every value, and a closer one if any is out of range.
#include "InputExcess.h"

#include <cmath>

using namespace npu;

/// Those that lie further out than rounding, or a format that clips a little by
/// choice, would explain.
static int64_t countSaturated(const Codec &codec,
                              llvm::ArrayRef<float> values) {
  float margin = codec.highest() / (codec.getFormat().isFixed() ? 8 : 2);
  return llvm::count_if(values, [&](float value) {
    return value < codec.lowest() - margin || value > codec.highest() + margin;
  });
}

InputExcess npu::measureExcess(const Binding &input, const Tolerance *tolerance,
                               const HostArray &array, Simd simd) {
  Codec codec(input.format, simd);
  float low = tolerance ? tolerance->low : codec.lowest();
  float high = tolerance ? tolerance->high : codec.highest();
  std::vector<float> values = array.values<float>();
  InputExcess excess;
  // Beyond a range of nothing lies all of each value.
  double squares = squaresBeyond(simd, values, 0, 0);
  excess.level = std::sqrt(squares / static_cast<double>(values.size()));
  withSimd(simd, [&excess, all = llvm::ArrayRef(values)] {
    excess.hasNan =
        llvm::count_if(all, [](float value) { return std::isnan(value); }) > 0;
  });
  if (squaresBeyond(simd, values, low, high) == 0)
    return excess;

  excess.saturated = countSaturated(codec, values);
  if (!tolerance)
    return excess;
  excess.channels.resize(tolerance->harms.size());
  forEachElement(input.port, [&](int64_t device, int64_t index) {
    float value = values[index];
    if (!(value < low || value > high))
      return;
    InputExcess::Channel &own =
        excess.channels[device % excess.channels.size()];
    own.squares += squaresBeyond(simd, value, low, high);
    if (std::abs(value) > std::abs(own.farthest))
      std::tie(own.farthest, own.index) = std::pair(value, index);
  });
  return excess;
}
