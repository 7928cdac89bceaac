// The loops of a pass.
#include "Kernel.h"

#include "Sets.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

namespace {
/// A pass over `Vectors` vectors of lanes, from `lane` on.
template <typename Set, int Vectors, typename Neuron, bool Depthwise>
struct Columns {
  using Sums = typename Set::Sums;
  using Row = std::array<Sums, Vectors>;

  const Pass pass;
  const int64_t lane;
  /// Makes up for the neurons' bias.
  Row start = {};

  NPU_INLINE void loadWeights(size_t group, Row &weights) const {
    std::memcpy(&weights, pass.weights + group * pass.lanes + lane,
                sizeof(Row));
  }

  NPU_INLINE void multiply(Sums &sums, const uint8_t *bytes, int vector,
                           const Sums &weights) const {
    Sums neurons;
    if constexpr (Depthwise) {
      VectorOf<std::make_unsigned_t<Neuron>, Set::lanes> own;
      std::memcpy(&own, bytes + (lane + vector * Set::lanes) * sizeof(Neuron),
                  sizeof(own));
      neurons = __builtin_convertvector(own, Sums);
    } else {
      int32_t shared = 0;
      std::memcpy(&shared, bytes, sizeof(shared));
      neurons = shared;
    }
    if constexpr (Depthwise || sizeof(Neuron) == 2)
      Set::dotWords(sums, neurons, weights);
    else
      Set::dotBytes(sums, neurons, weights);
  }

  /// Sums are exact modulo the width of T.
  template <typename T, bool Accumulate>
  NPU_INLINE void store(const Sums &sums, T *to) const {
    using Wide = VectorOf<T, Set::lanes>;
    Wide total = __builtin_convertvector(sums, Wide) << pass.shift;
    if constexpr (Accumulate) {
      Wide earlier;
      std::memcpy(&earlier, to, sizeof(Wide));
      total += earlier;
    }
    if constexpr (sizeof(T) == sizeof(int64_t)) {
      T sign = T{1} << (pass.accumulatorBits - 1);
      total = ((total & (2 * sign - 1)) ^ sign) - sign;
    }
    std::memcpy(to, &total, sizeof(Wide));
  }

  template <typename T, bool Accumulate, size_t Rows>
  NPU_INLINE void store(const std::array<Row, Rows> &sums,
                        size_t position) const {
    T *first = static_cast<T *>(pass.sums) + position * pass.rowPitch + lane;
#pragma unroll
    for (size_t n = 0; n < Rows * Vectors; ++n)
      store<T, Accumulate>(sums[n / Vectors][n % Vectors],
                           first + n / Vectors * pass.rowPitch +
                               n % Vectors * Set::lanes);
  }

  /// The sums of `Rows` positions stay in registers.
  template <size_t Rows>
  NPU_INLINE void runTile(size_t position) const {
    std::array<const uint8_t *, Rows> windows;
    std::array<Row, Rows> sums;
#pragma unroll
    for (size_t row = 0; row < Rows; ++row) {
      windows[row] = pass.neurons + pass.positions.data()[position + row];
      sums[row] = start;
    }
    auto addGroup = [&](std::array<Row, Rows> &to, size_t group) NPU_INLINE {
      Row weights;
      loadWeights(group, weights);
      int64_t offset = pass.groups.data()[group];
#pragma unroll
      for (size_t n = 0; n < Rows * Vectors; ++n)
        multiply(to[n / Vectors][n % Vectors], windows[n / Vectors] + offset,
                 n % Vectors, weights[n % Vectors]);
    };
    size_t group = 0;
    // Few sums would each wait for their own last product, so groups take turns
    // on several copies of them.
    if constexpr (constexpr size_t copies = 4 / Rows; copies > 1) {
      std::array<std::array<Row, Rows>, copies> parts = {};
#pragma nounroll
      for (; group + copies <= pass.groups.size(); group += copies)
#pragma unroll
        for (size_t n = 0; n < copies; ++n)
          addGroup(parts[n], group + n);
#pragma unroll
      for (size_t n = 0; n < copies * Rows * Vectors; ++n)
        sums[n / Vectors % Rows][n % Vectors] +=
            parts[n / Vectors / Rows][n / Vectors % Rows][n % Vectors];
    }
#pragma nounroll
    for (; group < pass.groups.size(); ++group)
      addGroup(sums, group);
    if (pass.isNarrow)
      pass.accumulate ? store<uint32_t, true>(sums, position)
                      : store<uint32_t, false>(sums, position);
    else
      pass.accumulate ? store<uint64_t, true>(sums, position)
                      : store<uint64_t, false>(sums, position);
  }

  template <size_t Rows>
  NPU_INLINE void runTiles(size_t position) const {
    for (; position + Rows <= pass.positions.size(); position += Rows)
      runTile<Rows>(position);
    if constexpr (Rows > 1)
      runTiles<Rows / 2>(position);
  }

  NPU_INLINE void run() {
    if (pass.bias != 0) {
      loadWeights(pass.groups.size(), start);
      for (Sums &total : start)
        total *= -pass.bias;
    }
    runTiles<Set::rows>(0);
  }
};
} // namespace

template <typename Neuron, bool Depthwise>
static void runColumns(Simd simd, const Pass &pass) {
  withSet(simd, [&]<typename Set>(Set) NPU_INLINE {
    int64_t lane = 0;
    for (; lane + 2 * Set::lanes <= pass.lanes; lane += 2 * Set::lanes)
      Columns<Set, 2, Neuron, Depthwise>{pass, lane}.run();
    if constexpr (Set::lanes == vectorSize)
      if (lane < pass.lanes)
        Columns<Set, 1, Neuron, Depthwise>{pass, lane}.run();
  });
}

void fast::runPass(Simd simd, const Pass &pass) {
  if (pass.depthwise)
    (pass.hasWords ? runColumns<int16_t, true>
                   : runColumns<uint8_t, true>)(simd, pass);
  else
    (pass.hasWords ? runColumns<int16_t, false>
                   : runColumns<uint8_t, false>)(simd, pass);
}
