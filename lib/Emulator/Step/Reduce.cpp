// The reducer, one vector at a time and stage after stage (U7, U8).
#include "Step.h"

using namespace npu;
using llvm::ArrayRef;

namespace {
template <typename T>
class Reducer {
public:
  Reducer(ReduceKind kind, T carry) : kind(kind), carry(carry) {}

  /// Takes the elements that have `lanes` of one stage, from `firstLane` on.
  void runStage(ArrayRef<T> values, ArrayRef<bool> ends, size_t firstLane,
                size_t lanes) {
    std::vector<T> segment(lanes, identity<T>(kind));
    for (size_t n = 0; n < values.size(); ++n) {
      segment[firstLane + n] = values[n];
      if (!ends[n])
        continue;
      // The filter picks this result, and the identity goes on in its place.
      chain = combine(chain, tree(segment));
      endVector();
      results.push_back(std::exchange(carry, identity<T>(kind)));
      llvm::fill(segment, identity<T>(kind));
    }
    chain = combine(chain, tree(segment));
  }

  /// The register after the last stage takes in the chain's result.
  void endVector() {
    carry = combine(carry, std::exchange(chain, identity<T>(kind)));
  }

  std::vector<T> finish() {
    results.push_back(carry);
    return std::move(results);
  }

private:
  T combine(T a, T b) const {
    if (kind == ReduceKind::Sum)
      return apply(VectorOp::Add, a, b);
    return apply(kind == ReduceKind::Max ? VectorOp::Max : VectorOp::Min, a, b);
  }

  /// The left branch has the largest power of two below the count.
  T tree(ArrayRef<T> lanes) const {
    if (lanes.size() == 1)
      return lanes[0];
    size_t left = llvm::bit_floor(lanes.size() - 1);
    return combine(tree(lanes.take_front(left)), tree(lanes.drop_front(left)));
  }

  ReduceKind kind;
  T carry, chain = identity<T>(kind);
  std::vector<T> results;
};
} // namespace

template <typename T>
static std::vector<T> reduceByStage(ReduceKind kind, ReducerShape shape,
                                    ArrayRef<T> values, ArrayRef<bool> ends,
                                    unsigned lane, T carry) {
  Reducer<T> reducer(kind, carry);
  size_t width = shape.lanes / shape.stages;
  while (!values.empty()) {
    size_t count = std::min(width - lane % width, values.size());
    reducer.runStage(values.take_front(count), ends, lane % width, width);
    values = values.drop_front(count);
    ends = ends.drop_front(count);
    lane = (lane + count) % shape.lanes;
    if (lane == 0 || values.empty())
      reducer.endVector();
  }
  return reducer.finish();
}

/// A run, converted as the vector unit's `copy` does.
template <typename T>
static std::vector<T> readRun(const Device &device, const Operand &operand,
                              int64_t count, const Codec &working) {
  Codec codec = device.codecOf(operand);
  std::vector<Word> words(count, static_cast<Word>(operand.address));
  if (operand.memory != Memory::Immediate)
    unpack(codec.getFormat(), device.at(operand), 0, words);
  apply(VectorOp::Copy, {{&codec, words}}, {}, working, words);
  std::vector<T> values(count);
  llvm::transform(words, values.begin(),
                  [](Word word) { return llvm::bit_cast<T>(word); });
  return values;
}

static llvm::SmallVector<bool> segmentRegister(const Device &device,
                                               const Reduce &reduce) {
  llvm::SmallVector<bool> ends(reduce.count);
  if (const uint8_t *bits = device.at(reduce.ends))
    for (auto [n, end] : llvm::enumerate(ends))
      end = (bits[n / 8] >> (n % 8) & 1) != 0;
  for (int64_t n = reduce.period; n > 0 && n <= reduce.count;
       n += reduce.period)
    ends[n - 1] = true;
  return ends;
}

template <typename T>
static void runIn(const Format &format, const Device &device,
                  const Reduce &reduce, step::Reduction reduction) {
  Codec working(format, device.simd);
  T carry = reduce.carry.memory == Memory::None
                ? identity<T>(reduce.kind)
                : readRun<T>(device, reduce.carry, 1, working)[0];
  auto combine = reduction == step::Reduction::ByStage ? reduceByStage<T>
                                                       : reduceSegments<T>;
  std::vector<T> results =
      combine(reduce.kind, device.target.reducer(),
              readRun<T>(device, reduce.input, reduce.count, working),
              segmentRegister(device, reduce), reduce.firstLane, carry);
  results.resize(reduce.results, identity<T>(reduce.kind));

  std::vector<Word> words;
  words.reserve(results.size());
  for (T result : results)
    if constexpr (std::is_integral_v<T>)
      words.push_back(result);
    else
      words.push_back(encodeFloat(result));
  Codec codec = device.codecOf(reduce.result);
  apply(VectorOp::Copy, {{&working, words}}, {}, codec, words);
  pack(codec.getFormat(), words, device.at(reduce.result));
}

void step::run(const Device &device, const Reduce &reduce,
               Reduction reduction) {
  if (reduce.input.format.kind == FormatKind::Int32)
    runIn<int32_t>(Format::int32(), device, reduce, reduction);
  else
    runIn<float>(Format::float32(), device, reduce, reduction);
}
