// One kernel, and the dot product that each instruction set gives it.
#include "Kernel.h"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

using namespace npu;
using namespace npu::fast;

template <typename T, int Size>
using VectorOf __attribute__((ext_vector_type(Size))) = T;

// Vectors are passed by reference, as the sets disagree on how to pass values.
namespace {
struct Portable {
  static constexpr int lanes = 4, rows = 4;
  using Sums = VectorOf<int32_t, lanes>;

  static void dot(Sums &sums, const Sums &neurons, const Sums &weights) {
    using Halves = VectorOf<int16_t, 2 * lanes>;
    auto n = __builtin_bit_cast(Halves, neurons);
    auto w = __builtin_bit_cast(Halves, weights);
    Halves pairs = (n & 0xff) * (w << 8 >> 8) + (n >> 8 & 0xff) * (w >> 8);
    auto both = __builtin_bit_cast(Sums, pairs);
    sums += (both << 16 >> 16) + (both >> 16);
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr int lanes = 8, rows = 4;
  using Sums = VectorOf<int32_t, lanes>;

  NPU_AVX2 static void dot(Sums &sums, const Sums &neurons,
                           const Sums &weights) {
    sums += Sums(_mm256_madd_epi16(
        _mm256_maddubs_epi16(__m256i(neurons), __m256i(weights)),
        _mm256_set1_epi16(1)));
  }
};

struct Avx512 {
  static constexpr int lanes = 16, rows = 8;
  using Sums = VectorOf<int32_t, lanes>;

  NPU_AVX512 static void dot(Sums &sums, const Sums &neurons,
                             const Sums &weights) {
    sums = Sums(
        _mm512_dpbusd_epi32(__m512i(sums), __m512i(neurons), __m512i(weights)));
  }
};
#endif

/// A pass over `Vectors` vectors of slaves, from slave `lane` on.
template <typename Set, int Vectors, bool Depthwise>
struct Columns {
  using Sums = typename Set::Sums;
  using Row = std::array<Sums, Vectors>;

  const Pass pass;
  const int64_t lane;
  /// Cancels the neurons' bias.
  Row start = {};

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

  NPU_INLINE void store(const Sums &sums, int64_t *accumulators) const {
    using Wide = VectorOf<uint64_t, Set::lanes>;
    Wide total = __builtin_convertvector(sums, Wide) << pass.shift;
    if (pass.accumulate) {
      Wide earlier;
      std::memcpy(&earlier, accumulators, sizeof(Wide));
      total += earlier;
    }
    uint64_t sign = uint64_t{1} << (pass.accumulatorBits - 1);
    total = ((total & (2 * sign - 1)) ^ sign) - sign;
    std::memcpy(accumulators, &total, sizeof(Wide));
  }

  /// The sums of `Rows` positions stay in registers.
  template <int Rows>
  NPU_INLINE void runTile(size_t position) const {
    std::array<const uint8_t *, Rows> windows;
    std::array<Row, Rows> sums;
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      windows[row] = pass.neurons + pass.positions.data()[position + row];
      sums[row] = start;
    }
#pragma nounroll
    for (size_t group = 0; group < pass.groups.size(); ++group) {
      Row weights;
      loadWeights(group, weights);
      int64_t offset = pass.groups.data()[group];
#pragma unroll
      for (int n = 0; n < Rows * Vectors; ++n) {
        Sums neurons;
        loadNeurons(windows[n / Vectors] + offset, n % Vectors, neurons);
        Set::dot(sums[n / Vectors][n % Vectors], neurons, weights[n % Vectors]);
      }
    }
    int64_t *first = pass.accumulators + position * pass.rowPitch + lane;
#pragma unroll
    for (int n = 0; n < Rows * Vectors; ++n)
      store(sums[n / Vectors][n % Vectors],
            first + n / Vectors * pass.rowPitch + n % Vectors * Set::lanes);
  }

  template <int Rows>
  NPU_INLINE void runTiles(size_t position) const {
    for (; position + Rows <= pass.positions.size(); position += Rows)
      runTile<Rows>(position);
    if constexpr (Rows > 1)
      runTiles<Rows / 2>(position);
  }

  NPU_INLINE void run() {
    Sums bias = static_cast<int32_t>(pass.bias * 0x01010101U);
    for (size_t group = 0; pass.bias && group < pass.groups.size(); ++group) {
      Row weights;
      loadWeights(group, weights);
#pragma unroll
      for (int vector = 0; vector < Vectors; ++vector)
        Set::dot(start[vector], bias, weights[vector]);
    }
#pragma unroll
    for (int vector = 0; vector < Vectors; ++vector)
      start[vector] = -start[vector];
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

template <typename Set>
NPU_INLINE static inline void runOn(const Pass &pass) {
  if (pass.depthwise)
    runColumns<Set, true>(pass);
  else
    runColumns<Set, false>(pass);
}

void fast::runPass([[maybe_unused]] Simd simd, const Pass &pass) {
#ifdef __x86_64__
  if (simd == Simd::Avx512)
    return detail::runAvx512([&] { runOn<Avx512>(pass); });
  if (simd == Simd::Avx2)
    return detail::runAvx2([&] { runOn<Avx2>(pass); });
#endif
  runOn<Portable>(pass);
}

/// Interleaving the halves of a square, as often as its side has bits,
/// transposes it.
template <size_t... N>
NPU_INLINE static inline void transpose(const uint8_t *from, int64_t fromPitch,
                                        uint8_t *to, int64_t toPitch,
                                        std::index_sequence<N...>) {
  constexpr size_t side = sizeof...(N), half = side / 2;
  using Row = VectorOf<uint32_t, side>;
  std::array<Row, side> rows, next;
  (std::memcpy(&rows[N], from + N * fromPitch, sizeof(Row)), ...);
#pragma unroll
  for (size_t round = 1; round < side; round *= 2) {
#pragma unroll
    for (size_t n = 0; n < half; ++n) {
      next[2 * n] = __builtin_shufflevector(rows[n], rows[n + half],
                                            (N / 2 + N % 2 * side)...);
      next[2 * n + 1] = __builtin_shufflevector(
          rows[n], rows[n + half], (half + N / 2 + N % 2 * side)...);
    }
    rows = next;
  }
  (std::memcpy(to + N * toPitch, &rows[N], sizeof(Row)), ...);
}

template <int64_t Side>
static void interleaveBy(Simd simd, const uint8_t *rows, int64_t pitch,
                         int64_t groups, uint8_t *weights, int64_t lanes) {
  withSimd(simd, [=] {
    for (int64_t group = 0; group < groups; group += Side)
      for (int64_t lane = 0; lane < panelLanes; lane += Side)
        transpose(rows + lane * pitch + group * groupSize, pitch,
                  weights + (group * lanes + lane) * groupSize,
                  lanes * groupSize, std::make_index_sequence<Side>());
  });
}

void fast::interleavePanel(Simd simd, const uint8_t *rows, int64_t pitch,
                           int64_t groups, uint8_t *weights, int64_t lanes) {
  (simd == Simd::Avx512 ? interleaveBy<16> : interleaveBy<4>)(simd, rows, pitch,
                                                              groups, weights,
                                                              lanes);
}
