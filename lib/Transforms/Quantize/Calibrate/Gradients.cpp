// The derivative of each operator.
#include "Calibrate/Gradients.h"

#include "Common/Approximation.h"
#include "npu/Dialect/Npu/Visitor.h"
#include "npu/Interpreter/Windows.h"
#include "npu/Numerics/Strides.h"

#include <cmath>
#include <numbers>
#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

Gradients::Gradients(const Interpreter &interpreter, Inputs inputs)
    : interpreter(interpreter) {
  interpreter.run(std::move(inputs), [&](Value value, const Tensor &tensor) {
    tensors[value] = tensor;
  });
}

const Tensor *Gradients::tensorAt(Value value) const {
  const Tensor *constant = interpreter.constant(value);
  return constant ? constant : &tensors.at(value);
}

Floats Gradients::valuesOf(Value value) const {
  return tensorAt(value)->toFloats();
}

void Gradients::makeUnsure(const Postprocessing &postprocessing,
                           float logitScale, ReducerShape reducer) {
  for (Value value : postprocessing.logits)
    tensors[value] = scaleLogits(tensors[value], logitScale);
  for (Operation *op : postprocessing.ops)
    tensors[op->getResult(0)] = evaluate(
        op,
        llvm::map_to_vector(op->getOperands(),
                            [&](Value value) { return tensorAt(value); }),
        reducer);
}

MutableArrayRef<float> Gradients::of(Value value) {
  Floats &gradient = gradients[value];
  gradient.resize(sizeOf(value));
  return gradient;
}

/// Also clears what is not finite, such as the derivative of a root at zero.
static void addSquares(MutableArrayRef<float> gradient, int64_t channels,
                       std::vector<double> &squares) {
  squares.resize(channels);
  withSimd(bestSimd(), [=, sums = squares.data()] {
    for (float *row = gradient.begin(); row != gradient.end(); row += channels)
      for (int64_t n = 0; n < channels; ++n) {
        // Subnormal numbers would slow every product after them.
        float magnitude = std::abs(row[n]);
        row[n] = magnitude < INFINITY && magnitude > 1e-25F ? row[n] : 0;
        sums[n] += double{row[n]} * row[n];
      }
  });
}

Floats Gradients::finish(Value value) {
  Floats gradient = std::exchange(gradients[value], {});
  if (gradient.empty())
    return gradient;
  addSquares(gradient, channelsOf(value), squares.tensors[value]);
  Floats elements = valuesOf(value);
  addSquares(elements, channelsOf(value), squares.weights[value]);
  if (allowsRowScales(value)) {
    Floats errors = elements;
    roundRows(errors, channelsOf(value));
    for (auto [error, element, share] : llvm::zip(errors, elements, gradient))
      error = (error - element) * share;
    addSquares(errors, channelsOf(value), squares.rows[value]);
  }
  std::ranges::transform(elements, gradient, elements.begin(),
                         std::multiplies());
  addSquares(elements, channelsOf(value), squares.weighted[value]);
  return gradient;
}

void Gradients::propagate(ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::reverse(ops))
    if (Floats gradient = finish(op->getResult(0)); !gradient.empty())
      through(op, std::move(gradient));
  for (Value value : llvm::to_vector(llvm::make_first_range(gradients)))
    finish(value);
}

/// Whether it is `x - floor(x)`, as in interpolation. Its slope is 1, where the
/// average slopes of its two terms would cancel.
static bool isFraction(ElementwiseOp op) {
  if (op.getKind() != VectorOp::Sub)
    return false;
  auto whole = op->getOperand(1).getDefiningOp<ElementwiseOp>();
  return whole && whole.getKind() == VectorOp::Floor &&
         whole->getOperand(0) == op->getOperand(0);
}

void Gradients::through(Operation *op, Floats gradient) {
  auto clamped = dyn_cast<ClampedOpInterface>(op);
  if (Clamp clamp = clamped ? clamped.getClamp() : Clamp(); clamp != Clamp()) {
    Floats results = valuesOf(op->getResult(0));
    withSimd(
        bestSimd(), [=, all = MutableArrayRef(gradient), y = results.data()] {
          for (size_t n = 0; n < all.size(); ++n)
            all.data()[n] *= float(y[n] > clamp.low) * float(y[n] < clamp.high);
        });
  }
  if (!isa<ProductOpInterface>(op) &&
      llvm::all_of(op->getOperands(), isConstant))
    return;
  visitOperator(
      op, [](ConstantOp) {},
      [&](ProductOpInterface product) {
        throughProduct(product, std::move(gradient));
      },
      [&](ElementwiseOp elementwise) {
        if (!isFraction(elementwise))
          return throughElementwise(elementwise, gradient);
        for (auto [sum, share] : llvm::zip(of(op->getOperand(0)), gradient))
          sum += share;
      },
      [&](LookupOp lookup) {
        PiecewiseLinear function = lookup.getFunction().getSegments();
        for (auto [sum, input, share] : llvm::zip(
                 of(lookup.getInput()), valuesOf(lookup.getInput()), gradient))
          sum += share * function.slopeAt(input);
      },
      [&](PoolOp pool) { throughPool(pool, gradient); },
      [&](ReduceOp rows) {
        throughReduction(op, rows.getKind(),
                         Shape(gradient.size(), channelsOf(rows.getInput())),
                         gradient);
      },
      [&](SegmentReduceOp segments) {
        throughReduction(op, segments.getKind(), segments.getLengths(),
                         gradient);
      },
      [&](SliceOp slice) { throughSlice(slice, gradient); },
      [&](DataMovementOpInterface) { throughMovement(op, gradient); });
}

/// Calls `visit(group, set, first, count)` for runs of positions that share
/// their weights.
static void forEachRun(const ProductShape &shape, auto visit) {
  // A run's windows should stay in the second cache.
  constexpr int64_t longest = 384;
  int64_t run = shape.positions / shape.weightSets;
  for (int64_t group = 0; group < shape.groups; ++group)
    for (int64_t set = 0; set < shape.weightSets; ++set)
      for (int64_t first = 0; first < run; first += longest)
        visit(group, set, set * run + first, std::min(longest, run - first));
}

static void addDepthwiseGradient(const ProductShape &shape, const float *sums,
                                 const float *weights, float *input) {
  int64_t channels = shape.channels;
  std::vector<float> byTap =
      readBox(weights, {shape.depth, channels}, {1, shape.depth});
  withSimd(bestSimd(), [=, taps = byTap.data()] {
    for (int64_t position = 0; position < shape.positions; ++position)
      forEachTap(shape.window, position, [&](int64_t tap, int64_t pixel) {
        for (int64_t n = 0; n < channels; ++n)
          input[pixel * channels + n] +=
              sums[position * channels + n] * taps[tap * channels + n];
      });
  });
}

static void addInputGradient(const ProductShape &shape,
                             MatrixView<const float> sums, const float *weights,
                             float *input) {
  if (shape.isDepthwise())
    return addDepthwiseGradient(shape, sums.data, weights, input);
  int64_t filters = shape.filters(), depth = shape.depth;
  int64_t run = shape.groupInputs();
  forEachRun(shape, [&](int64_t group, int64_t set, int64_t first,
                        int64_t count) {
    std::vector<float> windows(count * depth);
    multiplyAdd<float>(
        {windows.data(), count, depth},
        sums.block(first, group * filters, count, filters),
        {weights + (set * shape.channels + group * filters) * depth, filters,
         depth});
    for (int64_t row = 0; row < count; ++row)
      forEachTap(shape.window, first + row, [&](int64_t tap, int64_t pixel) {
        float *to = input + pixel * shape.inputChannels + group * run;
        std::transform(to, to + run, &windows[row * depth + tap * run], to,
                       std::plus());
      });
  });
}

static void addWeightGradient(const ProductShape &shape,
                              MatrixView<const float> sums, const float *input,
                              float *weights) {
  int64_t filters = shape.filters(), depth = shape.depth;
  forEachRun(
      shape, [&](int64_t group, int64_t set, int64_t first, int64_t count) {
        std::vector<float> windows(count * depth);
        for (int64_t row = 0; row < count; ++row)
          shape.gather(input, group, first + row, &windows[row * depth]);
        multiplyAdd<float>(
            {weights + (set * shape.channels + group * filters) * depth,
             filters, depth},
            sums.block(first, group * filters, count, filters).transposed(),
            {windows.data(), count, depth});
      });
}

/// Scales each row of `gradient` by the size of that row of `inputs`, over the
/// mean size. A weight's error counts at a row in that proportion.
static void weighByRows(MutableArrayRef<float> gradient, ArrayRef<float> inputs,
                        const ProductShape &shape) {
  std::vector<double> powers;
  for (int64_t row = 0; row < shape.positions; ++row) {
    ArrayRef<float> own = inputs.slice(row * shape.depth, shape.depth);
    powers.push_back(
        std::transform_reduce(own.begin(), own.end(), own.begin(), 0.0));
  }
  double mean = llvm::sum_of(powers) / static_cast<double>(shape.positions);
  if (mean == 0 || !std::isfinite(mean))
    return;
  for (auto [row, power] : llvm::enumerate(powers))
    for (float &share : gradient.slice(row * shape.channels, shape.channels))
      share *= static_cast<float>(std::sqrt(power / mean));
}

void Gradients::throughProduct(ProductOpInterface op, Floats gradient) {
  ProductShape shape(op);
  // Where terms have their own scales, the first is taken for them all.
  Floats scales = valuesOf(op.getScale());
  scales.resize(shape.channels);
  for (float *row = gradient.data(); row != gradient.data() + gradient.size();
       row += shape.channels)
    std::transform(scales.begin(), scales.end(), row, row, std::multiplies());
  MatrixView<const float> sums{gradient.data(), shape.positions,
                               shape.channels};
  addInputGradient(shape, sums, valuesOf(op.getWeights()).data(),
                   of(op.getInput()).data());
  if (!hasFilters(op))
    addWeightGradient(shape, sums, valuesOf(op.getInput()).data(),
                      of(op.getWeights()).data());
  else if (isa<MatMulOp>(op))
    weighByRows(gradient, valuesOf(op.getInput()), shape);
  addSquares(gradient, shape.channels, squares.sums[op->getResult(0)]);
  Floats totals(shape.channels);
  for (auto row = gradient.begin(); row != gradient.end();
       row += shape.channels)
    std::transform(totals.begin(), totals.end(), row, totals.begin(),
                   std::plus());
  addSquares(totals, shape.channels, squares.totals[op->getResult(0)]);
}

void Gradients::throughPool(PoolOp op, const Floats &gradient) {
  Floats inputs = valuesOf(op.getInput()), results = valuesOf(op);
  MutableArrayRef<float> to = of(op.getInput());
  int64_t channels = channelsOf(op);
  bool isSum = op.getKind() == ReduceKind::Sum;
  float scale = isSum ? op.getScale().convertToFloat() : 1;
  Window window = op.getWindow();
  for (int64_t first = 0; first < std::ssize(results); first += channels)
    forEachTap(window, first / channels, [&](int64_t, int64_t pixel) {
      for (int64_t n = 0; n < channels; ++n) {
        bool counts =
            isSum || inputs[pixel * channels + n] == results[first + n];
        to.data()[pixel * channels + n] +=
            float(counts) * scale * gradient[first + n];
      }
    });
}

/// The derivative of the result `y` by operand `n`, where the first two
/// operands are `a` and `b`.
static float derivative(VectorOp kind, size_t n, float a, float b, float y) {
  switch (kind) {
  case VectorOp::Abs:
    return std::copysign(1.0F, a);
  case VectorOp::Sub:
    return n == 0 ? 1 : -1;
  case VectorOp::Mul:
  case VectorOp::MulAdd:
    return std::array{b, a, 1.0F}[n];
  case VectorOp::Div:
    return (n == 0 ? 1 : -y) / b;
  case VectorOp::Min:
  case VectorOp::Max:
    return float((a == y) == (n == 0));
  case VectorOp::Equal:
  case VectorOp::Less:
  case VectorOp::LessEqual:
    return 0;
  case VectorOp::Select:
    return float(n == (a != 0 ? 1 : 2));
  case VectorOp::Exp:
    return y;
  case VectorOp::Log:
    return 1 / a;
  case VectorOp::Sqrt:
    return 0.5F / y;
  case VectorOp::Tanh:
    return 1 - y * y;
  case VectorOp::Erf:
    return 2 * std::numbers::inv_sqrtpi_v<float> * std::exp(-a * a);
  case VectorOp::Sin:
    return std::cos(a);
  case VectorOp::Cos:
    return -std::sin(a);
  // Steps pass noise on as it is, on average, and so do operations on bits.
  case VectorOp::Floor:
  case VectorOp::Ceil:
  case VectorOp::Round:
  case VectorOp::And:
  case VectorOp::Or:
  case VectorOp::Xor:
  case VectorOp::ShiftLeft:
  case VectorOp::ShiftRight:
  case VectorOp::Copy:
  case VectorOp::Add:
    return 1;
  }
  llvm_unreachable("every operation has a case");
}

void Gradients::throughElementwise(ElementwiseOp op, const Floats &gradient) {
  ArrayRef<int64_t> shape = shapeOf(op);
  auto broadcast = [&](Value value) {
    Floats values = valuesOf(value);
    if (shapeOf(value) == shape)
      return values;
    return readBox(values.data(), shape, stridesOf(shapeOf(value)));
  };
  OperandRange inputs = op.getInputs();
  Floats a = broadcast(inputs[0]), y = valuesOf(op);
  Floats b = inputs.size() > 1 ? broadcast(inputs[1]) : a;
  VectorOp kind = op.getKind();
  for (auto [n, input] : llvm::enumerate(inputs))
    if (!isConstant(input))
      forEachOffset(shape, stridesOf(shapeOf(input)),
                    [&, n, to = of(input).data()](int64_t at, int64_t offset) {
                      to[offset] += gradient[at] *
                                    derivative(kind, n, a[at], b[at], y[at]);
                    });
}

void Gradients::throughReduction(Operation *op, ReduceKind kind,
                                 ArrayRef<int64_t> lengths,
                                 const Floats &gradient) {
  Floats inputs = valuesOf(op->getOperand(0));
  Floats results = valuesOf(op->getResult(0));
  MutableArrayRef<float> to = of(op->getOperand(0));
  int64_t next = 0;
  for (auto [length, result, share] : llvm::zip(lengths, results, gradient))
    for (int64_t end = next + length; next < end; ++next)
      if (kind == ReduceKind::Sum || inputs[next] == result)
        to[next] += share;
}

/// Unlike other movement, this takes no time for the elements left behind: an
/// unrolled loop slices one long tensor at every step.
void Gradients::throughSlice(SliceOp op, const Floats &gradient) {
  Shape strides = stridesOf(shapeOf(op.getInput()));
  float *first = of(op.getInput()).data();
  for (auto [stride, offset, step, size] :
       llvm::zip(strides, op.getOffsets(), op.getSteps(), shapeOf(op))) {
    first += offset * stride;
    stride *= size == 1 ? 0 : step;
  }
  forEachOffset(shapeOf(op), strides, [&](int64_t at, int64_t offset) {
    first[offset] += gradient[at];
  });
}

/// Moves each element's number, counted from 1, to learn where it goes.
void Gradients::throughMovement(Operation *op, const Floats &gradient) {
  Floats moved(1);
  SmallVector<Tensor, 2> numbers;
  for (Value operand : movedOperands(op)) {
    std::vector<Word> words(sizeOf(operand));
    std::iota(words.begin(), words.end(), moved.size());
    moved.resize(moved.size() + words.size());
    numbers.push_back({Shape(shapeOf(operand)), Format(), std::move(words)});
  }
  SmallVector<const Tensor *> operands = pointersTo(numbers);
  for (Value other : op->getOperands().drop_front(numbers.size()))
    operands.push_back(tensorAt(other));
  // The bits of a pad's value are zero, or far beyond any number.
  Tensor sources = evaluate(op, operands, {});
  for (auto [source, share] : llvm::zip(sources.words, gradient))
    if (source < moved.size())
      moved[source] += share;
  for (auto [operand, own] : llvm::zip(movedOperands(op), numbers))
    if (!isConstant(operand))
      for (auto [sum, number] : llvm::zip(of(operand), own.words))
        sum += moved[number];
}
