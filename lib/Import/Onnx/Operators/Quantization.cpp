// Models that are already quantized, with scales that they store. The
// arithmetic between their roundings is in floats. Those are kept to the bit,
// unless QuantizedPairs finds that they may go.
#include "Onnx/Operators/Quantization.h"

#include "Onnx/Tensors.h"

namespace npu::frontend {

Expr Granularity::spread(const Expr &values, const Expr &x) const {
  if (block <= 0)
    return values.rank() > 1 && values.count() > 1 ? values
                                                   : along(values, x, axis);
  Shape counts(values.rank(), 1);
  counts[values.axis(axis)] = std::min(block, x.size(axis));
  return slice(repeat(values, counts), axis, {0, x.size(axis)});
}

Expr centred(const Expr &q, const Expr &zero, Granularity by) {
  Expr x = convert(q, float32);
  return zero ? x - by.spread(convert(zero, float32), q) : x;
}

Expr dequantize(const Expr &q, const Expr &scale, const Expr &zero,
                Granularity by) {
  return centred(q, zero, by) * by.spread(scale, q);
}

static bool areEqual(const Expr &a, const Expr &b) {
  return a.isConstant() && b.isConstant() && a.values() == b.values();
}

static Expr zeroPoint(Node &n, size_t input) {
  return n.has(input) ? convert(n[input], float32) : n.graph().full({}, 0);
}

/// Of an input, with its scale and zero point in the two after it.
static Expr dequantized(Node &n, size_t input, Granularity by = {}) {
  Expr q = n[input], scale = n[input + 1];
  // Where its rounding was dropped, the input has the real values already.
  if (const Steps *steps = n.droppedSteps(input)) {
    if (areEqual(steps->scale, scale) &&
        areEqual(steps->zero, zeroPoint(n, input + 2)))
      return q;
    q = q / steps->scale + steps->zero;
  }
  return dequantize(q, scale, n.optional(input + 2), by);
}

Expr quantize(const Expr &x, const Expr &scale, const Expr &zero, Scalar type) {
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
  Expr scale = n[input], zero = zeroPoint(n, input + 1);
  if (n.has(input + 1))
    type = n[input + 1].type();
  // A network with fewer bits was trained with its rounding, and relies on it.
  bool isFine = !type.isFloat() && (type.bits == 8 || type.bits == 16);
  if (n.mayDropRounding() && !x.isConstant() && isFine && zero.count() == 1 &&
      scale.count() == 1 && scale.isConstant() && scale.values()[0] > 0) {
    Steps steps{scale.reshape({}), zero.reshape({}), type};
    n.dropRounding(steps);
    // The clamp stays, since quantizers leave a ReLU to it.
    return clamp(x, (type.lowest() - steps.zero) * steps.scale,
                 (type.highest() - steps.zero) * steps.scale);
  }
  return quantize(x, by.spread(scale, x),
                  n.has(input + 1) ? by.spread(zero, x) : Expr(), type);
}

static Scalar integerType(Node &n, size_t input) {
  const Steps *steps = n.droppedSteps(input);
  return steps ? steps->type : n[input].type();
}

/// As the first input is, where no zero point says otherwise.
static Expr requantized(Node &n, const Expr &y, size_t input) {
  return quantized(n, y, input, integerType(n, 0));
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

static Expr qLinearConv(Node &n) {
  int64_t channels = n.getFlag("channels_last") ? -1 : 1;
  Expr x = moveAxis(dequantized(n, 0), channels, 1);
  Expr y = importConv(n, x, dequantized(n, 3, {.axis = 0}));
  if (n.has(8))
    y = y + along(convert(n[8], float32) * (n[1] * n[4]), y, 1);
  return requantized(n, moveAxis(y, 1, channels), 6);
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
  return quantized(n, concat(parts, n.getInt("axis")), 0, integerType(n, 2));
}

static Expr qLinearSoftmax(Node &n) {
  Expr x = dequantized(n, 0);
  Shape axes = softmaxAxes(x, n.getInt("axis", -1), n.getInt("opset"));
  return requantized(n, softmax(x, axes), 3);
}

static Expr qLinearLeakyRelu(Node &n) {
  return requantized(n, leakyRelu(n, dequantized(n, 0)), 3);
}

static Expr qLinearWhere(Node &n) {
  Expr chosen = dequantized(n, 1);
  return quantized(n, where(n[0], chosen, dequantized(n, 4)), 7,
                   integerType(n, 1));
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
      {{"DequantizeLinear", dequantizeLinear, linear},
       {"QLinearConv", qLinearConv, products},
       {"QLinearMatMul", qLinearMatMul, products},
       {"QuantizeLinear", quantizeLinear, linear},
       {"com.microsoft.DequantizeLinear", dequantizeLinear, linear},
       {"com.microsoft.QGemm", qGemm, runtime},
       {"com.microsoft.QLinearAdd", qLinearBinary<VectorOp::Add>, runtime},
       {"com.microsoft.QLinearAveragePool", qLinearAveragePool<false>, runtime},
       {"com.microsoft.QLinearConcat", qLinearConcat, runtime},
       {"com.microsoft.QLinearConv", qLinearConv, runtime},
       {"com.microsoft.QLinearGlobalAveragePool", qLinearAveragePool<true>,
        runtime},
       {"com.microsoft.QLinearLeakyRelu", qLinearLeakyRelu, runtime},
       {"com.microsoft.QLinearMul", qLinearBinary<VectorOp::Mul>, runtime},
       {"com.microsoft.QLinearSigmoid",
        [](Node &n) { return requantized(n, sigmoid(dequantized(n, 0)), 3); },
        runtime},
       {"com.microsoft.QLinearSoftmax", qLinearSoftmax, runtime},
       {"com.microsoft.QLinearWhere", qLinearWhere, runtime},
       {"com.microsoft.QuantizeLinear", quantizeLinear, linear}}};
}

} // namespace npu::frontend
