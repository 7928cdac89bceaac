#include "npu/Machine/Area.h"

#include <gtest/gtest.h>

using namespace npu;

static Area areaWith(llvm::StringRef yaml) {
  return Area::of(llvm::cantFail(Target::parse(yaml, "test")));
}

TEST(Area, AddsUpTheTable) {
  Area edge = areaWith("");
  EXPECT_NEAR(edge.array, 1024 * 454e-6 + 32 * (5413e-6 + 4446e-6), 1e-9);
  EXPECT_NEAR(edge.accumulators, 32 * (512 * 6 * 4.3e-6 + 48 * 65e-6), 1e-9);
  // It has 18 ports, and rows of 128 bytes.
  EXPECT_NEAR(edge.buffers, (1280 << 10) * 4.3e-6 + 18 * 128 * 763e-6, 1e-9);
  EXPECT_NEAR(edge.outputStage, 32 * 41662e-6, 1e-9);
  EXPECT_NEAR(edge.vectorUnit - edge.outputStage, 32 * 26762e-6, 1e-9);
  EXPECT_NEAR(edge.control,
              (4096 + 9 * 4096 + 6 * 32 * 128) * 4.3e-6 + 32 * 3496e-6 +
                  2 * 86260e-6 + 252499e-6,
              1e-9);
  EXPECT_NEAR(areaWith("area: {sram_byte: 1, port_byte: 0}").buffers, 1.31072,
              1e-9);
  EXPECT_NEAR(areaWith("devices: 3").total(), 3 * edge.total(), 1e-9);
  EXPECT_NEAR(areaWith("{devices: 3, control: shared}").control,
              3 * edge.control - 2 * 4096 * 4.3e-6, 1e-9);
}

TEST(Area, FollowsTheCell) {
  auto cell = [](llvm::StringRef yaml) {
    return areaWith(yaml).array * 1e6 / 1024;
  };
  double master = 5413.0 / 32, lookup = 4446.0 / 32;
  EXPECT_NEAR(cell("cell: int8"), 786 + master, 1e-6);
  EXPECT_NEAR(cell("{cell: int4, exponent_span: 32}"), 498 + master, 1e-6);
  EXPECT_NEAR(cell("power_operand: weights"), 406 + master + lookup, 1e-6);
  // Synthesis gave 24,790 for a slave of 32 cells.
  EXPECT_NEAR(cell("{power_operand: weights, exponent_span: 16}"),
              24790.0 / 32 + master + lookup, 1);
}
