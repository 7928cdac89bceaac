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
        width(loops.sharers * emitter.target.lanes),
        product(writer.group.head(), emitter.target, loops.fold),
        weights(product, writer), input(product.inputOf(writer)) {
    product.sharers = loops.sharers;
  }

  void run() {
    const Shape &tile = writer.plan.tile;
    forEachPart({0, product.filters}, loops.slab * width, [&](Range slab) {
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
    return emitter.allocate(Memory::Accumulator,
                            groups * product.sumsPerGroup() * block.sizes[1] *
                                block.sizes[2]);
  }

  void emitDataBlock(const TileBox &block, Range slab) {
    std::optional<Slice> whole;
    if (loops.slice == 0)
      whole = stage(block, product.inputsOf(slab));
    forEachPart(slab, loops.chunk * width, [&](Range chunk) {
      TileBox box = block;
      box.offsets[3] = chunk.begin;
      box.sizes[3] = chunk.size();
      Tile tile(writer, product.asResult(box));
      View result = product.placeResults(tile);
      auto resultOf = [&](Range filters) {
        return result.slice(3, filters.begin - chunk.begin, filters.size());
      };
      if (whole)
        forEachPart(chunk, width, [&](Range filters) {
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
    View accumulators = takeAccumulators(block, ceilDiv(chunk.size(), width));
    int64_t rows = product.sumsPerGroup() * block.sizes[1] * block.sizes[2];
    forEachPart(product.inputsOf(chunk), loops.slice, [&](Range channels) {
      Slice slice = stage(block, channels);
      forEachPart(chunk, width, [&](Range filters) {
        int64_t first = (filters.begin - chunk.begin) / width * rows;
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
    int64_t depth = product.depthOf(channels.size()),
            positions = patch.window.positions();
    // Gives the scales, if they came with it.
    auto emitSet = [&](Range own, int64_t set, int64_t place, bool isLastSet) {
      View scales;
      bool accumulates = channels.begin > needed.begin;
      forEachPart({0, depth}, product.runDepth(depth), [&](Range run) {
        bool isLast =
            isLastSet && run.end == depth && channels.end == needed.end;
        LoadedWeights loaded =
            weights.load({product.weightsPerImage ? image : 0, set, own,
                          channels, run, isLast});
        scales = loaded.scales;
        for (const WeightPiece &piece : loaded.pieces) {
          Matrix matrix = product.matrix(
              writer, patch, piece.weights,
              accumulators.slice(0, place * positions, positions));
          matrix.first = piece.first;
          matrix.skip = piece.skip;
          matrix.accumulate = std::exchange(accumulates, true);
          emitter.add(matrix);
        }
      });
      return scales;
    };

    // A shared set runs first, and lies last. Its sharers lie before it in
    // reverse, so that none writes between rows that are being drained (I3).
    int64_t lanes = emitter.target.lanes, sharers = product.sharers;
    Range first = filters.intersect({filters.begin, filters.begin + lanes});
    int64_t sets = weights.setsOf(first), ownSets = sharers > 1 ? 1 : sets;
    if (ownSets < sets)
      emitSet(first, 1, sharers, /*isLastSet=*/false);
    forEachPart(filters, lanes, [&](Range own) {
      int64_t place = sharers - 1 - (own.begin - filters.begin) / lanes;
      View scales;
      for (int64_t set = 0; set < ownSets; ++set)
        scales = emitSet(own, set, place + set, set + 1 == ownSets);
      if (channels.end < needed.end)
        return;
      int64_t function = tile.startResult(product.op);
      emitter.add(Output{
          result.shape[1], result.shape[2], own.size(), product.op.getClamp(),
          emitter.address(accumulators.slice(0, place * positions, positions)),
          emitter.address(scales),
          emitter.operand(
              result.slice(3, own.begin - filters.begin, own.size()), 2),
          sets - 1, sets > 1 ? (sharers - place) * positions : 0, function});
      writer.enter(product.op);
    });
  }

  TileWriter &writer;
  Emitter &emitter;
  const ProductLoops &loops;
  /// The filters of a channel group.
  int64_t width;
  Product product;
  ProductWeights weights;
  View input;
};
} // namespace

void tile::emitProduct(TileWriter &writer) { ProductWriter(writer).run(); }
