// Models whose weights are stored as integers, and whose neurons are rounded
// with a scale that each run finds.
#include "Onnx/Operators/Quantization.h"

namespace npu::frontend {

static Exprs dynamicQuantizeLinear(Node &n) {
  GraphBuilder &graph = n.graph();
  if (n.mayDropRounding() && !n[0].isConstant()) {
    Steps unit{graph.full({}, 1), graph.full({}, 0), uint8};
    n.dropRounding(unit);
    return {n[0], unit.scale, graph.full({}, 0, uint8)};
  }
  Expr flat = n[0].transpose(n[0].order()).reshape(-1);
  Expr low = min(reduce(ReduceKind::Min, flat, {0}), 0).reshape({});
  Expr high = max(reduce(ReduceKind::Max, flat, {0}), 0).reshape({});
  Expr scale = where(equal(low, high), 1, (high - low) / uint8.highest());
  Expr zero = quantize(-low, scale, {}, uint8);
  return {quantize(n[0], scale, convert(zero, float32), uint8), scale, zero};
}

/// After a rounding that was dropped the sums are not whole, and only a Cast to
/// floats reads them.
static Expr integerSums(Node &n, const Expr &sums) {
  return n.droppedSteps(0) || n.droppedSteps(1) ? sums
                                                : convert(round(sums), int32);
}

static Expr convInteger(Node &n) {
  Expr x = centred(n[0], n.optional(2), {});
  return integerSums(
      n, importConv(n, x, centred(n[1], n.optional(3), {.axis = 0})));
}

static Expr matMulInteger(Node &n) {
  Expr a = centred(n[0], n.optional(2), {.axis = -2});
  return integerSums(n, matmul(a, centred(n[1], n.optional(3), {.axis = -1})));
}

static Expr withBias(const Expr &y, const Expr &bias) {
  return bias ? y + bias : y;
}

static Expr matMulIntegerToFloat(Node &n) {
  Expr a = dequantize(n[0], n[2], n.optional(4), {.axis = -2});
  return withBias(
      matmul(a, dequantize(n[1], n[3], n.optional(5), {.axis = -1})),
      n.optional(6));
}

static Expr dynamicQuantizeMatMul(Node &n) {
  Expr weights = dequantize(n[1], n[2], n.optional(3), {.axis = -1});
  if (n.dropsInnerRounding())
    return withBias(matmul(n[0], weights), n.optional(4));
  // The scale comes last, so that the product reads whole numbers.
  Exprs parts = n.call("DynamicQuantizeLinear", n[0]);
  return withBias(matmul(centred(parts[0], parts[2], {}), weights) * parts[1],
                  n.optional(4));
}

static Exprs dynamicQuantizeLstm(Node &n) {
  if (!n.dropsInnerRounding())
    refuse("--keep-rounding cannot keep the roundings within this operator");
  // Each matrix is transposed, with a scale for each direction or for each
  // column.
  for (size_t input : {1, 2}) {
    Shape shape{n[input].size(0), 1, -1};
    Expr scale = n[6 + 2 * input].reshape(shape),
         zero = n[7 + 2 * input].reshape(shape);
    n.setInput(input, moveAxis(dequantize(n[input], scale, zero), 1, 2));
  }
  return importAs("LSTM", n);
}

Family dynamicQuantizationOperators() {
  constexpr StringRef note = "The weights are quantized again, to power terms.";
  return {"Dynamically quantized models",
          {{"ConvInteger", convInteger, note},
           {"DynamicQuantizeLinear", dynamicQuantizeLinear},
           {"MatMulInteger", matMulInteger, note},
           {"com.microsoft.DynamicQuantizeLSTM", dynamicQuantizeLstm, note},
           {"com.microsoft.DynamicQuantizeMatMul", dynamicQuantizeMatMul, note},
           {"com.microsoft.MatMulIntegerToFloat", matMulIntegerToFloat, note}}};
}

} // namespace npu::frontend
