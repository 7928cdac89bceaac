// Models that are already quantized. Their roundings are kept to the bit, and
// the arithmetic between them is in floats.
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

namespace npu::frontend {

static constexpr Scalar uint8{Scalar::Unsigned, 8};

namespace {
/// Which elements each scale and zero point is for.
struct Granularity {
  int64_t axis = 1;
  int64_t block = 0;

  Expr spread(const Expr &values, const Expr &x) const {
    if (block <= 0)
      return values.rank() > 1 && values.count() > 1 ? values
                                                     : along(values, x, axis);
    Shape counts(values.rank(), 1);
    counts[values.axis(axis)] = std::min(block, x.size(axis));
    return slice(repeat(values, counts), axis, {0, x.size(axis)});
  }
};
} // namespace

static Expr centred(const Expr &q, const Expr &zero, Granularity by) {
  Expr x = convert(q, float32);
  return zero ? x - by.spread(convert(zero, float32), q) : x;
}

/// Of an input, with its scale and zero point in the two after it.
static Expr dequantized(Node &n, size_t input, Granularity by = {}) {
  return centred(n[input], n.optional(input + 2), by) *
         by.spread(n[input + 1], n[input]);
}

static Expr quantize(const Expr &x, const Expr &scale, const Expr &zero,
                     Scalar type) {
  if (type.isFloat() || type.bits > 16)
    refuse("cannot quantize to {0}", type.str());
  Expr steps = round(x / scale);
  return convert(
             clamp(zero ? steps + zero : steps, type.lowest(), type.highest()),
             int32)
      .retyped(type);
}

/// With the scale in an input, and the zero point in the one after it.
static Expr quantized(Node &n, const Expr &x, size_t input, Scalar type,
                      Granularity by = {}) {
  Expr zero = n.optional(input + 1);
  return quantize(x, by.spread(n[input], x),
                  zero ? by.spread(convert(zero, float32), x) : zero,
                  zero ? zero.type() : type);
}

/// As the first input is, where no zero point says otherwise.
static Expr requantized(Node &n, const Expr &y, size_t input) {
  return quantized(n, y, input, n[0].type());
}

static Granularity granularityOf(Node &n) {
  return {n.getInt("axis", 1), n.getInt("block_size", 0)};
}

static Scalar outputType(Node &n, Scalar fallback) {
  int64_t type = n.getInt("output_dtype", 0);
  return type == 0 ? fallback : scalarOf(type);
}

static Expr quantizeLinear(Node &n) {
  // Division is in float32, and only floats of 8 bits may not saturate.
  n.ignore({"precision", "saturate"});
  return quantized(n, convert(n[0], float32), 1, outputType(n, uint8),
                   granularityOf(n));
}

static Expr dequantizeLinear(Node &n) {
  return convert(dequantized(n, 0, granularityOf(n)),
                 outputType(n, n[1].type()));
}

static Exprs dynamicQuantizeLinear(Node &n) {
  Expr flat = n[0].transpose(n[0].order()).reshape(-1);
  Expr low = min(reduce(ReduceKind::Min, flat, {0}), 0).reshape({});
  Expr high = max(reduce(ReduceKind::Max, flat, {0}), 0).reshape({});
  Expr scale = where(equal(low, high), 1, (high - low) / uint8.highest());
  Expr zero = quantize(-low, scale, {}, uint8);
  return {quantize(n[0], scale, convert(zero, float32), uint8), scale, zero};
}

static Expr qLinearConv(Node &n) {
  Expr y = importConv(n, dequantized(n, 0), dequantized(n, 3, {.axis = 0}));
  if (n.has(8))
    y = y + along(convert(n[8], float32) * (n[1] * n[4]), y, 1);
  return requantized(n, y, 6);
}

static Expr qLinearMatMul(Node &n) {
  Expr a = dequantized(n, 0, {.axis = -2});
  return requantized(n, matmul(a, dequantized(n, 3, {.axis = -1})), 6);
}

static Expr qGemm(Node &n) {
  Expr a = dequantized(n, 0);
  Expr y = importGemm(n, a, dequantized(n, 3, {n.getFlag("transB") ? 0 : 1}));
  if (n.has(6))
    y = y + convert(n[6], float32) * (n[1] * n[4]);
  y = y * n.getFloat("alpha", 1);
  return n.has(7) ? requantized(n, y, 7) : y;
}

static Expr convInteger(Node &n) {
  Expr x = centred(n[0], n.optional(2), {});
  return convert(
      round(importConv(n, x, centred(n[1], n.optional(3), {.axis = 0}))),
      int32);
}

static Expr matMulInteger(Node &n) {
  Expr a = centred(n[0], n.optional(2), {.axis = -2});
  return convert(round(matmul(a, centred(n[1], n.optional(3), {.axis = -1}))),
                 int32);
}

template <VectorOp op>
static Expr qLinearBinary(Node &n) {
  return requantized(n, map(op, {dequantized(n, 0), dequantized(n, 3)}), 6);
}

template <bool isGlobal>
static Expr qLinearAveragePool(Node &n) {
  int64_t channels = n.getFlag("channels_last") ? -1 : 1;
  Expr x = moveAxis(dequantized(n, 0), channels, 1);
  Expr y = isGlobal ? mean(x, axesFrom(x, 2)) : importAveragePool(n, x);
  return requantized(n, moveAxis(y, 1, channels), 3);
}

static Expr qLinearConcat(Node &n) {
  Exprs parts;
  for (size_t input = 2; input < n.inputCount(); input += 3)
    parts.push_back(dequantized(n, input));
  return quantized(n, concat(parts, n.getInt("axis")), 0, n[2].type());
}

static Expr qLinearSoftmax(Node &n) {
  Expr x = dequantized(n, 0);
  Shape axes = softmaxAxes(x, n.getInt("axis", -1), n.getInt("opset"));
  return requantized(n, softmax(x, axes), 3);
}

static Expr qLinearLeakyRelu(Node &n) {
  return requantized(n, leakyRelu(n, dequantized(n, 0)), 3);
}

Family quantizationOperators() {
  constexpr StringRef linear =
      "Per tensor, per axis or in blocks, with integers of 2 to 16 bits.";
  constexpr StringRef products =
      "The weights are quantized again, to power terms.";
  constexpr StringRef runtime =
      "What ONNX Runtime's quantizer writes in its QOperator format.";
  return {
      "Quantized models",
      {{"ConvInteger", convInteger, products},
       {"DequantizeLinear", dequantizeLinear, linear},
       {"DynamicQuantizeLinear", dynamicQuantizeLinear},
       {"MatMulInteger", matMulInteger, products},
       {"QLinearConv", qLinearConv, products},
       {"QLinearMatMul", qLinearMatMul, products},
       {"QuantizeLinear", quantizeLinear, linear},
       {"com.microsoft.DequantizeLinear", dequantizeLinear, linear},
       {"com.microsoft.QGemm", qGemm, runtime},
       {"com.microsoft.QLinearAdd", qLinearBinary<VectorOp::Add>, runtime},
       {"com.microsoft.QLinearAveragePool", qLinearAveragePool<false>, runtime},
       {"com.microsoft.QLinearConcat", qLinearConcat, runtime},
       {"com.microsoft.QLinearGlobalAveragePool", qLinearAveragePool<true>,
        runtime},
       {"com.microsoft.QLinearLeakyRelu", qLinearLeakyRelu, runtime},
       {"com.microsoft.QLinearMul", qLinearBinary<VectorOp::Mul>, runtime},
       {"com.microsoft.QLinearSigmoid",
        [](Node &n) { return requantized(n, sigmoid(dequantized(n, 0)), 3); },
        runtime},
       {"com.microsoft.QLinearSoftmax", qLinearSoftmax, runtime},
       {"com.microsoft.QuantizeLinear", quantizeLinear, linear}}};
}

} // namespace npu::frontend
