// The operators that compute.
#include "Operators.h"

#include "npu/Interpreter/FloatView.h"
#include "npu/Interpreter/Windows.h"
#include "npu/Numerics/Simd.h"

using namespace mlir;
using namespace npu;

static std::vector<Word> encode(const Codec &codec, ArrayRef<float> values) {
  std::vector<Word> words(values.size());
  codec.encode(values, words);
  return words;
}

/// The whole numbers that the matrix unit multiplies, and the largest one.
static std::pair<std::vector<int64_t>, double> integers(const Tensor &tensor) {
  Codec codec(tensor.format);
  std::vector<int64_t> values(tensor.words.size());
  double largest = 0;
  for (auto [value, word] : llvm::zip(values, tensor.words)) {
    value = codec.toInteger(word);
    largest = std::max(largest, std::abs(static_cast<double>(value)));
  }
  return {std::move(values), largest};
}

template <typename T>
static std::vector<int64_t> sumsIn(const ProductShape &shape,
                                   ArrayRef<int64_t> input,
                                   ArrayRef<int64_t> weights, int64_t padding) {
  std::vector<T> sums = shape.sums<T>(
      std::vector<T>(input.begin(), input.end()),
      std::vector<T>(weights.begin(), weights.end()), static_cast<T>(padding));
  return {sums.begin(), sums.end()};
}

/// Doubles are quicker than integers, and as exact while sums stay under 2^53.
static std::vector<int64_t> exactSums(const ProductShape &shape,
                                      const Tensor &neurons,
                                      const Tensor &filters) {
  auto [input, largestInput] = integers(neurons);
  auto [weights, largestWeight] = integers(filters);
  Codec codec(neurons.format);
  int64_t padding = neurons.format.isPower()
                        ? 0
                        : codec.toInteger(codec.encode(shape.padding));
  largestInput = std::max(largestInput, std::abs(static_cast<double>(padding)));
  if (largestInput * largestWeight * static_cast<double>(shape.depth) < 0x1p53)
    return sumsIn<double>(shape, input, weights, padding);
  return sumsIn<uint64_t>(shape, input, weights, padding);
}

std::vector<Word> npu::compute(ProductOpInterface op, Operands operands,
                               const Codec &codec) {
  ProductShape shape(op);
  const Tensor &input = *operands[0], &weights = *operands[1];
  std::vector<float> scales = operands[2]->toFloats();
  std::vector<float> biases = operands[3]->toFloats();
  std::vector<float> values;
  Clamp clamp = op.getClamp();
  // The quantizer simulates products with just one operand in floats.
  if (weights.format.kind == FormatKind::Float32 ||
      input.format.kind == FormatKind::Float32) {
    Codec own(input.format);
    values = shape.sums<float>(
        FloatView(input), FloatView(weights),
        shape.padding == 0 ? 0 : own.decode(own.encode(shape.padding)));
    withSimd(bestSimd(), [=, all = MutableArrayRef(values),
                          scale = scales.data(), bias = biases.data()] {
      for (float *row = all.begin(); row != all.end(); row += shape.channels)
        for (int64_t n = 0; n < shape.channels; ++n)
          row[n] = clamp(std::fma(row[n], scale[n], bias[n]));
    });
    return encode(codec, values);
  }
  for (int64_t position = 0; position < shape.positions; ++position)
    llvm::append_range(values, biases);
  auto addSet = [&](const Tensor &filters, MutableArrayRef<float> own) {
    for (float &scale : own)
      scale = accumulatorScale(scale, input.format, filters.format);
    for (auto [index, value, sum] :
         llvm::enumerate(values, exactSums(shape, input, filters)))
      value = addScaledSum(value, sum, own[index % own.size()]);
  };
  size_t sets = scales.size() / biases.size();
  for (size_t set = 0; set < sets; ++set)
    addSet(sets > 1 ? weights.term(set) : weights,
           MutableArrayRef(scales).slice(set * biases.size(), biases.size()));
  llvm::transform(values, values.begin(), clamp);
  return encode(codec, values);
}

std::vector<Word> npu::compute(LookupOp op, Operands operands,
                               const Codec &codec) {
  std::vector<float> values = operands[0]->toFloats();
  op.getFunction().getSegments().apply(values);
  return encode(codec, values);
}

std::vector<Word> npu::compute(PoolOp op, Operands operands,
                               const Codec &codec) {
  FloatView input(*operands[0]);
  ReduceKind kind = op.getKind();
  std::vector<float> values(op.getType().getNumElements(),
                            identity<float>(kind));
  int64_t channels = op.getType().getShape().back();
  float scale = op.getScale().convertToFloat();
  Window window = op.getWindow();
  withSimd(bestSimd(), [=, pooled = MutableArrayRef(values),
                        taps = ArrayRef<float>(input).data()] {
    for (int64_t first = 0; first < std::ssize(pooled); first += channels)
      forEachTap(window, first / channels, [&](int64_t, int64_t pixel) {
        float *row = pooled.data() + first;
        for (int64_t n = 0; n < channels; ++n)
          row[n] = poolTap(kind, row[n], taps[pixel * channels + n], scale);
      });
  });
  llvm::transform(values, values.begin(), op.getClamp());
  return encode(codec, values);
}

std::vector<Word> npu::reduce(ReduceKind kind, ReducerShape reducer,
                              const Tensor &input, ArrayRef<int64_t> lengths,
                              const Codec &codec) {
  SmallVector<bool> ends(input.words.size());
  int64_t end = 0;
  for (int64_t length : lengths)
    ends[(end += length) - 1] = true;
  if (input.format.kind != FormatKind::Int32)
    return encode(codec, reduceSegments<float>(kind, reducer, input.toFloats(),
                                               ends, 0, identity<float>(kind)));
  std::vector<int32_t> sums = reduceSegments<int32_t>(
      kind, reducer,
      std::vector<int32_t>(input.words.begin(), input.words.end()), ends, 0,
      identity<int32_t>(kind));
  std::vector<Word> words(sums.begin(), sums.end()), result(sums.size());
  Codec integerCodec(input.format);
  apply(VectorOp::Copy, VectorInput{&integerCodec, words}, {}, codec, result);
  return result;
}
