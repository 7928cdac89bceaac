// The loops of a pass.
#include "Kernel.h"

#include "Sets.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

namespace {
/// A pass over `Vectors` vectors of slaves, from slave `lane` on.
template <typename Set, int Vectors, bool Depthwise>
struct Columns {
  using Sums = typename Set::Sums;
  using Row = std::array<Sums, Vectors>;

  const Pass pass;
  const int64_t lane;
  /// What the neurons' bias adds to each sum.
  Row excess = {};

  NPU_INLINE void loadWeights(size_t group, Row &weights) const {
    std::memcpy(&weights,
                pass.weights + (group * pass.lanes + lane) * groupSize,
                sizeof(Row));
  }

  NPU_INLINE void loadNeurons(const uint8_t *bytes, int vector,
                              Sums &neurons) const {
    if constexpr (Depthwise) {
      VectorOf<uint8_t, Set::lanes> own;
      std::memcpy(&own, bytes + lane + vector * Set::lanes, sizeof(own));
      neurons = __builtin_convertvector(own, Sums);
    } else {
      int32_t shared = 0;
      std::memcpy(&shared, bytes, sizeof(shared));
      neurons = shared;
    }
  }

  /// Where the sums are all that the accumulators get, they only widen.
  template <bool IsWhole>
  NPU_INLINE void store(const Sums &sums, int64_t *accumulators) const {
    using Wide = VectorOf<uint64_t, Set::lanes>;
    Wide total = __builtin_convertvector(sums, Wide);
    if constexpr (!IsWhole) {
      Wide earlier;
      std::memcpy(&earlier, accumulators, sizeof(Wide));
      total = (total << pass.shift) + (earlier & -uint64_t{pass.accumulate});
      uint64_t sign = uint64_t{1} << (pass.accumulatorBits - 1);
      total = ((total & (2 * sign - 1)) ^ sign) - sign;
    }
    std::memcpy(accumulators, &total, sizeof(Wide));
  }

  template <bool IsWhole, size_t Rows>
  NPU_INLINE void store(const std::array<Row, Rows> &sums,
                        size_t position) const {
    int64_t *first = pass.accumulators + position * pass.rowPitch + lane;
#pragma unroll
    for (size_t n = 0; n < Rows * Vectors; ++n)
      store<IsWhole>(sums[n / Vectors][n % Vectors] - excess[n % Vectors],
                     first + n / Vectors * pass.rowPitch +
                         n % Vectors * Set::lanes);
  }

  /// Runs all stages on `Rows` rows of sums, which stay in registers.
  template <size_t Rows>
  NPU_INLINE void multiply(std::array<Row, Rows> &sums, auto neuronsOf) const {
    size_t group = 0;
    for (Stage stage : pass.stages) {
#pragma nounroll
      for (; group < stage.end; ++group) {
        Row weights;
        loadWeights(group, weights);
#pragma unroll
        for (size_t n = 0; n < Rows * Vectors; ++n) {
          Sums neurons;
          neuronsOf(group, n / Vectors, n % Vectors, neurons);
          Set::dot(sums[n / Vectors][n % Vectors], neurons,
                   weights[n % Vectors]);
        }
      }
      if (stage.rise == 0)
        continue;
#pragma unroll
      for (size_t n = 0; n < Rows * Vectors; ++n)
        sums[n / Vectors][n % Vectors] <<= stage.rise;
    }
  }

  template <int Rows>
  NPU_INLINE void runTile(size_t position) const {
    std::array<const uint8_t *, Rows> windows;
#pragma unroll
    for (int row = 0; row < Rows; ++row)
      windows[row] = pass.neurons + pass.positions.data()[position + row];
    std::array<Row, Rows> sums = {};
    multiply(sums, [&](size_t group, int row, int vector,
                       Sums &neurons) NPU_INLINE {
      loadNeurons(windows[row] + pass.groups.data()[group], vector, neurons);
    });
    if (!pass.accumulate && pass.shift == 0 && pass.accumulatorBits >= 32)
      store<true>(sums, position);
    else
      store<false>(sums, position);
  }

  template <int Rows>
  NPU_INLINE void runTiles(size_t position) const {
    for (; position + Rows <= pass.positions.size(); position += Rows)
      runTile<Rows>(position);
    if constexpr (Rows > 1)
      runTiles<Rows / 2>(position);
  }

  NPU_INLINE void run() {
    if (pass.bias != 0) {
      std::array<Row, 1> sums = {};
      multiply(sums, [&](size_t, int, int, Sums &neurons) NPU_INLINE {
        neurons = static_cast<int32_t>(pass.bias * 0x01010101U);
      });
      excess = sums[0];
    }
    runTiles<Set::rows>(0);
  }
};
} // namespace

template <typename Set, bool Depthwise>
NPU_INLINE static inline void runColumns(const Pass &pass) {
  int64_t lane = 0;
  for (; lane + 2 * Set::lanes <= pass.lanes; lane += 2 * Set::lanes)
    Columns<Set, 2, Depthwise>{pass, lane}.run();
  if constexpr (Set::lanes == panelLanes)
    if (lane < pass.lanes)
      Columns<Set, 1, Depthwise>{pass, lane}.run();
}

void fast::runPass(Simd simd, const Pass &pass) {
  withSet(simd, [&]<typename Set>(Set) NPU_INLINE {
    if (pass.depthwise)
      runColumns<Set, true>(pass);
    else
      runColumns<Set, false>(pass);
  });
}
