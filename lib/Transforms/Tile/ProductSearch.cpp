// The search over a product's data blocks and loops. Each part of a candidate
// is written once as a sample, and priced by the machine's own timing rules.
#include "Product.h"

#include "npu/Machine/Cost.h"
#include "npu/Machine/Encoding.h"

#include <map>
#include <numeric>
#include <set>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static double real(int64_t count) { return static_cast<double>(count); }

namespace {
struct Sample {
  Demand demand;
  /// Of the frame that it fills.
  int64_t bytes = 0;
};

class ProductSearch {
public:
  ProductSearch(const Graph &graph, const Group &group, int64_t scratch)
      : graph(graph), group(group), target(graph.target), scratch(scratch),
        product(group.head(), target),
        groups(ceilDiv(product.filters, target.lanes)),
        groupInputs(product.mostInputs(target.lanes)) {}

  std::optional<Plan> run() {
    for (const Shape &block : dataBlocks()) {
      candidate.tile = block;
      patches.clear();
      epilogues.clear();
      products.clear();
      for (int64_t pass : passSizes())
        for (int64_t parts = 1;; parts *= 2) {
          int64_t chunk = ceilDiv(pass, parts);
          tryLoops(pass, chunk);
          if (chunk == 1)
            break;
        }
    }
    return best;
  }

private:
  /// Shapes that fill a share of the accumulators, from whole rows to squares.
  std::set<Shape, std::greater<>> dataBlocks() const {
    std::set<Shape, std::greater<>> blocks;
    int64_t height = product.window.y.output, width = product.window.x.output;
    int64_t rows = std::min<int64_t>(target.accumulatorRows, UINT16_MAX);
    for (int64_t limit = rows, share = 1; limit > 0;
         share += std::max<int64_t>(1, share / 2), limit = rows / share)
      for (int64_t columns = std::min(width, limit);; columns /= 2) {
        int64_t even = evenPart(width, columns);
        blocks.insert({evenPart(height, limit / even), even});
        if (columns * columns <= limit || limit / even >= height)
          break;
      }
    blocks.insert({1, 1});
    return blocks;
  }

  /// All channel groups, as many as fill a share of the weight buffer, or few.
  std::set<int64_t, std::greater<>> passSizes() const {
    std::set<int64_t, std::greater<>> sizes = {groups, 1};
    int64_t fitting = target.weightBuffer / weightBytes(groupInputs);
    for (int64_t size : {fitting, fitting / 2, fitting / 4})
      sizes.insert(evenPart(groups, std::max<int64_t>(size, 1)));
    if (product.groupFilters < product.filters)
      for (int64_t size = 2; size < groups; size *= 2)
        sizes.insert(evenPart(groups, size));
    return sizes;
  }

  /// At least what a channel group takes of the weight buffer.
  int64_t weightBytes(int64_t slice) const {
    int64_t lanes = std::min(product.filters, target.lanes);
    int64_t depth = product.depthOf(slice);
    int64_t runs = ceilDiv(depth, product.runDepth(depth));
    if (slice < groupInputs)
      runs = (runs + 1) * (ceilDiv(groupInputs, slice) + 1);
    return product.scaleBytes(lanes) +
           lanes *
               (bytesOf(product.depthOf(groupInputs), product.weightFormat) +
                runs);
  }

  Box blockBox(int64_t channels) const {
    return Box::whole({1, candidate.tile[0], candidate.tile[1], channels});
  }

  /// Writes a sample for the current data block, once for each size.
  const Sample &sample(std::map<int64_t, Sample> &known, int64_t size,
                       function_ref<void(TileWriter &)> write) {
    auto [entry, isNew] = known.try_emplace(size);
    if (isNew) {
      Emitter emitter(target);
      TileWriter writer(graph, group, candidate, emitter);
      write(writer);
      entry->second = {Demand::of(emitter),
                       writer.used.outer + writer.used.inner};
    }
    return entry->second;
  }

  Patch stage(TileWriter &writer, int64_t channels) const {
    // A block in the middle has all of its halo.
    Box box = blockBox(channels);
    box.offsets[1] = (product.window.y.output - box.sizes[1]) / 2;
    box.offsets[2] = (product.window.x.output - box.sizes[2]) / 2;
    Frame frame = writer.outerFrame();
    View input = product.inputOf(writer).slice(0, 0, 1).slice(3, 0, channels);
    return writer.stagePatch(frame, input, product.window, box);
  }

  const Sample &patchOf(int64_t channels) {
    return sample(patches, channels,
                  [&](TileWriter &writer) { stage(writer, channels); });
  }

  const Sample &epilogueOf(int64_t chunk) {
    return sample(epilogues, chunk, [&](TileWriter &writer) {
      int64_t filters = std::min(chunk * target.lanes, product.filters);
      Tile tile(writer, product.asResult(blockBox(filters)));
      tile.resultOf(product.op);
      tile.finish();
    });
  }

  /// One channel group's matrix cycles for a slice, and its instruction words.
  Demand productOf(int64_t slice) {
    int64_t depth = product.depthOf(slice), run = product.runDepth(depth);
    const Sample &one = sample(products, slice, [&](TileWriter &writer) {
      Patch patch = stage(writer, slice);
      View weights = View::dense({std::min(product.filters, target.lanes), run},
                                 product.weightFormat);
      weights.memory = Memory::Weight;
      Matrix matrix = product.matrix(writer, patch, weights, weights);
      writer.emitter.steps.clear();
      writer.emitter.add(matrix);
    });
    Demand demand;
    demand.add(one.demand, real(ceilDiv(depth, target.units)) /
                               real(ceilDiv(run, target.units)));
    return demand;
  }

  void tryLoops(int64_t pass, int64_t chunk) {
    if (group.wholeRows && chunk < groups)
      return;
    int64_t room = scratch / 2 - epilogueOf(chunk).bytes;
    if (room < 0)
      return;
    if (patchOf(product.mostInputs(pass * target.lanes)).bytes <= room)
      return tryWeights({pass, chunk, 0});
    if (product.depthwise ||
        chunk * elementCount(candidate.tile) > target.accumulatorRows)
      return;
    int64_t inputs = product.mostInputs(chunk * target.lanes);
    int64_t block = std::lcm(target.units, product.alignment);
    for (int64_t limit = inputs; limit > 0; limit /= 2) {
      int64_t slice =
          evenPart(inputs, limit, limit >= block ? block : product.alignment);
      if (patchOf(slice).bytes <= room)
        return tryWeights({pass, chunk, roundUp(slice, product.alignment)});
    }
  }

  void tryWeights(Loops loops) {
    int64_t slice =
        std::min(loops.slice ? loops.slice : groupInputs, groupInputs);
    int64_t blocks = ceilDiv(product.window.y.output, candidate.tile[0]) *
                     ceilDiv(product.window.x.output, candidate.tile[1]);
    int64_t sharers = blocks * (product.weightsPerImage ? 1 : product.images);
    loops.keepWeights =
        sharers > 1 && loops.pass * weightBytes(slice) <= target.weightBuffer;
    candidate.loops = loops;
    price(slice, blocks * product.images, loops.keepWeights ? sharers : 1);
    if (!best || candidate.cycles < best->cycles)
      best = candidate;
  }

  /// `sharers` data blocks use each load of weights.
  void price(int64_t slice, int64_t blocks, int64_t sharers) {
    const Loops &loops = candidate.loops;
    int64_t positions = elementCount(candidate.tile);
    int64_t passes = ceilDiv(groups, loops.pass);
    // Blocks at the edges are smaller.
    double fullBlocks =
        real(product.images * product.window.positions()) / real(positions);
    double chunks = real(product.filters) /
                    real(std::min(loops.chunk * target.lanes, product.filters));
    int64_t staged = product.mostInputs(
        (loops.slice ? loops.chunk : loops.pass) * target.lanes);
    const Sample &patch =
        patchOf(loops.slice ? std::min(loops.slice, staged) : staged);
    const Sample &epilogue = epilogueOf(loops.chunk);
    candidate.frames = {patch.bytes, epilogue.bytes};

    double patches = real(passes);
    if (loops.slice)
      patches = real(ceilDiv(groups, loops.chunk) * staged) /
                real(std::min(loops.slice, staged));
    Demand total, oneGroup;
    oneGroup.add(productOf(slice), real(groupInputs) / real(slice));
    total.add(patch.demand, fullBlocks * patches);
    total.add(epilogue.demand, fullBlocks * chunks);
    total.add(oneGroup, real(groups) * fullBlocks);

    double bandwidth = real(target.dramBytesPerCycle);
    double weights = real(weightBytes(slice));
    double drains = real(groups * blocks);
    double words =
        real(encodedSize(Output())) + real(encodedSize(Load())) / real(sharers);
    total.matrix =
        std::max(total.matrix, drains * weights / real(target.weightPortBytes));
    total.output = fullBlocks * real(groups * positions) *
                   formatOf(product.op->getResult(0)).terms();
    total.bus += drains * (weights / real(sharers) + words) / bandwidth;
    waitForAccumulators(total, positions * (loops.slice ? loops.chunk : 1),
                        drains);
    // Weights that fill the buffer cannot be fetched during the pass before.
    if (loops.keepWeights &&
        2 * loops.pass * weightBytes(slice) > target.weightBuffer)
      total.matrix +=
          real(groups) * std::max(0.0, weights / bandwidth - oneGroup.matrix);

    // With several passes, no row is done before the last.
    double exposed = passes > 1 || blocks == 1 ? 1 : exposedShare;
    double ends =
        patch.demand.serial + real(positions) + epilogue.demand.serial;
    candidate.cycles =
        total.overlapped() * (passes > 1 ? 1.002 : 1) + ends * exposed;
    candidate.busCycles = total.bus;
    candidate.instructions =
        total.instructions + drains * (1 + 1 / real(sharers));
  }

  /// A part of the accumulators is held from its first product to its drain.
  void waitForAccumulators(Demand &total, int64_t rows, double drains) const {
    double latency = real(llvm::Log2_64_Ceil(target.units) + 5);
    total.matrix = std::max(total.matrix,
                            (total.matrix + total.output + drains * latency) /
                                real(target.accumulatorRows / rows));
  }

  const Graph &graph;
  const Group &group;
  const Target &target;
  int64_t scratch;
  Product product;
  int64_t groups;
  int64_t groupInputs;
  Plan candidate;
  std::map<int64_t, Sample> patches, epilogues, products;
  std::optional<Plan> best;
};
} // namespace

std::optional<Plan> tile::planProduct(const Graph &graph, const Group &group,
                                      int64_t scratch) {
  return ProductSearch(graph, group, scratch).run();
}
