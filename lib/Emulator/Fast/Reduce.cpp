// Sums of fixed-point numbers that float32 holds exactly at every stage, so
// that their order does not matter. Global average pooling is mostly such.
#include "Streams.h"

#include <cfloat>
#include <cstring>

using namespace npu;
using namespace npu::fast;

namespace {
class ExactSumTask final : public Task {
public:
  ExactSumTask(const Site &site, const Reduce &reduce, int64_t length)
      : length(length), results(reduce.results),
        input(site, asRun(reduce.input), {1, 1, 1, reduce.count}),
        result(site, asRun(reduce.result), {1, 1, 1, results}) {}
  void run(const Device &device, Scratch &scratch) const override;

private:
  static Operand asRun(Operand operand) {
    operand.strides = {};
    return withFourStrides(operand);
  }

  int64_t length, results;
  Elements input, result;
};
} // namespace

template <typename T>
static void sumSegments(Simd simd, const uint8_t *elements, int64_t length,
                        float unit, llvm::MutableArrayRef<float> sums) {
  withSimd(simd, [=] {
    using Sums = VectorOf<int32_t, vectorSize>;
    int64_t whole = length & -vectorSize;
    Sums isInRest = laneNumbers < static_cast<int32_t>(length - whole);
    auto load = [=](int64_t index) NPU_INLINE {
      VectorOf<T, vectorSize> part;
      std::memcpy(&part, elements + index * sizeof(T), sizeof(part));
      return part;
    };
    for (auto [segment, sum] : llvm::enumerate(sums)) {
      int64_t first = segment * length;
      Sums total =
          __builtin_convertvector(load(first + whole), Sums) & isInRest;
      for (int64_t n = 0; n < whole; n += vectorSize)
        total += __builtin_convertvector(load(first + n), Sums);
      sum = static_cast<float>(__builtin_reduce_add(total)) * unit;
    }
  });
}

void ExactSumTask::run(const Device &device, Scratch &scratch) const {
  llvm::MutableArrayRef<float> sums(scratch.results.reserve(results), results);
  input.withType([&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>)
      sumSegments<T>(device.simd, device.memories.at(input.bytes.place), length,
                     input.fixed.unit, sums);
  });
  ElementStream(device, result).write(llvm::ArrayRef<float>(sums));
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Reduce &reduce) {
  if (reduce.kind != ReduceKind::Sum ||
      reduce.input.format.kind != FormatKind::Fixed ||
      reduce.ends.memory != Memory::None || reduce.carry.memory != Memory::None)
    return nullptr;
  int64_t length = reduce.period > 0 ? reduce.period : reduce.count;
  FixedPoint fixed(site.formatOf(reduce.input));
  double most = double{std::max(-fixed.least, fixed.greatest)} *
                static_cast<double>(length);
  if (length * reduce.results != reduce.count || most > 0x1p24 ||
      most * fixed.unit > FLT_MAX)
    return nullptr;
  return std::make_unique<ExactSumTask>(site, reduce, length);
}
