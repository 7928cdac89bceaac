// The order in which the reducer combines one segment's elements (U7).
#include "npu/Numerics/Reducer.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace npu;
using llvm::ArrayRef;

template <typename T>
T npu::identity(ReduceKind kind) {
  using Limits = std::numeric_limits<T>;
  if (kind == ReduceKind::Sum)
    return -T{0};
  if (kind == ReduceKind::Max)
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  return Limits::has_infinity ? Limits::infinity() : Limits::max();
}

/// The tree of each stage that a segment reaches, from `slot` of the first on.
/// A stage is filled up to a power of two with the identity, so that all trees
/// climb a level in one loop.
template <typename T>
static ArrayRef<T> reduceTrees(ArrayRef<T> values, size_t slot, size_t width,
                               T neutral, auto combine, std::vector<T> &room) {
  size_t trees = llvm::divideCeil(slot + values.size(), width);
  size_t leaves = llvm::bit_ceil(width), size = trees * leaves;
  room.assign(2 * size, neutral);
  T *level = room.data();
  for (size_t first = 0; !values.empty(); first += leaves, slot = 0) {
    ArrayRef<T> part =
        width == leaves ? values : values.take_front(width - slot);
    llvm::copy(part, level + first + slot);
    values = values.drop_front(part.size());
  }
  for (; size > trees; level += size, size /= 2)
    for (size_t n = 0; n < size / 2; ++n)
      level[size + n] = combine(level[2 * n], level[2 * n + 1]);
  return {level, trees};
}

/// Takes trees, the first of them that of `stage`, along the chain.
template <typename T>
static T reduceChain(ArrayRef<T> trees, size_t stage, size_t stages, T carry,
                     T neutral, auto combine) {
  for (; !trees.empty(); stage = 0) {
    ArrayRef<T> vector = trees.take_front(stages - stage);
    carry = combine(
        carry, std::accumulate(vector.begin(), vector.end(), neutral, combine));
    trees = trees.drop_front(vector.size());
  }
  return carry;
}

template <typename T>
static auto withCombiner(ReduceKind kind, auto function) {
  if constexpr (std::is_integral_v<T>) {
    if (kind == ReduceKind::Sum)
      return function([](T a, T b) { return static_cast<T>(int64_t{a} + b); });
    if (kind == ReduceKind::Max)
      return function([](T a, T b) { return std::max(a, b); });
    return function([](T a, T b) { return std::min(a, b); });
  } else {
    if (kind == ReduceKind::Sum)
      return function([](T a, T b) { return a + b; });
    if (kind == ReduceKind::Max)
      return function([](T a, T b) { return maximum(a, b); });
    return function([](T a, T b) { return minimum(a, b); });
  }
}

template <typename T>
std::vector<T> npu::reduceSegments(ReduceKind kind, ReducerShape shape,
                                   ArrayRef<T> values, ArrayRef<bool> ends,
                                   unsigned firstLane, T carry) {
  T neutral = identity<T>(kind);
  std::string_view flags(reinterpret_cast<const char *>(ends.data()),
                         ends.size());
  return withCombiner<T>(kind, [&](auto combine) {
    std::vector<T> results, room;
    size_t begin = 0, width = shape.lanes / shape.stages;
    do {
      size_t last = flags.find(1, begin);
      size_t end = last == flags.npos ? values.size() : last + 1;
      size_t lane = (firstLane + begin) % shape.lanes;
      ArrayRef<T> trees =
          reduceTrees(values.slice(begin, end - begin), lane % width, width,
                      neutral, combine, room);
      results.push_back(reduceChain(trees, lane / width, shape.stages,
                                    std::exchange(carry, neutral), neutral,
                                    combine));
      begin = end;
    } while (begin < values.size());
    return results;
  });
}

template float npu::identity(ReduceKind);
template int32_t npu::identity(ReduceKind);
template std::vector<float> npu::reduceSegments(ReduceKind, ReducerShape,
                                                ArrayRef<float>, ArrayRef<bool>,
                                                unsigned, float);
template std::vector<int32_t> npu::reduceSegments(ReduceKind, ReducerShape,
                                                  ArrayRef<int32_t>,
                                                  ArrayRef<bool>, unsigned,
                                                  int32_t);
