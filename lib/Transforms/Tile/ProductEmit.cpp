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
        product(writer.group.head(), emitter.target), weights(product, writer),
        input(product.inputOf(writer)) {}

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
    return emitter.allocate(Memory::Accumulator,
                            groups * block.sizes[1] * block.sizes[2]);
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
      View result = product.asImages(tile.resultOf(product.op));
      if (product.slidesDown(writer.plan.tile))
        result = result.permute({0, 2, 1, 3});
      auto resultOf = [&](Range filters) {
        return result.slice(3, filters.begin - chunk.begin, filters.size());
      };
      if (whole)
        forEachPart(chunk, lanes, [&](Range filters) {
          emitChannelGroup(block.offsets[0], *whole, filters,
                           takeAccumulators(block, 1), resultOf(filters));
        });
      else
        emitInSlices(block, chunk, resultOf);
      tile.finish();
    });
  }

  /// All of the chunk's sums stay in the accumulators while slices pass by.
  void emitInSlices(const TileBox &block, Range chunk,
                    function_ref<View(Range)> resultOf) {
    View accumulators = takeAccumulators(block, ceilDiv(chunk.size(), lanes));
    int64_t rows = block.sizes[1] * block.sizes[2];
    forEachPart(product.inputsOf(chunk), loops.slice, [&](Range channels) {
      Slice slice = stage(block, channels);
      forEachPart(chunk, lanes, [&](Range filters) {
        int64_t first = (filters.begin - chunk.begin) / lanes * rows;
        emitChannelGroup(block.offsets[0], slice, filters,
                         accumulators.slice(0, first, rows), resultOf(filters));
      });
    });
  }

  /// Adds a slice's share to the sums, and drains them if that was the last.
  void emitChannelGroup(int64_t image, const Slice &slice, Range filters,
                        const View &accumulators, const View &result) {
    Range needed = product.inputsOf(filters);
    Range channels = needed.intersect(slice.channels);
    if (channels.size() <= 0)
      return;
    Patch patch = slice.patch;
    patch.input = patch.input.slice(3, channels.begin - slice.channels.begin,
                                    channels.size());
    int64_t depth = product.depthOf(channels.size());
    forEachPart({0, depth}, product.runDepth(depth), [&](Range run) {
      bool isLast = run.end == depth && channels.end == needed.end;
      LoadedWeights loaded = weights.load({product.weightsPerImage ? image : 0,
                                           filters, channels, run, isLast});
      Matrix matrix =
          product.matrix(writer, patch, loaded.weights, accumulators);
      matrix.first = run.begin;
      matrix.skip = loaded.skip;
      matrix.accumulate = run.begin > 0 || channels.begin > needed.begin;
      emitter.add(matrix);
      if (isLast)
        emitter.add(Output{result.shape[1], result.shape[2], filters.size(),
                           product.op.getClamp(), emitter.address(accumulators),
                           emitter.address(loaded.scales),
                           emitter.operand(result, 2)});
    });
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
