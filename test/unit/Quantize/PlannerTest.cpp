// The planner, on a problem whose best answers are known.
#include "Models.h"

#include "AssignFormats/Planner.h"

#include <gtest/gtest.h>

using namespace npu;
using namespace npu::quantizer;

namespace {
/// Two layers of equal size that read one tensor. A second term takes the first
/// layer's noise from 8 to 0.5, and the other's from 2 to 0.5. Sixteen bits
/// take the tensor's from 0.25 to nothing, and double all passes.
struct TwoLayers : testing::Test {
  TwoLayers() {
    Format one = Format::power(3, CodingTable{{0, -1, -2, CodingTable::zero}}),
           two = one;
    two.tables.push_back(one.tables[0]);
    groups.push_back(
        {{parsed.model.getArgument(0)},
         Requirement(),
         {{Format::fixed(8, true, 0), 0.25}, {Format::fixed(16, true, 8), 0}}});
    for (auto [op, noise] : llvm::zip(parsed.model.getOps<ProductOpInterface>(),
                                      std::array{8.0, 2.0}))
      layers.push_back({op,
                        0,
                        {},
                        {{{BlockGrid(ProductShape(op)), {one}, {1}}, noise},
                         {{BlockGrid(ProductShape(op)), {two}, {2}}, 0.5}}});
  }

  /// The tensor's precision, and each layer's.
  static std::array<int, 3> choicesOf(const FormatPlan &plan) {
    return {plan.picked[0], plan.picked[1], plan.picked[2]};
  }

  test::ParsedModel parsed{R"(!x = tensor<1x512x512xf32>
    !w = tensor<1x512x512xf32>
    !s = tensor<512xf32>
    func.func @f(%x: !x) -> (!x, !x) {
      %w = npu.constant dense<1.> : !w
      %s = npu.constant dense<1.> : !s
      %a = npu.matmul %x, %w, %s, %s : (!x, !w, !s, !s) -> !x
      %b = npu.matmul %x, %w, %s, %s : (!x, !w, !s, !s) -> !x
      return %a, %b : !x, !x
    })"};
  std::vector<FormatGroup> groups;
  std::vector<PlannedLayer> layers;
};
} // namespace

TEST_F(TwoLayers, TheCheapestPlanWithinANoise) {
  Choices choices(CountedRuns(parsed.model, Target()), groups, layers, {});
  Planner planner(choices);
  EXPECT_EQ(choicesOf(planner.withinNoise(11)), (std::array{0, 0, 0}));
  EXPECT_EQ(choicesOf(planner.withinNoise(3)), (std::array{0, 1, 0}));
  EXPECT_EQ(choicesOf(planner.withinNoise(1.3)), (std::array{0, 1, 1}));
  EXPECT_EQ(choicesOf(planner.withinNoise(1.1)), (std::array{1, 1, 1}));
  EXPECT_EQ(planner.withinNoise(0.5), planner.widest());
  EXPECT_EQ(planner.withinNoise(3).noise, 2.75);
}

TEST_F(TwoLayers, TheBestPlanWithinPasses) {
  Choices choices(CountedRuns(parsed.model, Target()), groups, layers, {});
  Planner planner(choices);
  EXPECT_EQ(choicesOf(planner.withinCost(&Totals::passesPerMac, 1.4)),
            (std::array{0, 0, 0}));
  EXPECT_EQ(choicesOf(planner.withinCost(&Totals::passesPerMac, 1.9)),
            (std::array{0, 1, 0}));
  EXPECT_EQ(choicesOf(planner.withinCost(&Totals::passesPerMac, 3.9)),
            (std::array{0, 1, 1}));
  EXPECT_EQ(planner.withinCost(&Totals::passesPerMac, 1.9).passesPerMac, 1.5);
  EXPECT_EQ(planner.widest().passesPerMac, 4);
}
