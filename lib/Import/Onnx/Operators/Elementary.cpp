// Powers, logarithms, and circular and hyperbolic functions, each with a small
// relative error over its whole domain.
#include "Onnx/Table.h"

#include <numbers>

namespace npu::frontend {

/// Abramowitz and Stegun's formula 4.4.49, which is good to 2e-8 from 0 to 1.
static Expr atan(const Expr &x) {
  Expr size = abs(x), reduced = min(size, 1 / size);
  Expr square = reduced * reduced, series = square * 0.0028662257;
  for (double term : {-0.0161657367, 0.0429096138, -0.0752896400, 0.1065626393,
                      -0.1420889944, 0.1999355085, -0.3333314528})
    series = (series + term) * square;
  Expr angle = (series + 1) * reduced;
  return withSignOf(x, where(size > 1, std::numbers::pi / 2 - angle, angle));
}

/// From here on, asinh and acosh are log(2x), and the square of x may overflow.
static constexpr double largeArgument = 1e9;

static Expr asinh(const Expr &x) {
  Expr size = abs(x), square = size * size;
  Expr moderate = log1p(size + square / (sqrt(square + 1) + 1));
  return withSignOf(
      x, where(size > largeArgument, log(size) + std::numbers::ln2, moderate));
}

static Expr acosh(const Expr &x) {
  Expr excess = x - 1;
  Expr moderate = log1p(excess + sqrt(excess) * sqrt(x + 1));
  return where(x > largeArgument, log(x) + std::numbers::ln2, moderate);
}

static Expr cosh(const Expr &x) {
  // exp(|x|) / 2 is still finite for some x where exp(|x|) overflows.
  Expr root = exp(abs(x) * 0.5), half = root * 0.5 * root;
  return half + 0.25 / half;
}

static Expr sinh(const Expr &x) { return tanh(x) * cosh(x); }

template <Expr (*function)(const Expr &)>
static Expr unary(Node &n) {
  return function(n[0]);
}

Family elementaryOperators() {
  return {
      "Elementary functions",
      {{"Acos",
        [](Node &n) { return atan(sqrt((1 - n[0]) / (1 + n[0]))) * 2; }},
       {"Acosh", unary<acosh>},
       {"Asin",
        [](Node &n) { return atan(n[0] / sqrt((1 - n[0]) * (1 + n[0]))); }},
       {"Asinh", unary<asinh>},
       {"Atan", unary<atan>},
       {"Atanh", [](Node &n) { return (log1p(n[0]) - log1p(-n[0])) * 0.5; }},
       {"Cos", unary<cos>},
       {"Cosh", unary<cosh>},
       {"Erf", unary<erf>},
       {"Exp", unary<exp>},
       {"Expm1", unary<expm1>},
       {"Log", unary<log>},
       {"Log1p", unary<log1p>},
       {"Pow", [](Node &n) { return pow(n[0], n[1]); },
        "An integer's exponent is one whole constant."},
       {"Sin", unary<sin>},
       {"Sinh", unary<sinh>},
       {"Sqrt", unary<sqrt>},
       {"Tan", [](Node &n) { return sin(n[0]) / cos(n[0]); }}}};
}

} // namespace npu::frontend
