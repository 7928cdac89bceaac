// Functions that the vector unit lacks, from those that it has.
#include "Builder/Builder.h"

namespace npu::frontend {

// The form with tanh is quicker, but loses small results. --npu-simplify
// switches to it where no output would show the loss.
Expr sigmoid(const Expr &x) { return 1 / (exp(-x) + 1); }

// Near zero, adding or taking 1 would lose digits, so these use a series of
// four terms there. Within this range its relative error is about 2^-22 or
// less.
static constexpr double seriesRange = 0x1p-5;

Expr log1p(const Expr &x) {
  Expr series = (((x * -0.25 + 1.0 / 3) * x - 0.5) * x + 1) * x;
  return where(abs(x) < seriesRange, series, log(x + 1));
}

Expr expm1(const Expr &x) {
  Expr series = (((x * (1.0 / 24) + 1.0 / 6) * x + 0.5) * x + 1) * x;
  return where(abs(x) < seriesRange, series, exp(x) - 1);
}

Expr withSignOf(const Expr &x, const Expr &magnitude) {
  return where(x < 0, -magnitude, magnitude);
}

static Expr wholePower(const Expr &x, int64_t exponent) {
  if (exponent < 0)
    return 1 / wholePower(x, -exponent);
  if (exponent <= 1)
    return exponent == 1 ? x : x.graph().full(x.shape(), 1, x.type());
  Expr even = wholePower(x * x, exponent / 2);
  return exponent % 2 == 0 ? even : even * x;
}

static Expr anyPower(const Expr &x, const Expr &y) {
  Expr magnitude = where(equal(abs(x), 1), 1, exp(y * log(abs(x))));
  Expr half = y * 0.5;
  Expr sign = where(equal(floor(half), half), 1,
                    where(equal(floor(y), y), -1, std::nan("")));
  return where(equal(y, 0), 1, where(x < 0, magnitude * sign, magnitude));
}

Expr pow(const Expr &x, In exponent) {
  // Repeated squaring takes at most 18 multiplications up to this exponent.
  constexpr double mostByMultiplying = 1024;
  Expr y =
      exponent.tensor ? exponent.tensor : x.graph().full({}, exponent.number);
  Shape shape = broadcastShapes(x.shape(), y.shape());
  if (x.isConstant() && y.isConstant() && !x.isSaturated()) {
    std::vector<double> bases = broadcast(x, shape).values();
    std::vector<double> powers = broadcast(y, shape).values();
    return x.graph().tabulate(shape, x.type(), [&](int64_t index) {
      return std::pow(bases[index], powers[index]);
    });
  }
  bool isScalar = y.isConstant() && y.count() == 1;
  double power = isScalar ? y.values()[0] : std::nan("");
  if (power == std::floor(power) && std::abs(power) <= mostByMultiplying)
    return wholePower(x, static_cast<int64_t>(power)).reshape(shape);
  if (!x.type().isFloat())
    refuse("an integer's exponent must be one whole constant, of at most {0}",
           mostByMultiplying);
  if (std::abs(power) == 0.5)
    return (power > 0 ? sqrt(x) : 1 / sqrt(x)).reshape(shape);
  if (isScalar && power != std::floor(power))
    return exp(log(x) * y);
  return anyPower(x, convert(y, x.type()));
}

Expr mean(const Expr &x, ArrayRef<int64_t> axes) {
  Expr total = sum(x, axes);
  int64_t length = x.count() / std::max<int64_t>(total.count(), 1);
  return length == 1 ? total : total / length;
}

// The reducer does not multiply, so each axis is halved again and again.
Expr product(const Expr &x, ArrayRef<int64_t> axes) {
  Expr result = x;
  for (int64_t axis : normalizedAxes(axes, x.rank()))
    while (result.size(axis) != 1) {
      int64_t size = result.size(axis);
      int64_t half = std::max<int64_t>((size + 1) / 2, 1);
      Expr even = pad(result, axis, 0, 2 * half - size, 1);
      result = slice(even, axis, {0, half}) * slice(even, axis, {half, half});
    }
  return result;
}

Expr softmax(const Expr &x, ArrayRef<int64_t> axes) {
  Expr rows = storedForReducing(x, axes);
  Expr powers = exp(rows - reduce(ReduceKind::Max, rows, axes));
  return powers * (1 / sum(powers, axes));
}

Expr argReduce(ReduceKind kind, const Expr &x, int64_t axis, bool last) {
  int64_t size = x.size(axis);
  Expr rows = storedForReducing(x, axis);
  Expr found = equal(rows, reduce(kind, rows, axis));
  Expr index = x.graph().iota(size, x.axis(axis), x.rank());
  // A row with a NaN finds nothing, and still gives an index within it.
  return reduce(last ? ReduceKind::Max : ReduceKind::Min,
                where(found, index, last ? 0 : size - 1), axis);
}

} // namespace npu::frontend
