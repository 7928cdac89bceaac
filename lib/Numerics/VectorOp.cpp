// The operations of the vector unit, on one element and on runs (U6).
#include "npu/Numerics/VectorOp.h"

#include "Elementary.h"
#include "npu/Numerics/FloatBlock.h"

using namespace npu;
using llvm::ArrayRef;
using llvm::MutableArrayRef;

NPU_INLINE static inline float compute(VectorOp op, float a, float b, float c) {
  switch (op) {
  case VectorOp::Abs:
    return __builtin_fabsf(a);
  case VectorOp::Add:
    return a + b;
  case VectorOp::Sub:
    return a - b;
  case VectorOp::Mul:
    return a * b;
  case VectorOp::MulAdd:
    return __builtin_fmaf(a, b, c);
  case VectorOp::Div:
    return a / b;
  case VectorOp::Min:
    return minimum(a, b);
  case VectorOp::Max:
    return maximum(a, b);
  case VectorOp::Equal:
    return a == b ? 1 : 0;
  case VectorOp::Less:
    return a < b ? 1 : 0;
  case VectorOp::LessEqual:
    return a <= b ? 1 : 0;
  case VectorOp::Select:
    return a != 0 ? b : c;
  case VectorOp::Floor:
    return __builtin_floorf(a);
  case VectorOp::Ceil:
    return __builtin_ceilf(a);
  case VectorOp::Round:
    return __builtin_rintf(a);
  case VectorOp::Exp:
    return elementary::exp(a);
  case VectorOp::Log:
    return elementary::log(a);
  case VectorOp::Sqrt:
    return __builtin_elementwise_sqrt(a);
  case VectorOp::Tanh:
    return elementary::tanh(a);
  case VectorOp::Erf:
    return elementary::erf(a);
  case VectorOp::Sin:
    return elementary::sin(a);
  case VectorOp::Cos:
    return elementary::cos(a);
  default:
    return a;
  }
}

/// Wide enough that nothing overflows before the caller wraps it.
NPU_INLINE static inline int64_t compute(VectorOp op, int64_t a, int64_t b,
                                         int64_t c) {
  int64_t count = b >= 0 && b < 32 ? b : 32;
  switch (op) {
  case VectorOp::Abs:
    return a < 0 ? -a : a;
  case VectorOp::Add:
    return a + b;
  case VectorOp::Sub:
    return a - b;
  case VectorOp::Mul:
    return a * b;
  case VectorOp::MulAdd:
    return a * b + c;
  case VectorOp::Div:
    return b == 0 ? 0 : a / b;
  case VectorOp::Min:
    return std::min(a, b);
  case VectorOp::Max:
    return std::max(a, b);
  case VectorOp::Equal:
    return a == b ? 1 : 0;
  case VectorOp::Less:
    return a < b ? 1 : 0;
  case VectorOp::LessEqual:
    return a <= b ? 1 : 0;
  case VectorOp::Select:
    return a != 0 ? b : c;
  case VectorOp::And:
    return a & b;
  case VectorOp::Or:
    return a | b;
  case VectorOp::Xor:
    return a ^ b;
  case VectorOp::ShiftLeft:
    return a << count;
  case VectorOp::ShiftRight:
    return a >> count;
  default:
    return a;
  }
}

float npu::apply(VectorOp op, float a, float b, float c) {
  return llvm::bit_cast<float>(encodeFloat(compute(op, a, b, c)));
}

int32_t npu::apply(VectorOp op, int32_t a, int32_t b, int32_t c) {
  return static_cast<int32_t>(compute(op, int64_t{a}, int64_t{b}, int64_t{c}));
}

template <VectorOp Op>
static void computeBlock(Simd simd, MutableArrayRef<float> a, const float *b,
                         const float *c, Clamp clamp) {
  withSimd(simd, [=] {
    for (size_t n = 0; n < a.size(); ++n)
      a[n] = clamp(compute(Op, a[n], arity(Op) > 1 ? b[n] : 0,
                           arity(Op) > 2 ? c[n] : 0));
  });
}

template <size_t... Ops>
static constexpr auto makeLoops(std::index_sequence<Ops...>) {
  return std::array{computeBlock<static_cast<VectorOp>(Ops)>...};
}

void npu::applyInPlace(Simd simd, VectorOp op, MutableArrayRef<float> a,
                       const float *b, const float *c, Clamp clamp) {
  static constexpr auto loops =
      makeLoops(std::make_index_sequence<enumNames(VectorOp{}).size()>());
  loops[static_cast<size_t>(op)](simd, a, b, c, clamp);
}

/// In blocks that stay in the first cache.
static void applyFloat(VectorOp op, ArrayRef<VectorInput> inputs, Clamp clamp,
                       const Codec &codec, MutableArrayRef<Word> result) {
  constexpr size_t blockSize = 512;
  alignas(64) std::array<std::array<float, blockSize>, 3> blocks;
  auto &[a, b, c] = blocks;
  for (size_t first = 0; first < result.size(); first += blockSize) {
    size_t count = std::min(blockSize, result.size() - first);
    for (auto [input, block] : llvm::zip(inputs, blocks))
      input.codec->decode(input.words.slice(first, count),
                          {block.data(), count});
    applyInPlace(codec.getSimd(), op, {a.data(), count}, b.data(), c.data(),
                 clamp);
    codec.encode({a.data(), count}, result.slice(first, count));
  }
}

static void applyInteger(VectorOp op, ArrayRef<VectorInput> inputs, Clamp clamp,
                         const Codec &codec, MutableArrayRef<Word> result) {
  bool staysInteger = codec.getFormat().kind == FormatKind::Int32;
  for (size_t n = 0; n < result.size(); ++n) {
    std::array<int32_t, 3> operands = {};
    for (auto [input, operand] : llvm::zip(inputs, operands))
      operand = static_cast<int32_t>(input.words[n]);
    int32_t value = apply(op, operands[0], operands[1], operands[2]);
    // Float32 would round an integer that the clamp leaves alone.
    auto exact = static_cast<double>(value);
    bool clamped = exact < clamp.low || exact > clamp.high;
    result[n] = staysInteger && !clamped
                    ? static_cast<Word>(value)
                    : codec.encode(clamp(static_cast<float>(value)));
  }
}

void npu::apply(VectorOp op, ArrayRef<VectorInput> inputs, Clamp clamp,
                const Codec &resultCodec, MutableArrayRef<Word> result) {
  const Format &format = resultCodec.getFormat();
  // A plain move, which keeps even the bits of a NaN.
  if (op == VectorOp::Copy && clamp == Clamp{} && !format.isPower() &&
      inputs[0].codec->getFormat() == format) {
    if (result.data() != inputs[0].words.data())
      llvm::copy(inputs[0].words.take_front(result.size()), result.begin());
    return;
  }
  bool allInteger = llvm::all_of(inputs, [](const VectorInput &input) {
    return input.codec->getFormat().kind == FormatKind::Int32;
  });
  (allInteger && !isFloatOnly(op) ? applyInteger : applyFloat)(
      op, inputs, clamp, resultCodec, result);
}
