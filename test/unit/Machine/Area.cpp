#include "npu/Machine/Area.h"

#include <gtest/gtest.h>

using namespace npu;

static Area areaWith(llvm::StringRef yaml) {
  return Area::of(llvm::cantFail(Target::parse(yaml, "test")));
}

TEST(Area, AddsUpTheTable) {
  Area edge = areaWith("");
  EXPECT_NEAR(edge.array, 1024 * 231e-6, 1e-9);
  EXPECT_NEAR(edge.accumulators, 32 * 512 * 6 * 4.3e-6, 1e-9);
  EXPECT_NEAR(edge.buffers, (1280 << 10) * 4.3e-6, 1e-9);
  EXPECT_NEAR(edge.outputStage + edge.vectorUnit, 64 * 6250e-6, 1e-9);
  EXPECT_NEAR(areaWith("area: {sram_byte: 1}").buffers, 1.31072, 1e-9);
  EXPECT_NEAR(areaWith("devices: 3").total(), 3 * edge.total(), 1e-9);
  EXPECT_NEAR(areaWith("{devices: 3, control: shared}").control,
              3 * edge.control - 2 * 4096 * 4.3e-6, 1e-9);
}

TEST(Area, FollowsTheCell) {
  auto cell = [](llvm::StringRef yaml) {
    return areaWith(yaml).array * 1e6 / 1024;
  };
  EXPECT_NEAR(cell("cell: int8"), 334, 1e-6);
  EXPECT_NEAR(cell("{cell: int4, exponent_span: 32}"), 172, 1e-6);
  EXPECT_NEAR(cell("power_operand: weights"), 192, 1e-6);
  // Synthesis gave 388.
  EXPECT_NEAR(cell("{power_operand: weights, exponent_span: 32}"), 388, 1);
}
