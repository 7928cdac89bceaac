// Fourier transforms, as matrix products, and their windows.
#include "Onnx/Table.h"
#include "Onnx/Tensors.h"

#include <numbers>

namespace npu::frontend {

static constexpr double turn = 2 * std::numbers::pi;

/// `[bins, 2, length, parts]`: the real and the imaginary part of each bin,
/// from a signal of one part or two.
static Expr fourierBasis(GraphBuilder &graph, int64_t bins, int64_t length,
                         int64_t parts, bool inverse) {
  if (length < 1 || parts < 1 || parts > 2)
    refuse("cannot transform {0} samples of {1} parts", length, parts);
  return graph.tabulate({bins, 2, length, parts}, float32, [&](int64_t index) {
    int64_t part = index % parts, time = index / parts % length;
    int64_t row = index / parts / length, bin = row / 2;
    double angle = (inverse ? turn : -turn) * (bin * time % length) / length;
    double value = part == row % 2 ? std::cos(angle)
                   : part == 0     ? std::sin(angle)
                                   : -std::sin(angle);
    return inverse ? value / length : value;
  });
}

static Expr dft(Node &n) {
  int64_t axis = n.opset() < 20 ? n.getInt("axis", 1)
                 : n.has(2)     ? n.integer(2)
                                : -2;
  bool inverse = n.getFlag("inverse"), oneSided = n.getFlag("onesided");
  if (inverse && oneSided)
    refuse("the one-sided inverse is not supported");
  Expr x = moveAxis(n[0], axis, -2);
  int64_t length = n.has(1) ? n.integer(1) : x.size(-2);
  int64_t bins = oneSided ? length / 2 + 1 : length,
          depth = length * x.size(-1);
  Expr basis = fourierBasis(n.graph(), bins, length, x.size(-1), inverse);
  Expr y = contract(pad(x, -2, 0, length - x.size(-2)).reshape({-1, depth}),
                    basis.reshape({-1, depth}));
  return moveAxis(y.reshape(join({ArrayRef(x.shape()).drop_back(2), bins, 2})),
                  -2, axis);
}

/// A strided convolution, so that overlapping frames are not copied.
static Expr stft(Node &n) {
  Expr x = n[0].rank() == 2 ? unsqueeze(n[0], 2) : n[0];
  int64_t length = n.has(3)   ? n.integer(3)
                   : n.has(2) ? n[2].count()
                              : x.size(1);
  int64_t bins = n.getFlag("onesided", true) ? length / 2 + 1 : length;
  Expr basis = fourierBasis(n.graph(), bins, length, x.size(2), false);
  if (n.has(2))
    basis = basis * along(n[2], basis, 2);
  Expr y = conv(moveAxis(x, 2, 1),
                moveAxis(basis.reshape({2 * bins, length, -1}), 2, 1),
                Sliding{length, n.integer(1)}, 1);
  return moveAxis(y, 1, 2).reshape({x.size(0), -1, bins, 2});
}

static Expr cosineWindow(Node &n, double first, double second,
                         double third = 0) {
  int64_t size = n.integer(0),
          period = n.getFlag("periodic", true) ? size : size - 1;
  Expr window = n.graph().tabulate(size, float32, [&](int64_t index) {
    double angle = turn * index / period;
    return first - second * std::cos(angle) + third * std::cos(2 * angle);
  });
  return convert(window, scalarOf(n.getInt("output_datatype", 1)));
}

static Expr hammingWindow(Node &n) {
  if (n.opset() < 29)
    return cosineWindow(n, 25.0 / 46, 21.0 / 46);
  return cosineWindow(n, n.getFloat("alpha", 0.54), n.getFloat("beta", 0.46));
}

Family signalOperators() {
  return {"Signals",
          {{"BlackmanWindow",
            [](Node &n) { return cosineWindow(n, 0.42, 0.5, 0.08); }},
           {"DFT", dft, "Not the one-sided inverse."},
           {"HammingWindow", hammingWindow},
           {"HannWindow", [](Node &n) { return cosineWindow(n, 0.5, 0.5); }},
           {"STFT", stft}}};
}

} // namespace npu::frontend
