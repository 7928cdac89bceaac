// Random operators. Each is a formula of a further input, which the host fills
// with standard normal or uniform values.
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

namespace npu::frontend {

static Expr draw(Node &n, Distribution distribution, ArrayRef<int64_t> shape) {
  // ONNX leaves the generator open, so a node's seed fixes no values.
  n.ignore({"seed"});
  return n.randomInput(distribution, shape);
}

static Expr asType(Node &n, const Expr &x, Scalar fallback) {
  return convert(x, n.hasAttribute("dtype") ? scalarOf(n.getInt("dtype"))
                                            : fallback);
}

template <Distribution distribution, bool isLike>
static Expr randomTensor(Node &n) {
  Expr x = draw(n, distribution, isLike ? n[0].shape() : n.getInts("shape"));
  bool isNormal = distribution == Distribution::Normal;
  double offset = n.getFloat(isNormal ? "mean" : "low", 0);
  double scale =
      isNormal ? n.getFloat("scale", 1) : n.getFloat("high", 1) - offset;
  return asType(n, x * scale + offset, isLike ? n[0].type() : float32);
}

static Expr bernoulli(Node &n) {
  return asType(n, draw(n, Distribution::Uniform, n[0].shape()) < n[0],
                n[0].type());
}

/// Counts the classes whose running share is at most a uniform value.
static Expr multinomial(Node &n) {
  if (n[0].rank() != 2)
    refuse("expected a matrix, got the shape {0}", str(n[0].shape()));
  Expr shares =
      n.call("CumSum", {softmax(n[0], 1), n.graph().full({}, 1, int64)})[0];
  int64_t classes = shares.size(1);
  Expr points = draw(n, Distribution::Uniform,
                     {n[0].size(0), n.getInt("sample_size", 1)}) *
                slice(shares, 1, {classes - 1, 1});
  Expr passed =
      unsqueeze(slice(shares, 1, {0, classes - 1}), 1) <= unsqueeze(points, 2);
  return asType(n, squeeze(sum(convert(passed, int32), 2), 2), int32);
}

Family randomOperators() {
  using enum Distribution;
  constexpr StringRef note =
      "Each reads [a further input](importing.md#random-operators), which the "
      "host fills from its own seed.";
  return {"Random values",
          {{"Bernoulli", bernoulli, note},
           {"Multinomial", multinomial, note},
           {"RandomNormal", randomTensor<Normal, false>, note},
           {"RandomNormalLike", randomTensor<Normal, true>, note},
           {"RandomUniform", randomTensor<Uniform, false>, note},
           {"RandomUniformLike", randomTensor<Uniform, true>, note}}};
}

} // namespace npu::frontend
