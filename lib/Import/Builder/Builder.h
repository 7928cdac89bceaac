// The functions that front ends decompose operators into. They follow NumPy:
// operands broadcast, and negative axes count from the end. Each function
// refuses operands that do not fit.
#pragma once

#include "Builder/GraphBuilder.h"

#include <cmath>

namespace npu::frontend {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

// Arithmetic.cpp: one operator each.

/// A tensor, or a number that takes the type of the tensor beside it.
struct ExprOrNumber {
  ExprOrNumber(Expr tensor) : tensor(std::move(tensor)) {}
  ExprOrNumber(double number) : number(number) {}
  Expr tensor;
  double number = 0;
};

Shape broadcastShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b);
/// Integers of under 32 bits do not wrap; `wrapped` does that. Run-time checks
/// catch a wider integer that overflows i32, and a division by zero.
Expr map(VectorOp op, ArrayRef<ExprOrNumber> operands);
Expr broadcast(const Expr &x, ArrayRef<int64_t> shape);
/// Between f32 and i32, as the device does it: truncating, and saturating.
Expr reformat(const Expr &x, Scalar type);
/// Keeps the axes, with size 1, as `mean` does.
Expr reduce(ReduceKind kind, const Expr &x, ArrayRef<int64_t> axes);
/// The same tensor, stored so that reductions of these axes need no copy.
Expr storedForReducing(const Expr &x, ArrayRef<int64_t> axes);

using In = const ExprOrNumber &;
inline Expr operator+(In a, In b) { return map(VectorOp::Add, {a, b}); }
inline Expr operator-(In a, In b) { return map(VectorOp::Sub, {a, b}); }
inline Expr operator*(In a, In b) { return map(VectorOp::Mul, {a, b}); }
inline Expr operator/(In a, In b) { return map(VectorOp::Div, {a, b}); }
inline Expr operator&(In a, In b) { return map(VectorOp::And, {a, b}); }
inline Expr operator|(In a, In b) { return map(VectorOp::Or, {a, b}); }
inline Expr operator^(In a, In b) { return map(VectorOp::Xor, {a, b}); }
inline Expr operator<<(In a, In b) { return map(VectorOp::ShiftLeft, {a, b}); }
inline Expr operator>>(In a, In b) { return map(VectorOp::ShiftRight, {a, b}); }
inline Expr operator<(In a, In b) { return map(VectorOp::Less, {a, b}); }
inline Expr operator<=(In a, In b) { return map(VectorOp::LessEqual, {a, b}); }
inline Expr operator>(In a, In b) { return b < a; }
inline Expr operator>=(In a, In b) { return b <= a; }
inline Expr operator-(const Expr &x) { return x * -1; }
inline Expr equal(In a, In b) { return map(VectorOp::Equal, {a, b}); }
inline Expr mulAdd(In a, In b, In c) {
  return map(VectorOp::MulAdd, {a, b, c});
}
inline Expr min(In a, In b) { return map(VectorOp::Min, {a, b}); }
inline Expr max(In a, In b) { return map(VectorOp::Max, {a, b}); }
inline Expr clamp(In x, In low, In high) { return min(max(x, low), high); }
inline Expr where(In c, In a, In b) { return map(VectorOp::Select, {c, a, b}); }
inline Expr abs(const Expr &x) { return map(VectorOp::Abs, {x}); }
inline Expr floor(const Expr &x) { return map(VectorOp::Floor, {x}); }
inline Expr ceil(const Expr &x) { return map(VectorOp::Ceil, {x}); }
inline Expr round(const Expr &x) { return map(VectorOp::Round, {x}); }
inline Expr exp(const Expr &x) { return map(VectorOp::Exp, {x}); }
inline Expr log(const Expr &x) { return map(VectorOp::Log, {x}); }
inline Expr sqrt(const Expr &x) { return map(VectorOp::Sqrt, {x}); }
inline Expr tanh(const Expr &x) { return map(VectorOp::Tanh, {x}); }
inline Expr erf(const Expr &x) { return map(VectorOp::Erf, {x}); }
inline Expr sin(const Expr &x) { return map(VectorOp::Sin, {x}); }
inline Expr cos(const Expr &x) { return map(VectorOp::Cos, {x}); }
inline Expr sum(const Expr &x, ArrayRef<int64_t> axes) {
  return reduce(ReduceKind::Sum, x, axes);
}

// Conversion.cpp

/// Floats truncate, and integers wrap.
Expr convert(const Expr &x, Scalar type);
/// An integer, modulo the range of its type.
Expr wrapped(const Expr &x);
/// A cast to a 16-bit float does not round at once; this does that rounding.
/// Arithmetic reads the unrounded f32, so half-precision models pay nothing. An
/// operator that converts, rounds or compares must call this first.
Expr roundedToType(const Expr &x);

// Integers.cpp

/// Returns the integers, with a check that they lie in a range. `what` names
/// them in the error, as in "indices".
Expr requireWithin(const Expr &x, IntRange allowed, StringRef what);

// Functions.cpp: formulas that several operators share.

Expr sigmoid(const Expr &x);
Expr log1p(const Expr &x);
Expr expm1(const Expr &x);
Expr withSignOf(const Expr &x, const Expr &magnitude);
Expr pow(const Expr &x, In exponent);
Expr mean(const Expr &x, ArrayRef<int64_t> axes);
Expr product(const Expr &x, ArrayRef<int64_t> axes);
Expr softmax(const Expr &x, ArrayRef<int64_t> axes);
/// Where the maximum or minimum lies along an axis, which is kept.
Expr argReduce(ReduceKind kind, const Expr &x, int64_t axis, bool last);

// Movement.cpp

/// The elements `first`, `first + step` and so on of an axis.
struct Span {
  int64_t first;
  int64_t size;
  int64_t step = 1;
};

/// The shapes, one after another.
Shape join(std::initializer_list<ArrayRef<int64_t>> shapes);
/// Each from 0 on; refuses one that is named twice.
Shape normalizedAxes(ArrayRef<int64_t> axes, int64_t rank);
/// The axes from `first` on, which may be none.
Shape axesFrom(const Expr &x, int64_t first);
Expr withRank(const Expr &x, int64_t rank);
Expr unsqueeze(const Expr &x, ArrayRef<int64_t> axes);
Expr squeeze(const Expr &x, ArrayRef<int64_t> axes);
Expr moveAxis(const Expr &x, int64_t from, int64_t to);
/// A vector or scalar, shaped to broadcast along one axis of `like`.
Expr along(const Expr &vector, const Expr &like, int64_t axis);

SmallVector<Span> wholeSpans(const Expr &x);
Expr slice(const Expr &x, ArrayRef<Span> spans);
Expr slice(const Expr &x, int64_t axis, Span span);
/// One position of an axis, which is dropped.
Expr pick(const Expr &x, int64_t axis, int64_t index);
Expr reverse(const Expr &x, int64_t axis);
Expr concat(ArrayRef<Expr> parts, int64_t axis);
Expr stack(ArrayRef<Expr> parts, int64_t axis);
/// Negative amounts crop.
Expr pad(const Expr &x, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
         double value = 0);
Expr pad(const Expr &x, int64_t axis, int64_t low, int64_t high,
         double value = 0);
/// Replaces an axis by those of `indices`. One out of range gives zeros.
Expr take(const Expr &x, int64_t axis, const Expr &indices);
/// Repeats the whole tensor, or each element, so often along each axis.
Expr tile(const Expr &x, ArrayRef<int64_t> counts);
Expr repeat(const Expr &x, ArrayRef<int64_t> counts);

// Resample.cpp

struct Tap {
  int64_t index;
  double weight;
};
using Taps = SmallVector<Tap, 4>;
/// The taps that make each of the `size` positions of an axis.
struct Resampling {
  int64_t axis;
  int64_t size;
  std::function<Taps(int64_t position)> taps;
};
/// Integers take whole weights.
Expr resample(const Expr &x, ArrayRef<Resampling> axes);

// Products.cpp and Pooling.cpp. Images are [N, C, spatial...], however stored.

/// How a window moves along one axis.
struct Sliding {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t low = 0;
  int64_t high = 0;

  int64_t span() const { return (kernel - 1) * dilation + 1; }
  int64_t positions(int64_t input) const {
    return windowCount(low + input + high, kernel, stride, dilation);
  }
};

/// `[..., M, K]` by `[..., N, K]` gives `[..., M, N]`.
Expr contract(const Expr &a, const Expr &b);
Expr matmul(const Expr &a, const Expr &b);
/// The weights are `[O, C / groups, kernel...]`.
Expr conv(const Expr &x, const Expr &weights, ArrayRef<Sliding> window,
          int64_t groups);
/// The weights are `[C, O / groups, kernel...]`, and the padding is cut from
/// the result. The bias may be null.
Expr convTranspose(const Expr &x, const Expr &weights, const Expr &bias,
                   ArrayRef<Sliding> window, int64_t groups);

/// The shape of the result; refuses a window that does not fit.
Shape windowedShape(const Expr &x, ArrayRef<Sliding> window);
/// What each tap of the window sees, in row-major order of the taps.
SmallVector<Expr> windowTaps(const Expr &x, ArrayRef<Sliding> window,
                             double padding);
Expr pool(ReduceKind kind, const Expr &x, ArrayRef<Sliding> window,
          double scale = 1);
/// For each position, the taps that lie in the image or in the padding of
/// `counted`.
Expr tapCounts(const Expr &x, ArrayRef<Sliding> window,
               ArrayRef<Sliding> counted);
/// Divides by `tapCounts`.
Expr averagePool(const Expr &x, ArrayRef<Sliding> window,
                 ArrayRef<Sliding> counted);

} // namespace npu::frontend
