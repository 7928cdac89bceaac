// The order in which the reducer combines one segment's elements (U7).
#include "npu/Numerics/Reducer.h"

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

/// Neighbours pair up, level by level; an odd one out moves up as it is.
template <typename T>
static T reduceTree(llvm::MutableArrayRef<T> lanes, auto combine) {
  for (size_t gap = 1; gap < lanes.size(); gap *= 2)
    for (size_t lane = 0; lane + gap < lanes.size(); lane += 2 * gap)
      lanes[lane] = combine(lanes[lane], lanes[lane + gap]);
  return lanes[0];
}

/// Visits only the stages that the segment reaches, as the others hold the
/// identity.
template <typename T>
static T reduceSegment(ReducerShape shape, ArrayRef<T> values, size_t lane,
                       T carry, T neutral, auto combine) {
  size_t width = shape.lanes / shape.stages;
  llvm::SmallVector<T, 16> stage(width);
  T chain = neutral;
  for (size_t slot = lane % width; !values.empty(); slot = 0) {
    size_t count = std::min(width - slot, values.size());
    for (size_t n = 0; n < width; ++n)
      stage[n] = n - slot < count ? values[n - slot] : neutral;
    chain = combine(chain, reduceTree<T>(stage, combine));
    values = values.drop_front(count);
    lane += count;
    if (lane == shape.lanes) {
      carry = combine(carry, std::exchange(chain, neutral));
      lane = 0;
    }
  }
  return combine(carry, chain);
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
  return withCombiner<T>(kind, [&](auto combine) {
    std::vector<T> results;
    size_t begin = 0;
    do {
      size_t last =
          std::find(ends.begin() + begin, ends.end(), true) - ends.begin();
      size_t end = std::min(last + 1, values.size());
      results.push_back(reduceSegment(shape, values.slice(begin, end - begin),
                                      (firstLane + begin) % shape.lanes,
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
