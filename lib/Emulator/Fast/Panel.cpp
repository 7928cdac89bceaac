// Decodes and transposes weights into the order in which the kernel reads them.
#include "Kernel.h"

#include "Sets.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

/// Interleaving the halves of a square, as often as its side has bits,
/// transposes it.
template <typename Row, size_t... N>
NPU_INLINE static inline void transpose(std::array<Row, sizeof...(N)> &rows,
                                        std::index_sequence<N...>) {
  constexpr size_t side = sizeof...(N), half = side / 2;
#pragma unroll
  for (size_t round = 1; round < side; round *= 2) {
    std::array<Row, side> next;
#pragma unroll
    for (size_t n = 0; n < half; ++n) {
      next[2 * n] = __builtin_shufflevector(rows[n], rows[n + half],
                                            (N / 2 + N % 2 * side)...);
      next[2 * n + 1] = __builtin_shufflevector(
          rows[n], rows[n + half], (half + N / 2 + N % 2 * side)...);
    }
    rows = next;
  }
}

/// Writes the groups that are in 32 bits of each slave's row, `pitch` apart.
template <typename Set, Packing Kind, size_t... N>
NPU_INLINE static inline void writeGroups(const typename Set::Sums &packed,
                                          const Table &table, unsigned shift,
                                          uint8_t *to, int64_t pitch,
                                          std::index_sequence<N...>) {
  using Sums = typename Set::Sums;
  auto write = [&](Sums &group) NPU_INLINE {
    if constexpr (Kind != Packing::Digits) {
      group &= 0x0f0f0f0f;
      Set::lookUp(group, table);
    }
    std::memcpy(std::exchange(to, to + pitch), &group, sizeof(Sums));
  };
  if constexpr (Kind == Packing::Nibbles) {
    // Each byte moves to 16 bits of its own, where its halves part.
    using Bytes = VectorOf<uint8_t, sizeof(Sums)>;
    auto bytes = __builtin_bit_cast(Bytes, packed);
    constexpr size_t zero = sizeof(Sums);
    std::array<Sums, 2> groups = {
        __builtin_bit_cast(
            Sums, __builtin_shufflevector(bytes, Bytes{},
                                          (N % 2 ? zero : N - N % 4 / 2)...)),
        __builtin_bit_cast(
            Sums, __builtin_shufflevector(
                      bytes, Bytes{}, (N % 2 ? zero : N - N % 4 / 2 + 2)...))};
#pragma unroll
    for (Sums &group : groups)
      write(group |= group << 4);
  } else {
    Sums group = Kind == Packing::Bytes ? packed >> shift : packed;
    write(group);
  }
}

template <Packing Kind>
static void interleave(Simd simd, const Panel &panel, uint8_t *weights,
                       int64_t lanes) {
  withSet(simd, [=]<typename Set>(Set) NPU_INLINE {
    using Sums = typename Set::Sums;
    constexpr int64_t each = Kind == Packing::Nibbles ? 2 : 1;
    const int64_t pitch = lanes * groupSize;
    Table table = {};
    if constexpr (Kind != Packing::Digits)
      std::memcpy(&table, panel.table, sizeof(table));
    for (int64_t group = 0; group < panel.groups; group += each * Set::lanes)
      for (int64_t lane = 0; lane < panelLanes; lane += Set::lanes) {
        std::array<Sums, Set::lanes> square;
        const uint8_t *from = panel.rows + group * groupSize / each;
#pragma unroll
        for (int64_t n = 0; n < Set::lanes; ++n)
          std::memcpy(&square[n], from + (lane + n) * panel.pitch,
                      sizeof(Sums));
        transpose(square, std::make_index_sequence<Set::lanes>());
#pragma unroll
        for (int64_t n = 0; n < Set::lanes; ++n)
          writeGroups<Set, Kind>(
              square[n], table, panel.shift,
              weights + (group + n * each) * pitch + lane * groupSize, pitch,
              std::make_index_sequence<sizeof(Sums)>());
      }
  });
}

void fast::interleavePanel(Simd simd, const Panel &panel, uint8_t *weights,
                           int64_t lanes) {
  constexpr std::array ways = {interleave<Packing::Digits>,
                               interleave<Packing::Bytes>,
                               interleave<Packing::Nibbles>};
  ways[static_cast<size_t>(panel.packing)](simd, panel, weights, lanes);
}
