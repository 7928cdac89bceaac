// Each operator's gradient against finite differences.
#include "Models.h"

#include "Calibrate/Gradients.h"

#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Values from 0.5 to 1.5 in a random order. They are far enough apart that a
/// small step changes no maximum.
static Floats distinctValues(int64_t count, std::mt19937 &random) {
  Floats values;
  float offset = std::uniform_real_distribution(0.2F, 0.8F)(random);
  for (int64_t n = 0; n < count; ++n)
    values.push_back(0.5F + (float(n) + offset) / float(count));
  std::ranges::shuffle(values, random);
  return values;
}

/// Gradients keeps only sums of squares for each channel, so those are
/// compared.
static void expectRightGradients(const std::string &source) {
  SCOPED_TRACE(source);
  test::ParsedModel parsed(source);
  Block &body = parsed.model.front();
  Interpreter interpreter(parsed.model, {4, 2});
  std::mt19937 random(source.size());
  Inputs inputs;
  for (Value argument : body.getArguments())
    inputs.push_back(Tensor::fromFloats(
        shapeOf(argument), distinctValues(sizeOf(argument), random)));
  Value output = body.getTerminator()->getOperand(0);
  Floats seed = distinctValues(sizeOf(output), random);

  Gradients gradients(interpreter, inputs);
  llvm::copy(seed, gradients.of(output).begin());
  gradients.propagate(
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator())));
  Gradients::Squares squares = gradients.takeSquares();

  constexpr float step = 1e-3F;
  for (BlockArgument argument : body.getArguments()) {
    auto lossAt = [&](int64_t index, float change) {
      Inputs moved = inputs;
      Word &word = moved[argument.getArgNumber()].words[index];
      word = encodeFloat(llvm::bit_cast<float>(word) + change);
      return std::inner_product(seed.begin(), seed.end(),
                                interpreter.run(moved)[0].toFloats().begin(),
                                0.0);
    };
    std::vector<double> want(channelsOf(argument));
    for (int64_t index = 0; index < sizeOf(argument); ++index)
      want[index % want.size()] += std::pow(
          (lossAt(index, step) - lossAt(index, -step)) / (2 * step), 2);
    std::vector<double> got = squares.tensors.lookup(argument);
    got.resize(want.size());
    for (auto [right, ours] : llvm::zip(want, got))
      EXPECT_NEAR(ours, right, 0.02 * right + 1e-4);
  }
}

TEST(Gradients, OfVectorOperations) {
  // Each operand is also added, so that a wrong sign would show.
  const char *source = R"(!t = tensor<3x4xf32>
    func.func @f(%a: !t, %b: !t, %row: tensor<1x4xf32>) -> !t {{
      %y = npu.elementwise {0} {1} -> !t
      %sum = npu.elementwise add %a, %b : (!t, !t) -> !t
      %z = npu.elementwise add %y, %sum : (!t, !t) -> !t
      return %z : !t
    })";
  for (StringRef kind :
       {"copy", "abs", "exp", "log", "sqrt", "tanh", "erf", "sin", "cos"})
    expectRightGradients(llvm::formatv(source, kind, "%a : (!t)"));
  for (StringRef kind : {"add", "sub", "mul", "div", "min", "max", "less"})
    expectRightGradients(llvm::formatv(source, kind, "%a, %b : (!t, !t)"));
  for (StringRef kind : {"mul_add", "select"})
    expectRightGradients(llvm::formatv(
        source, kind, "%a, %row, %b : (!t, tensor<1x4xf32>, !t)"));
  expectRightGradients(
      llvm::formatv(source, "copy", "%a clamp [0.75, 1.25] : (!t)"));
}

TEST(Gradients, OfProducts) {
  expectRightGradients(R"(!s = tensor<2xf32>
    func.func @f(%x: tensor<2x3x4xf32>, %w: tensor<2x2x4xf32>) -> tensor<2x3x2xf32> {
      %s = npu.constant dense<[0.5, -2.]> : !s
      %y = npu.matmul %x, %w, %s, %s
          : (tensor<2x3x4xf32>, tensor<2x2x4xf32>, !s, !s) -> tensor<2x3x2xf32>
      return %y : tensor<2x3x2xf32>
    })");
  const char *convolution = R"(!s = tensor<2xf32>
    !x = tensor<1x4x3x2xf32>
    !w = tensor<2x2x1x{0}xf32>
    !y = tensor<1x2x3x2xf32>
    func.func @f(%x: !x) -> !y {{
      %s = npu.constant dense<[0.5, -2.]> : !s
      %w = npu.constant dense<{1}> : !w
      %y = npu.conv %x, %w, %s, %s strides [2, 1] dilations [2, 1] pads [1, 0, 0, 0]
          {{groups = {2} : i64} : (!x, !w, !s, !s) -> !y
      return %y : !y
    })";
  expectRightGradients(llvm::formatv(
      convolution, 2, "[[[[1., -2.]], [[3., 0.5]]], [[[-1., 4.]], [[2., 1.]]]]",
      1));
  expectRightGradients(llvm::formatv(
      convolution, 1, "[[[[1.]], [[3.]]], [[[-1.]], [[2.]]]]", 2));
}

TEST(Gradients, OfPoolsReductionsAndMovement) {
  const char *source = R"(!x = tensor<{0}xf32>
    !y = tensor<{1}xf32>
    func.func @f(%x: !x) -> !y {{
      %rows = npu.constant dense<[2, 0, 2, 7]> : tensor<4xi32>
      %y = npu.{2} -> !y
      return %y : !y
    })";
  const char *window = "%x kernel [2, 2] strides [1, 1] dilations [1, 1] pads "
                       "[0, 0, 0, 0] : (!x)";
  for (std::string kind : {"sum ", "max "}) {
    expectRightGradients(
        llvm::formatv(source, "1x3x3x2", "1x2x2x2", "pool " + kind + window));
    expectRightGradients(
        llvm::formatv(source, "3x4", "3x1", "reduce " + kind + "%x : (!x)"));
    expectRightGradients(llvm::formatv(
        source, "6", "2", "segment_reduce " + kind + "%x [2, 4] : (!x)"));
  }
  for (auto [shape, op] :
       {std::pair{"4x3x1", "reshape %x : (!x)"},
        {"4x1x3", "transpose %x [2, 0, 1] : (!x)"},
        {"1x2x2", "slice %x offsets [0, 1, 0] steps [1, 1, 3] : (!x)"},
        {"1x3x8", "concat %x, %x axis 2 : (!x, !x)"},
        {"1x4x6", "pad %x low [0, 1, 2] high [0, 0, 0] value 3.0 : (!x)"},
        {"1x4x4", "gather %x, %rows : (!x, tensor<4xi32>)"}})
    expectRightGradients(llvm::formatv(source, "1x3x4", shape, op));
}
