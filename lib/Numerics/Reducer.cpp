// The order in which the reducer combines one segment's elements (U7).
#include "npu/Numerics/Reducer.h"

#include "npu/Numerics/Simd.h"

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

/// Appends the leaves of each stage that a segment reaches, from `slot` of the
/// first on. A stage is filled up to a power of two with the identity, so that
/// all trees climb a level in one loop. Gives the number of stages.
template <typename T>
static size_t addLeaves(ArrayRef<T> values, size_t slot, size_t width,
                        T neutral, llvm::SmallVectorImpl<T> &all) {
  size_t trees = llvm::divideCeil(slot + values.size(), width);
  size_t leaves = llvm::bit_ceil(width), first = all.size();
  all.append(trees * leaves, neutral);
  for (; !values.empty(); first += leaves, slot = 0) {
    ArrayRef<T> part =
        width == leaves ? values : values.take_front(width - slot);
    llvm::copy(part, &all[first + slot]);
    values = values.drop_front(part.size());
  }
  return trees;
}

/// Gives the roots of so many trees, whose leaves are all that `nodes` holds.
template <typename T>
static ArrayRef<T> climb(llvm::SmallVectorImpl<T> &nodes, size_t trees,
                         auto combine) {
  size_t leaves = nodes.size();
  nodes.resize_for_overwrite(2 * leaves);
  T *level = nodes.data();
  for (size_t size = leaves; size > trees; level += size, size /= 2)
    withSimd(bestSimd(), [=] {
#pragma clang loop vectorize(assume_safety)
      for (size_t n = 0; n < size / 2; ++n)
        level[size + n] = combine(level[2 * n], level[2 * n + 1]);
    });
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
    // Short segments climb together, in batches that stay in the first cache.
    constexpr size_t batchLeaves = 1024;
    std::vector<T> results;
    llvm::SmallVector<T, 4 * batchLeaves> nodes;
    struct Segment {
      size_t stage, trees;
    };
    llvm::SmallVector<Segment, 64> batch;
    size_t begin = 0, trees = 0, width = shape.lanes / shape.stages;
    do {
      size_t last = flags.find(1, begin);
      size_t end = last == flags.npos ? values.size() : last + 1;
      size_t lane = (firstLane + begin) % shape.lanes;
      batch.push_back(
          {lane / width, addLeaves(values.slice(begin, end - begin),
                                   lane % width, width, neutral, nodes)});
      trees += batch.back().trees;
      begin = end;
      if (nodes.size() < batchLeaves && begin < values.size())
        continue;
      ArrayRef<T> roots = climb(nodes, std::exchange(trees, 0), combine);
      for (auto [stage, count] : batch) {
        results.push_back(
            reduceChain(roots.take_front(count), stage, shape.stages,
                        std::exchange(carry, neutral), neutral, combine));
        roots = roots.drop_front(count);
      }
      batch.clear();
      nodes.clear();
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
