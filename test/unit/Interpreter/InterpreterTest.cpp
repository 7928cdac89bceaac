// Each operator against values worked out by hand.
#include "npu/Interpreter/Interpreter.h"

#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace npu;

using Floats = std::vector<float>;

/// Runs a function on values for each argument, and gives each result's.
static std::vector<Floats> run(StringRef source, ArrayRef<Floats> values) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<NpuDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(source, &context);
  if (!module)
    return {};
  auto model = *module->getOps<func::FuncOp>().begin();
  std::vector<Tensor> inputs;
  for (auto [argument, input] : llvm::zip_equal(model.getArguments(), values))
    inputs.push_back(
        Tensor::fromFloats(shapeOf(argument), input, formatOf(argument)));
  std::vector<Floats> results;
  for (const Tensor &result : Interpreter(model, {4, 2}).run(inputs))
    results.push_back(result.toFloats());
  return results;
}

TEST(Interpreter, ConvolvesWithPaddingStrideAndGroups) {
  const char *source = R"(
    func.func @f(%x: tensor<1x1x3x2xf32>) -> tensor<1x1x2x2xf32> {
      %w = npu.constant dense<[[[[1.], [2.]]], [[[3.], [-1.]]]]> : tensor<2x1x2x1xf32>
      %s = npu.constant dense<[1., 2.]> : tensor<2xf32>
      %b = npu.constant dense<[0.5, 0.]> : tensor<2xf32>
      %y = npu.conv %x, %w, %s, %b strides [1, 2] dilations [1, 1] pads [0, 1, 0, 0]
          clamp [-15., 100.] {groups = 2}
          : (tensor<1x1x3x2xf32>, tensor<2x1x2x1xf32>, tensor<2xf32>, tensor<2xf32>)
          -> tensor<1x1x2x2xf32>
      return %y : tensor<1x1x2x2xf32>
    })";
  EXPECT_EQ(run(source, {{1, 10, 2, 20, 3, 30}}),
            (std::vector<Floats>{{2.5, -15, 8.5, 60}}));
}

TEST(Interpreter, SumsQuantizedProductsExactly) {
  // In float32, 2^40 + 1 - 2^40 would be zero.
  const char *source = R"(
    !w = !npu.power<3, 0, nearest, [40, 0, 1, zero]>
    !x = !npu.fixed<si16, 0>
    func.func @f(%x: tensor<2x1x3x!x>, %w: tensor<2x1x3x!w>) -> tensor<2x1x1xf32> {
      %s = npu.constant dense<3.> : tensor<1xf32>
      %b = npu.constant dense<0.> : tensor<1xf32>
      %y = npu.matmul %x, %w, %s, %b
          : (tensor<2x1x3x!x>, tensor<2x1x3x!w>, tensor<1xf32>, tensor<1xf32>)
          -> tensor<2x1x1xf32>
      return %y : tensor<2x1x1xf32>
    })";
  for (float large : {1.0F, 30000.0F})
    EXPECT_EQ(run(source,
                  {{large, 1, large, 1, 2, 3}, {0x1p40, 1, -0x1p40, 2, 0, -1}}),
              (std::vector<Floats>{{3, -3}}));
}

TEST(Interpreter, PoolsBroadcastsAndReduces) {
  const char *source = R"(
    func.func @f(%x: tensor<1x2x2x1xf32>, %v: tensor<4xi32>)
        -> (tensor<1x1x2x1xf32>, tensor<1x2x2x1xf32>, tensor<2xi32>, tensor<1xi32>) {
      %p = npu.pool max %x kernel [2, 2] strides [1, 1] dilations [1, 1] pads [0, 1, 0, 0]
          : (tensor<1x2x2x1xf32>) -> tensor<1x1x2x1xf32>
      %d = npu.elementwise sub %x, %p
          : (tensor<1x2x2x1xf32>, tensor<1x1x2x1xf32>) -> tensor<1x2x2x1xf32>
      %s = npu.segment_reduce sum %v [1, 3] : (tensor<4xi32>) -> tensor<2xi32>
      %m = npu.reduce min %v : (tensor<4xi32>) -> tensor<1xi32>
      return %p, %d, %s, %m
          : tensor<1x1x2x1xf32>, tensor<1x2x2x1xf32>, tensor<2xi32>, tensor<1xi32>
    })";
  EXPECT_EQ(run(source, {{-4, -1, -3, -2}, {5, -6, 7, 8}}),
            (std::vector<Floats>{{-3, -1}, {-1, 0, 0, -1}, {5, 9}, {-6}}));
}

TEST(Interpreter, MovesData) {
  const char *source = R"(
    func.func @f(%x: tensor<2x3xf32>, %i: tensor<3xi32>) -> tensor<1x3x4xf32> {
      %t = npu.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %s = npu.slice %t offsets [0, 1] steps [2, 1] : (tensor<3x2xf32>) -> tensor<2x1xf32>
      %c = npu.concat %s, %x axis 1 : (tensor<2x1xf32>, tensor<2x3xf32>) -> tensor<2x4xf32>
      %p = npu.pad %c low [1, 0] high [0, 0] value 9. : (tensor<2x4xf32>) -> tensor<3x4xf32>
      %r = npu.reshape %p : (tensor<3x4xf32>) -> tensor<1x3x4xf32>
      %g = npu.gather %r, %i : (tensor<1x3x4xf32>, tensor<3xi32>) -> tensor<1x3x4xf32>
      return %g : tensor<1x3x4xf32>
    })";
  EXPECT_EQ(run(source, {{1, 2, 3, 4, 5, 6}, {2, 3, 0}}),
            (std::vector<Floats>{{6, 4, 5, 6, 0, 0, 0, 0, 9, 9, 9, 9}}));
}
