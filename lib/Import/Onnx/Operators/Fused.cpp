// What ONNX Runtime's optimizer makes of several operators, other than
// attention.
#include "Onnx/Operators/Quantization.h"

namespace npu::frontend {

/// The operator that the attribute `activation` names, with these attributes.
static Expr activated(Node &n, const Expr &x,
                      ArrayRef<Node::FloatAttribute> attributes) {
  if (!n.hasAttribute("activation"))
    return x;
  std::string name = n.getString("activation");
  if (!llvm::is_contained({"Elu", "HardSigmoid", "HardSwish", "LeakyRelu",
                           "Relu", "Selu", "Sigmoid", "Softplus", "Softsign",
                           "Tanh", "ThresholdedRelu"},
                          name))
    refuse("the activation '{0}' is not supported", name);
  return n.call(name, x, attributes)[0];
}

static Expr fusedConv(Node &n) {
  Expr y = importAs("Conv", n)[0];
  if (n.has(3))
    y = y + n[3];
  std::vector<double> values = n.getFloats("activation_params");
  if (values.size() > 2)
    refuse("expected at most 2 values in 'activation_params', got {0}",
           values.size());
  if (values.size() == 2 && n.getString("activation") == "Clip")
    return clamp(y, values[0], values[1]);
  SmallVector<Node::FloatAttribute> attributes;
  for (auto [name, value] : llvm::zip(std::array{"alpha", "beta"}, values))
    attributes.emplace_back(name, value);
  return activated(n, y, attributes);
}

static Expr fusedGemm(Node &n) {
  SmallVector<Node::FloatAttribute> attributes;
  for (StringRef name :
       {"activation_alpha", "activation_beta", "activation_gamma"})
    if (n.hasAttribute(name))
      attributes.emplace_back(name.split('_').second, n.getFloat(name));
  return activated(n, importAs("Gemm", n)[0], attributes);
}

static Expr fusedMatMul(Node &n) {
  auto operand = [&](size_t input, StringRef batchFlag, StringRef flag) {
    Expr x = n.getFlag(batchFlag) ? moveAxis(n[input], 0, -2) : n[input];
    return n.getFlag(flag) && x.rank() > 1 ? moveAxis(x, -1, -2) : x;
  };
  Expr a = operand(0, "transBatchA", "transA");
  return matmul(a, operand(1, "transBatchB", "transB")) *
         n.getFloat("alpha", 1);
}

template <bool byTanh>
static Expr biasGelu(Node &n) {
  return gelu(n.has(1) ? n[0] + n[1] : n[0], byTanh);
}

static Expr quickGelu(Node &n) {
  return n.call("Swish", n[0], {{"alpha", n.getFloat("alpha", 1.702)}})[0];
}

static Exprs normalized(Node &n, StringRef type, ArrayRef<Expr> arguments) {
  return n.call(type, arguments, {{"epsilon", n.getFloat("epsilon", 1e-12)}});
}

template <bool isSimplified>
static Exprs skipLayerNormalization(Node &n) {
  size_t bias = isSimplified ? 3 : 4;
  // The bias goes first, so that it joins the product before.
  Expr total = (n.has(bias) ? n[0] + n[bias] : n[0]) + n[1];
  Exprs results =
      isSimplified
          ? normalized(n, "RMSNormalization", {total, n[2]})
          : normalized(n, "LayerNormalization", {total, n[2], n.optional(3)});
  results.resize(3);
  results.push_back(total);
  return results;
}

/// `positions` may be null, for 0, 1, 2 and so on.
static Exprs embedAndNormalize(Node &n, const Expr &positions) {
  n.ignore({"mask_index_type"});
  Expr tokens = n[0];
  auto rows = [&](size_t table, const Expr &indices) {
    return take(n[table], 0,
                requireWithin(indices, {0, n[table].size(0) - 1}, "indices"));
  };
  Expr total =
      rows(2, tokens) +
      rows(3, positions ? positions : n.graph().iota(tokens.size(1), 1, 2));
  if (n.has(1))
    total = total + rows(4, n[1]);
  Expr lengths = n.has(7) ? squeeze(sum(convert(equal(n[7], 1), int32), 1), 1)
                          : n.graph().full(tokens.size(0), 0, int32);
  return {normalized(n, "LayerNormalization", {total, n[5], n[6]})[0], lengths,
          total};
}

static Exprs qEmbedLayerNormalization(Node &n) {
  // Its five tensors of weights come first, then their scales, and then their
  // zero points.
  for (size_t input = 2; input < 7; ++input)
    if (n.has(input))
      n.setInput(input, dequantize(n[input], n[input + 6], n[input + 11]));
  return embedAndNormalize(n, {});
}

static Expr nhwcMaxPool(Node &n) {
  n.setInput(0, moveAxis(n[0], -1, 1));
  return moveAxis(importAs("MaxPool", n)[0], 1, -1);
}

Family fusedOperators() {
  return {
      "ONNX Runtime's fusions",
      {{"SimplifiedLayerNormalization",
        [](Node &n) { return importAs("RMSNormalization", n); }},
       {"com.microsoft.BiasGelu", biasGelu<false>},
       {"com.microsoft.EmbedLayerNormalization",
        [](Node &n) { return embedAndNormalize(n, n.optional(8)); }},
       {"com.microsoft.FastGelu", biasGelu<true>},
       {"com.microsoft.FusedConv", fusedConv},
       {"com.microsoft.FusedGemm", fusedGemm},
       {"com.microsoft.FusedMatMul", fusedMatMul},
       {"com.microsoft.Gelu",
        [](Node &n) { return gelu(n[0], /*byTanh=*/false); }},
       {"com.microsoft.NhwcMaxPool", nhwcMaxPool},
       {"com.microsoft.QEmbedLayerNormalization", qEmbedLayerNormalization},
       {"com.microsoft.QuickGelu", quickGelu},
       {"com.microsoft.SkipLayerNormalization", skipLayerNormalization<false>},
       {"com.microsoft.SkipSimplifiedLayerNormalization",
        skipLayerNormalization<true>},
       {"com.microsoft.TransposeMatMul", fusedMatMul}}};
}

} // namespace npu::frontend
