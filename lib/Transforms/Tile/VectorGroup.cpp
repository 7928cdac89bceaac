// Groups that run on the vector unit alone, and the search for their tiles.
#include "TileWriter.h"

#include "npu/Numerics/Permutation.h"

#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

/// Whether loading the rows that are picked (I7) takes the bus less long than
/// loading them all.
static bool picksFewRows(GatherOp op, const Target &target) {
  ArrayRef<int64_t> source = shapeOf(op.getInput());
  int64_t row = bytesOf(source[2], formatOf(op));
  return shapeOf(op)[1] * roundUp(row, target.dramBurst) < source[1] * row &&
         llvm::isUInt<extentBits>(source[1]);
}

Shape tile::tileSpaceOf(const FusedGroup &group, const Target &target) {
  if (hasSegments(group))
    return {elementCount(shapeOf(group.head()->getOperand(0)))};
  Shape space = group.shape;
  if (auto gather = dyn_cast<GatherOp>(group.head()))
    space.push_back(
        picksFewRows(gather, target) ? 1 : shapeOf(gather.getInput())[1]);
  return space;
}

int64_t tile::tileAlignmentOf(const FusedGroup &group) {
  int64_t alignment = 1;
  for (Operation *op : group.ops)
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      alignment = std::max(alignment, alignmentOf(formatOf(value)));
  return alignment;
}

static void emitPoolTile(Tile &tile, PoolOp op) {
  TileWriter &writer = tile.writer;
  const TileBox &box = tile.box;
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

/// Whether every index is known to pick a row, so that none leaves zeros.
static bool picksOnlyRows(GatherOp op) {
  // This is asked for each tile, so a long list is not worth reading.
  constexpr int64_t mostIndices = 4096;
  auto indices = op.getIndices().getDefiningOp<ConstantOp>();
  return indices && shapeOf(indices)[0] <= mostIndices &&
         *llvm::max_element(indices.getTensor().words) <
             shapeOf(op.getInput())[1];
}

/// Either the rows that are picked are loaded, or every row passes by.
static void emitGatherTile(TileWriter &writer, GatherOp op,
                           const TileBox &box) {
  Emitter &emitter = writer.emitter;
  Frame frame = writer.outerFrame();
  View indices = frame.stage(
      writer.viewOf(op.getIndices()).slice(0, box.offsets[1], box.sizes[1]));
  View home = writer.viewOf(op).slice(box), result = frame.resultFor(home);
  if (!picksOnlyRows(op))
    emitter.vector(VectorOp::Copy,
                   View::immediate({1, 1, 1}, Format::float32(), 0), result);

  View source = writer.viewOf(op.getInput())
                    .slice(0, box.offsets[0], box.sizes[0])
                    .slice(2, box.offsets[2], box.sizes[2]);
  auto pickFrom = [&](const View &part, int64_t first) {
    IndexedRows rows{box.sizes[0],
                     box.sizes[1],
                     box.sizes[2],
                     first,
                     part.shape[1],
                     emitter.operand(part, 2),
                     emitter.address(indices),
                     emitter.operand(result, 2)};
    emitter.add(part.memory == Memory::Dram ? InstructionBody(LoadRows{rows})
                                            : Gather{rows});
  };
  int64_t step = writer.plan.tile.back();
  int64_t rows = writer.isSample() ? step : source.shape[1];
  if (picksFewRows(op, emitter.target))
    pickFrom(source, 0);
  else
    for (int64_t first = 0; first < rows; first += step)
      pickFrom(writer.innerFrame().stage(
                   source.slice(1, first, std::min(step, rows - first))),
               first);
  frame.finish(result, home);
}

/// A sample is only the first tile.
static void forEachTileOf(const TileWriter &writer,
                          function_ref<void(const TileBox &)> visit) {
  const Shape &shape = writer.group.shape;
  ArrayRef<int64_t> tile = ArrayRef(writer.plan.tile).take_front(shape.size());
  forEachTile(writer.isSample() ? tile : shape, tile, visit);
}

void tile::emitGather(TileWriter &writer) {
  forEachTileOf(writer, [&](const TileBox &box) {
    emitGatherTile(writer, cast<GatherOp>(writer.group.head()), box);
  });
}

void tile::emitUpdate(TileWriter &writer) {
  auto op = cast<UpdateOp>(writer.group.head());
  Emitter &emitter = writer.emitter;
  forEachTileOf(writer, [&](const TileBox &box) {
    Frame frame = writer.innerFrame();
    View rows = frame.stage(writer.viewOf(op.getRows()).slice(box));
    View indices = frame.stage(
        writer.viewOf(op.getIndices()).slice(0, box.offsets[1], box.sizes[1]));
    View table = writer.viewOf(op)
                     .slice(0, box.offsets[0], box.sizes[0])
                     .slice(2, box.offsets[2], box.sizes[2]);
    emitter.add(
        StoreRows{{box.sizes[0], box.sizes[1], box.sizes[2], 0, table.shape[1],
                   emitter.operand(rows, 2), emitter.address(indices),
                   emitter.operand(table, 2)}});
  });
}

void tile::emitPool(TileWriter &writer) {
  forEachTileOf(writer, [&](const TileBox &box) {
    Tile tile(writer, box);
    emitPoolTile(tile, cast<PoolOp>(writer.group.head()));
    tile.finish();
  });
}

void tile::emitElementwise(TileWriter &writer) {
  forEachTileOf(writer, [&](const TileBox &box) {
    Tile tile(writer, box);
    tile.run(writer.group.head());
    tile.finish();
  });
}

namespace {
/// Halves the tile, along the axis where that costs least, until it fits and
/// then for as long as it pays.
class TileSearch {
public:
  TileSearch(const GroupedModel &model, const FusedGroup &group,
             int64_t scratch)
      : model(model), group(group), scratch(scratch),
        space(tileSpaceOf(group, model.target)),
        alignment(tileAlignmentOf(group)) {
    axes = identityOrder(space.size() - group.wholeRows);
    if (auto transpose = dyn_cast<TransposeOp>(group.head()))
      axes = inverted(transpose.getPermutation());
  }

  std::optional<TilePlan> run() {
    Shape tile = space;
    if (isa<PoolOp>(group.head()))
      tile = {1, evenPart(space[1], UINT16_MAX), evenPart(space[2], UINT16_MAX),
              space[3]};
    TilePlan plan = price(tile);
    while (true) {
      std::optional<TilePlan> next = halve(plan);
      if (fits(plan) && (!next || next->cycles >= plan.cycles))
        return plan;
      if (!next)
        return std::nullopt;
      plan = *next;
    }
  }

private:
  bool fits(const TilePlan &plan) const {
    // The bytes of a run must fit an extent.
    constexpr int64_t mostElements = (1 << extentBits) / (2 * sizeof(Word));
    return plan.frames.scratch() <= scratch &&
           heldElements(plan) <= mostElements;
  }

  int64_t heldElements(const TilePlan &plan) const {
    const Shape &tile = plan.tile;
    if (isa<GatherOp>(group.head()))
      return tile[0] * (tile[1] + tile[3]) * tile[2];
    return elementCount(tile);
  }

  int64_t halfOf(size_t axis, int64_t size) const {
    int64_t half = ceilDiv(size, 2), lanes = model.target.vectorLanes;
    bool isLast = axis + 1 == group.shape.size();
    int64_t step = hasSegments(group) ? lanes : isLast ? alignment : 1;
    if ((isLast || isa<TransposeOp>(group.head())) &&
        half >= std::lcm(step, lanes))
      step = std::lcm(step, lanes);
    return evenPart(space[axis], roundUp(half, step), step);
  }

  std::optional<TilePlan> halve(const TilePlan &plan) const {
    // An inner axis must be 2% better than an outer one, since tiles of whole
    // rows let the next group start early, which the estimate does not see.
    constexpr double margin = 0.98;
    std::optional<TilePlan> best;
    for (size_t axis : axes) {
      Shape tile = plan.tile;
      tile[axis] = halfOf(axis, tile[axis]);
      if (tile[axis] >= plan.tile[axis])
        continue;
      TilePlan next = price(tile);
      if (!best || next.cycles < margin * best->cycles)
        best = next;
      if (group.wholeRows)
        break;
    }
    return best;
  }

  TilePlan price(const Shape &tile) const {
    TilePlan plan{tile};
    Emitter emitter(model.target);
    TileWriter writer(model, group, plan, emitter);
    loweringOf(group).emit(writer);
    plan.frames = writer.used;

    double tiles = 1;
    for (auto [extent, size] : llvm::zip(space, tile))
      tiles *= static_cast<double>(extent) / static_cast<double>(size);
    Workload one = Workload::of(emitter), all;
    // The sample starts at a first lane; other tiles straddle one more vector.
    one.vector += group.wholeRows ? 1 : 0;
    all.add(one, tiles);
    plan.cycles = std::max(all.overlapped(), all.serial / tilesInFlight(plan)) +
                  one.serial * exposedShare;
    plan.computeCycles = all.vector;
    plan.busCycles = all.bus;
    // Of a gather's instructions, only one comes with each part of the source.
    plan.instructions = isa<GatherOp>(group.head()) ? tiles : all.instructions;
    return plan;
  }

  /// As many as the scratch holds. Loading, computing and storing, each double
  /// buffered, can keep six busy.
  double tilesInFlight(const TilePlan &plan) const {
    int64_t frames = 2 * scratch / std::max<int64_t>(plan.frames.scratch(), 1);
    return static_cast<double>(std::clamp<int64_t>(frames, 2, 6));
  }

  const GroupedModel &model;
  const FusedGroup &group;
  int64_t scratch;
  Shape space;
  /// The axes that may be cut, outermost in the source first.
  Shape axes;
  int64_t alignment;
};
} // namespace

std::optional<TilePlan> tile::planVectorGroup(const GroupedModel &model,
                                              const FusedGroup &group,
                                              int64_t scratch) {
  return TileSearch(model, group, scratch).run();
}
