// Groups that run on the vector unit alone, and the search for their tiles.
#include "TileWriter.h"

#include "npu/Numerics/Permutation.h"

#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

bool tile::hasSegments(const Group &group) {
  return isa<SegmentReduceOp, ReduceOp>(group.head()) && !group.wholeRows;
}

Shape tile::spaceOf(const Group &group) {
  if (hasSegments(group))
    return {elementCount(shapeOf(group.head()->getOperand(0)))};
  Shape space = group.shape;
  if (auto gather = dyn_cast<GatherOp>(group.head()))
    space.push_back(shapeOf(gather.getInput())[1]);
  return space;
}

int64_t tile::alignmentOf(const Group &group) {
  int64_t alignment = 1;
  for (Operation *op : group.ops)
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      alignment = std::max(alignment, alignmentOf(formatOf(value)));
  return alignment;
}

static void emitPool(Tile &tile, PoolOp op) {
  TileWriter &writer = tile.writer;
  const Box &box = tile.box;
  View input = writer.viewOf(op.getInput())
                   .slice(0, box.offsets[0], 1)
                   .slice(3, box.offsets[3], box.sizes[3]);
  Patch patch = writer.stagePatch(tile.frame, input, op.getWindow(), box);
  View result = tile.resultOf(op);
  Emitter &emitter = writer.emitter;
  emitter.add(Pool{op.getKind(), patch.window, box.sizes[3],
                   op.getScale().convertToFloat(), toClamp(op.getBoundsAttr()),
                   emitter.operand(patch.input, 2),
                   emitter.operand(result, 2)});
}

/// Addresses cannot depend on data, so every row of the source passes by.
static void emitGather(TileWriter &writer, GatherOp op, const Box &box) {
  Emitter &emitter = writer.emitter;
  Frame frame = writer.outerFrame();
  View indices = frame.stage(
      writer.viewOf(op.getIndices()).slice(0, box.offsets[1], box.sizes[1]));
  View home = writer.viewOf(op).slice(box), result = frame.resultFor(home);
  emitter.vector(VectorOp::Copy,
                 View::immediate({1, 1, 1}, Format::float32(), 0), result);

  View source = writer.viewOf(op.getInput())
                    .slice(0, box.offsets[0], box.sizes[0])
                    .slice(2, box.offsets[2], box.sizes[2]);
  int64_t step = writer.plan.tile.back();
  int64_t rows = writer.isSample() ? step : source.shape[1];
  for (int64_t first = 0; first < rows; first += step) {
    View part = writer.innerFrame().stage(
        source.slice(1, first, std::min(step, rows - first)));
    emitter.add(Gather{box.sizes[0], box.sizes[1], box.sizes[2], first,
                       part.shape[1], emitter.operand(part, 2),
                       emitter.address(indices), emitter.operand(result, 2)});
  }
  frame.finish(result, home);
}

static void emitTile(TileWriter &writer, const Box &box) {
  Operation *head = writer.group.head();
  if (auto gather = dyn_cast<GatherOp>(head))
    return emitGather(writer, gather, box);
  Tile tile(writer, box);
  if (auto pool = dyn_cast<PoolOp>(head))
    emitPool(tile, pool);
  else
    tile.run(head);
  tile.finish();
}

void tile::emitVectorGroup(TileWriter &writer) {
  if (hasSegments(writer.group))
    return emitSegments(writer);
  const Shape &shape = writer.group.shape;
  ArrayRef<int64_t> tile = ArrayRef(writer.plan.tile).take_front(shape.size());
  if (writer.isSample())
    return emitTile(writer, Box::whole(tile));
  forEachTile(shape, tile, [&](const Box &box) { emitTile(writer, box); });
}

namespace {
/// Halves the tile, along the axis where that costs least, until it fits and
/// then for as long as it pays.
class TileSearch {
public:
  TileSearch(const Graph &graph, const Group &group, int64_t scratch)
      : graph(graph), group(group), scratch(scratch), space(spaceOf(group)),
        alignment(alignmentOf(group)) {
    axes = identityOrder(space.size() - group.wholeRows);
    if (auto transpose = dyn_cast<TransposeOp>(group.head()))
      axes = inverted(transpose.getPermutation());
  }

  std::optional<Plan> run() {
    Shape tile = space;
    if (isa<PoolOp>(group.head()))
      tile = {1, evenPart(space[1], UINT16_MAX), evenPart(space[2], UINT16_MAX),
              space[3]};
    Plan plan = price(tile);
    while (true) {
      std::optional<Plan> next = halve(plan);
      if (fits(plan) && (!next || next->cycles >= plan.cycles))
        return plan;
      if (!next)
        return std::nullopt;
      plan = *next;
    }
  }

private:
  bool fits(const Plan &plan) const {
    // The bytes of a run must fit an extent.
    constexpr int64_t mostElements = (1 << extentBits) / (2 * sizeof(Word));
    return plan.frames.scratch() <= scratch &&
           heldElements(plan) <= mostElements;
  }

  int64_t heldElements(const Plan &plan) const {
    const Shape &tile = plan.tile;
    if (isa<GatherOp>(group.head()))
      return tile[0] * (tile[1] + tile[3]) * tile[2];
    return elementCount(tile);
  }

  int64_t halfOf(size_t axis, int64_t size) const {
    int64_t half = ceilDiv(size, 2), lanes = graph.target.vectorLanes;
    bool isLast = axis + 1 == group.shape.size();
    int64_t step = hasSegments(group) ? lanes : isLast ? alignment : 1;
    if ((isLast || isa<TransposeOp>(group.head())) &&
        half >= std::lcm(step, lanes))
      step = std::lcm(step, lanes);
    return evenPart(space[axis], roundUp(half, step), step);
  }

  std::optional<Plan> halve(const Plan &plan) const {
    // Whole rows overlap best with other groups, so outer axes win near ties.
    constexpr double margin = 0.98;
    std::optional<Plan> best;
    for (size_t axis : axes) {
      Shape tile = plan.tile;
      tile[axis] = halfOf(axis, tile[axis]);
      if (tile[axis] >= plan.tile[axis])
        continue;
      Plan next = price(tile);
      if (!best || next.cycles < margin * best->cycles)
        best = next;
      if (group.wholeRows)
        break;
    }
    return best;
  }

  Plan price(const Shape &tile) const {
    Plan plan{tile};
    Emitter emitter(graph.target);
    TileWriter writer(graph, group, plan, emitter);
    emitVectorGroup(writer);
    plan.frames = writer.used;

    double tiles = 1;
    for (auto [extent, size] : llvm::zip(space, tile))
      tiles *= static_cast<double>(extent) / static_cast<double>(size);
    Demand one = Demand::of(emitter), all;
    // The sample starts at a first lane; other tiles straddle one more vector.
    one.vector += group.wholeRows ? 1 : 0;
    all.add(one, tiles);
    plan.cycles = std::max(all.overlapped(), all.serial / tilesInFlight(plan)) +
                  one.serial * exposedShare;
    plan.busCycles = all.bus;
    // Of a gather's instructions, only one comes with each part of the source.
    plan.instructions = isa<GatherOp>(group.head()) ? tiles : all.instructions;
    return plan;
  }

  double tilesInFlight(const Plan &plan) const {
    int64_t frames = 2 * scratch / std::max<int64_t>(plan.frames.scratch(), 1);
    return static_cast<double>(std::clamp<int64_t>(frames, 2, 6));
  }

  const Graph &graph;
  const Group &group;
  int64_t scratch;
  Shape space;
  /// Those that may be cut, outermost in the source first.
  Shape axes;
  int64_t alignment;
};
} // namespace

std::optional<Plan> tile::planVectorGroup(const Graph &graph,
                                          const Group &group, int64_t scratch) {
  return TileSearch(graph, group, scratch).run();
}
