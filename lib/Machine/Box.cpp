// The shape of each operand in its memory.
#include "npu/Machine/Box.h"

using namespace npu;

using Boxes = llvm::SmallVector<Box, 4>;

int64_t Box::span() const {
  if (llvm::is_contained(extents, 0))
    return 0;
  int64_t bits = elementBits();
  for (auto [extent, step] : llvm::zip(extents, steps))
    bits += (extent - 1) * step;
  return (bits + 7) / 8;
}

/// Packed runs, along outer axes that take the operand's strides in order.
static Box runs(const char *name, const Operand &operand,
                std::initializer_list<int64_t> outer, int64_t length,
                const OperandFormat &format) {
  Box box = {name,   operand.memory,    operand.address,
             format, {1, 1, 1, length}, {0, 0, 0, format.bits * format.terms}};
  size_t first = 3 - outer.size();
  for (auto [axis, extent] : llvm::enumerate(outer)) {
    box.extents[first + axis] = extent;
    box.steps[first + axis] = 8 * operand.strides[axis];
  }
  return box;
}

static Box runs(const char *name, const Operand &operand,
                std::initializer_list<int64_t> outer, int64_t length) {
  return runs(name, operand, outer, length, operand.format);
}

static Box bytes(const char *name, const Operand &operand, int64_t count) {
  return runs(name, operand, {}, count,
              {.kind = FormatKind::Fixed, .bits = 8, .isSigned = false});
}

static Box strided(const char *name, const Operand &operand, const Extents &e) {
  Box box = runs(name, operand, {e[0], e[1], e[2]}, e[3]);
  if (!operand.format.isPower())
    box.steps[3] = 8 * operand.strides[3];
  if (!box.isInMemory())
    box.steps = {};
  return box;
}

static Box written(Box box) {
  box.writes = true;
  return box;
}

static Boxes boxes(const Transfer &i) {
  return {strided("source", i.source, i.extents),
          written(strided("result", i.result, i.extents))};
}

static Boxes boxes(const Matrix &i) {
  return {runs("input", i.input, {i.window.y.input, i.window.x.input},
               i.depthwise ? i.lanes : i.channels),
          runs("weights", i.weights, {i.lanes}, i.depth),
          written(bytes("accumulators", i.accumulators, i.window.positions()))};
}

static Boxes boxes(const Output &i) {
  Box sums = bytes("accumulators", i.accumulators, i.height * i.width);
  sums.extents[2] = i.sets();
  sums.steps[2] = 8 * i.setPitch;
  return {sums,
          bytes("scales", i.scales, Output::scaleBytes(i.sets()) * i.lanes),
          written(runs("result", i.result, {i.height, i.width}, i.lanes))};
}

static Boxes boxes(const Vector &i) {
  return {strided("a", i.a, i.extents), strided("b", i.b, i.extents),
          strided("c", i.c, i.extents),
          written(strided("result", i.result, i.extents))};
}

static Boxes boxes(const Pool &i) {
  auto [y, x] = i.window;
  return {runs("input", i.input, {y.input, x.input}, i.channels),
          written(runs("result", i.result, {y.output, x.output}, i.channels))};
}

static Boxes boxes(const Reduce &i) {
  return {runs("input", i.input, {}, i.count),
          bytes("ends", i.ends, (i.count + 7) / 8),
          runs("carry", i.carry, {}, 1),
          written(runs("result", i.result, {}, i.results))};
}

static Boxes boxes(const IndexedRows &i, int64_t sourceRows,
                   int64_t resultRows) {
  return {runs("source", i.source, {i.outer, sourceRows}, i.inner),
          runs("indices", i.indices, {}, i.count, {.kind = FormatKind::Int32}),
          written(runs("result", i.result, {i.outer, resultRows}, i.inner,
                       i.source.format))};
}

static Boxes boxes(const IndexedRows &i) { return boxes(i, i.rows, i.count); }

static Boxes boxes(const StoreRows &i) { return boxes(i, i.count, i.rows); }

static Boxes boxes(const Send &i) {
  return {bytes("source", i.source, i.bytes)};
}

static Boxes boxes(const Receive &i) {
  return {written(bytes("result", i.result, i.bytes))};
}

Boxes npu::boxesOf(const InstructionBody &body) {
  return std::visit([](const auto &i) { return boxes(i); }, body);
}

Format npu::withAnyTables(const OperandFormat &format) {
  static constexpr std::array<uint8_t, tableRegisters * tableRegisterBytes>
      tables = {};
  return format.resolve(tables);
}
