// Expands the plan of a product, loop by loop (see ProductLoops).
#include "ProductWeights.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

namespace {
class ProductWriter {
public:
  explicit ProductWriter(TileWriter &writer)
      : writer(writer), emitter(writer.emitter), loops(writer.plan.loops),
        lanes(emitter.target.lanes),
        product(writer.group.head(), emitter.target, loops.fold),
        weights(product, writer), input(product.inputOf(writer)) {}

  void run() {
    const Shape &tile = writer.plan.tile;
    forEachPart({0, product.filters}, loops.slab * lanes, [&](Range slab) {
      for (int64_t image = 0; image < product.images; ++image) {
        if (image == 0 || product.weightsPerImage)
          weights.release();
        forEachTile({1, product.window.y.output, product.window.x.output, 1},
                    {1, tile[0], tile[1], 1}, [&](TileBox block) {
                      block.offsets[0] = image;
                      emitDataBlock(block, slab);
                    });
      }
    });
    weights.account(writer.program->enter(product.op));
  }

private:
  /// Some of the input channels of a data block, on chip.
  struct Slice {
    Patch patch;
    Range channels;
  };

  Slice stage(const TileBox &block, Range channels) {
    Frame frame = writer.outerFrame();
    View part = input.slice(0, block.offsets[0], 1)
                    .slice(3, channels.begin, channels.size());
    return {writer.stagePatch(frame, part, product.window, block), channels};
  }

  View takeAccumulators(const TileBox &block, int64_t groups) {
    return emitter.allocate(Memory::Accumulator, groups * product.sets *
                                                     block.sizes[1] *
                                                     block.sizes[2]);
  }

  void emitDataBlock(const TileBox &block, Range slab) {
    std::optional<Slice> whole;
    if (loops.slice == 0)
      whole = stage(block, product.inputsOf(slab));
    forEachPart(slab, loops.chunk * lanes, [&](Range chunk) {
      TileBox box = block;
      box.offsets[3] = chunk.begin;
      box.sizes[3] = chunk.size();
      Tile tile(writer, product.asResult(box));
      View result = product.placeResults(tile);
      auto resultOf = [&](Range filters) {
        return result.slice(3, filters.begin - chunk.begin, filters.size());
      };
      if (whole)
        forEachPart(chunk, lanes, [&](Range filters) {
          emitChannelGroup(tile, block.offsets[0], *whole, filters,
                           takeAccumulators(block, 1), resultOf(filters));
        });
      else
        emitInSlices(tile, block, chunk, resultOf);
      tile.finish();
    });
  }

  /// All of the chunk's sums stay in the accumulators while slices pass by.
  void emitInSlices(Tile &tile, const TileBox &block, Range chunk,
                    function_ref<View(Range)> resultOf) {
    View accumulators = takeAccumulators(block, ceilDiv(chunk.size(), lanes));
    int64_t rows = product.sets * block.sizes[1] * block.sizes[2];
    forEachPart(product.inputsOf(chunk), loops.slice, [&](Range channels) {
      Slice slice = stage(block, channels);
      forEachPart(chunk, lanes, [&](Range filters) {
        int64_t first = (filters.begin - chunk.begin) / lanes * rows;
        emitChannelGroup(tile, block.offsets[0], slice, filters,
                         accumulators.slice(0, first, rows), resultOf(filters));
      });
    });
  }

  /// Adds a slice's share to the sums, and drains them if that was the last.
  void emitChannelGroup(Tile &tile, int64_t image, const Slice &slice,
                        Range filters, const View &accumulators,
                        const View &result) {
    Range needed = product.inputsOf(filters);
    Range channels = needed.intersect(slice.channels);
    if (channels.size() <= 0)
      return;
    Patch patch = slice.patch;
    patch.input = patch.input.slice(3, channels.begin - slice.channels.begin,
                                    channels.size());
    int64_t depth = product.depthOf(channels.size());
    int64_t sets = weights.setsOf(filters),
            positions = patch.window.positions();
    View scales;
    for (int64_t set = 0; set < sets; ++set) {
      bool accumulates = channels.begin > needed.begin;
      forEachPart({0, depth}, product.runDepth(depth), [&](Range run) {
        bool isLast =
            set + 1 == sets && run.end == depth && channels.end == needed.end;
        LoadedWeights loaded =
            weights.load({product.weightsPerImage ? image : 0, set, filters,
                          channels, run, isLast});
        scales = loaded.scales;
        for (const WeightPiece &piece : loaded.pieces) {
          Matrix matrix =
              product.matrix(writer, patch, piece.weights,
                             accumulators.slice(0, set * positions, positions));
          matrix.first = piece.first;
          matrix.skip = piece.skip;
          matrix.accumulate = std::exchange(accumulates, true);
          emitter.add(matrix);
        }
      });
    }
    if (channels.end < needed.end)
      return;
    int64_t function = tile.startResult(product.op);
    emitter.add(Output{result.shape[1], result.shape[2], filters.size(),
                       product.op.getClamp(), emitter.address(accumulators),
                       emitter.address(scales), emitter.operand(result, 2),
                       sets - 1, sets > 1 ? positions : 0, function});
    writer.enter(product.op);
  }

  TileWriter &writer;
  Emitter &emitter;
  const ProductLoops &loops;
  int64_t lanes;
  Product product;
  ProductWeights weights;
  View input;
};
} // namespace

void tile::emitProduct(TileWriter &writer) { ProductWriter(writer).run(); }
