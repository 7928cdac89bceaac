// Activation functions.
#include "Onnx/Table.h"

#include <numbers>

namespace npu::frontend {

namespace {
enum class Approximation : uint8_t { None, Tanh };
constexpr auto enumNames(Approximation) { return std::array{"none", "tanh"}; }
} // namespace

Expr gelu(const Expr &x, bool byTanh) {
  if (!byTanh)
    return x * (erf(x * std::sqrt(0.5)) * 0.5 + 0.5);
  double slope = std::sqrt(2 / std::numbers::pi);
  return x * (tanh((x * x * (0.044715 * slope) + slope) * x) * 0.5 + 0.5);
}

static Expr gelu(Node &n, const Expr &x) {
  return gelu(x,
              n.getEnum<Approximation>("approximate") == Approximation::Tanh);
}

static Expr softplus(const Expr &x) { return max(x, 0) + log1p(exp(-abs(x))); }

static Expr swish(Node &n, const Expr &x) {
  return x * sigmoid(x * n.getFloat("alpha", 1));
}

static Expr elu(const Expr &x, double alpha) {
  return where(x < 0, expm1(x) * alpha, x);
}

/// With `e = exp(x)`, tanh(log(1 + e)) is `n / (n + 2)` for `n = e * (e + 2)`.
/// That is 1 to the last bit long before `e` would overflow.
static Expr mish(const Expr &x) {
  Expr e = exp(min(x, 20)), n = e * (e + 2);
  return x * (n / (n + 2));
}

Expr leakyRelu(Node &n, const Expr &x) {
  double alpha = n.getFloat("alpha", 0.01);
  if (alpha > 0 && alpha <= 1)
    return max(x, x * alpha);
  return where(x < 0, x * alpha, x);
}

static Expr clip(Node &n) {
  Expr x = n[0];
  if (n.opset() < 11) {
    double most = std::numeric_limits<float>::max();
    return clamp(x, n.getFloat("min", -most), n.getFloat("max", most));
  }
  if (n.has(1))
    x = max(x, n[1].reshape({}));
  return n.has(2) ? min(x, n[2].reshape({})) : x;
}

static Expr shrink(Node &n) {
  Expr x = convert(n[0], float32);
  double bias = n.getFloat("bias", 0), lambda = n.getFloat("lambd", 0.5);
  return convert(where(x < -lambda, x + bias, where(x > lambda, x - bias, 0)),
                 n[0].type());
}

Shape softmaxAxes(const Expr &x, int64_t axis, int64_t opset) {
  return opset < 13 ? axesFrom(x, x.axis(axis)) : Shape{x.axis(axis)};
}

template <Expr (*function)(const Expr &, ArrayRef<int64_t>)>
static Expr overRows(Node &n) {
  int64_t axis = n.getInt("axis", n.opset() < 13 ? 1 : -1);
  return function(n[0], softmaxAxes(n[0], axis, n.opset()));
}

static Expr logSoftmax(const Expr &x, ArrayRef<int64_t> axes) {
  Expr rows = storedForReducing(x, axes);
  Expr shifted = rows - reduce(ReduceKind::Max, rows, axes);
  return shifted - log(sum(exp(shifted), axes));
}

static Expr hardmax(const Expr &x, ArrayRef<int64_t> axes) {
  ArrayRef<int64_t> shape = x.shape();
  Expr rows = x.reshape({elementCount(shape.take_front(axes.front())), -1,
                         elementCount(shape.drop_front(axes.back() + 1))});
  Expr isFirst = equal(x.graph().iota(rows.size(1), 1, 3),
                       argReduce(ReduceKind::Max, rows, 1, /*last=*/false));
  return convert(isFirst, x.type()).reshape(shape);
}

Family activationOperators() {
  return {
      "Activations",
      {{"Celu",
        [](Node &n) {
          double alpha = n.getFloat("alpha", 1);
          return max(n[0], 0) + min(expm1(n[0] / alpha) * alpha, 0);
        }},
       {"Clip", clip},
       {"Elu", [](Node &n) { return elu(n[0], n.getFloat("alpha", 1)); }},
       {"GeGLU", [](Node &n) { return gelu(n, n[0]) * n[1]; }},
       {"Gelu", [](Node &n) { return gelu(n, n[0]); }},
       {"HardSigmoid",
        [](Node &n) {
          Expr scaled = n[0] * n.getFloat("alpha", 0.2);
          return clamp(scaled + n.getFloat("beta", 0.5), 0, 1);
        }},
       {"HardSwish",
        [](Node &n) { return n[0] * clamp(n[0] * (1.0 / 6) + 0.5, 0, 1); }},
       {"Hardmax", overRows<hardmax>},
       {"LeakyRelu", [](Node &n) { return leakyRelu(n, n[0]); }},
       {"LogSoftmax", overRows<logSoftmax>},
       {"Mish", [](Node &n) { return mish(n[0]); }},
       {"PRelu", [](Node &n) { return min(n[0], 0) * n[1] + max(n[0], 0); }},
       {"Relu", [](Node &n) { return max(n[0], 0); }},
       {"Selu",
        [](Node &n) {
          Expr unscaled = elu(n[0], n.getFloat("alpha", 1.6732632423543772));
          return unscaled * n.getFloat("gamma", 1.0507009873554805);
        }},
       {"Shrink", shrink},
       {"Sigmoid", [](Node &n) { return sigmoid(n[0]); }},
       {"Softmax", overRows<softmax>},
       {"Softplus", [](Node &n) { return softplus(n[0]); }},
       {"Softsign", [](Node &n) { return n[0] / (abs(n[0]) + 1); }},
       {"SwiGLU", [](Node &n) { return swish(n, n[0]) * n[1]; }},
       {"Swish", [](Node &n) { return swish(n, n[0]); }},
       {"Tanh", [](Node &n) { return tanh(n[0]); }},
       {"ThresholdedRelu", [](Node &n) {
          return where(n[0] > n.getFloat("alpha", 1), n[0], 0);
        }}}};
}

} // namespace npu::frontend
