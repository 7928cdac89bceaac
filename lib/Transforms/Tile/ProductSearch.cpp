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
struct SampleCost {
  Workload workload;
  /// The size of the frame that it needs.
  int64_t bytes = 0;
};

class ProductSearch {
public:
  ProductSearch(const GroupedModel &model, const FusedGroup &group,
                int64_t scratch)
      : model(model), group(group), target(model.target), scratch(scratch),
        product(group.head(), target),
        groups(ceilDiv(product.filters, target.lanes)),
        groupInputs(product.mostInputs(target.lanes)) {
    int64_t depth = product.depthOf(groupInputs), run = product.runDepth(depth);
    if (product.sets == 1 || product.fold > 1 || product.weightsPerImage ||
        (product.groupFilters < product.filters && !product.depthwise))
      return;
    const TermLayout &terms = model.termsOf(product.op);
    groups /= product.sharers = terms.sharers;
    liveShare =
        real(llvm::sum_of(terms.blocks)) /
        real(groups * product.sumsPerGroup() * ceilDiv(depth, target.units));
    if (product.dropsZeroBlocks() && (run == depth || run % target.units == 0))
      liveBlocks = terms.blocks;
  }

  std::optional<TilePlan> run() {
    for (const Shape &block : dataBlocks()) {
      candidate.tile = block;
      patches.clear();
      epilogues.clear();
      products.clear();
      for (int64_t slab : slabSizes())
        for (int64_t parts = 1;; parts *= 2) {
          int64_t chunk = ceilDiv(slab, parts);
          tryLoops(slab, chunk);
          if (chunk == 1)
            break;
        }
    }
    return best;
  }

private:
  /// The data blocks to try: those that fill all, a half, a third and so on of
  /// the accumulators, each in shapes from whole rows to squares.
  std::set<Shape, std::greater<>> dataBlocks() const {
    std::set<Shape, std::greater<>> blocks;
    int64_t height = product.window.y.output, width = product.window.x.output;
    int64_t rows = target.accumulatorRows / product.sumsPerGroup();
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

  /// The slabs to try: all channel groups; as many as fill all, a half or a
  /// quarter of the weight buffer; and one. A grouped convolution also tries
  /// powers of two, since a narrower slab reads fewer input channels.
  std::set<int64_t, std::greater<>> slabSizes() const {
    std::set<int64_t, std::greater<>> sizes = {groups, 1};
    int64_t fitting = target.weightBuffer / slabBytes(1, groupInputs);
    for (int64_t size : {fitting, fitting / 2, fitting / 4})
      sizes.insert(evenPart(groups, std::max<int64_t>(size, 1)));
    if (product.groupFilters < product.filters)
      for (int64_t size = 2; size < groups; size *= 2)
        sizes.insert(evenPart(groups, size));
    return sizes;
  }

  /// An upper bound on the bytes of a slab in the weight buffer.
  int64_t slabBytes(int64_t slab, int64_t slice) const {
    int64_t lanes = std::min(product.filters, target.lanes);
    int64_t depth = product.depthOf(slice);
    int64_t runs = ceilDiv(depth, product.runDepth(depth));
    if (slice < groupInputs)
      runs = (runs + 1) * (ceilDiv(groupInputs, slice) + 1);
    int64_t whole = product.depthOf(groupInputs);
    // Each run, or each piece of one, may end inside a byte.
    if (int64_t piece = product.sideBySideDepth > 0 ? product.sideBySideDepth
                                                    : target.units;
        piece % alignmentOf(product.weightFormat) != 0)
      runs += whole / piece;
    int64_t bytes = slab * product.sumsPerGroup() *
                    (bytesOf(whole, product.weightFormat) + runs);
    if (!liveBlocks.empty() && slice == groupInputs) {
      int64_t blocks = 0;
      forEachPart({0, groups}, slab, [&](Range part) {
        blocks = std::max(
            blocks, llvm::sum_of(liveBlocks.slice(part.begin, part.size())));
      });
      bytes =
          std::min(bytes, blocks * bytesOf(target.units, product.weightFormat));
    }
    return slab * product.scaleBytes(product.sharers * lanes) + lanes * bytes;
  }

  TileBox blockBox(int64_t channels) const {
    return TileBox::whole({1, candidate.tile[0], candidate.tile[1], channels});
  }

  /// Writes a sample for the current data block, once for each size.
  const SampleCost &sample(std::map<int64_t, SampleCost> &known, int64_t size,
                           function_ref<void(TileWriter &)> write) {
    auto [entry, isNew] = known.try_emplace(size);
    if (isNew) {
      Emitter emitter(target);
      TileWriter writer(model, group, candidate, emitter);
      write(writer);
      entry->second = {Workload::of(emitter),
                       writer.used.outer + writer.used.inner};
    }
    return entry->second;
  }

  Patch stage(TileWriter &writer, int64_t channels) const {
    // A block in the middle has all of its halo.
    TileBox box = blockBox(channels);
    box.offsets[1] = (product.window.y.output - box.sizes[1]) / 2;
    box.offsets[2] = (product.window.x.output - box.sizes[2]) / 2;
    Frame frame = writer.outerFrame();
    View input = product.inputOf(writer).slice(0, 0, 1).slice(3, 0, channels);
    return writer.stagePatch(frame, input, product.window, box);
  }

  const SampleCost &patchOf(int64_t channels) {
    return sample(patches, channels,
                  [&](TileWriter &writer) { stage(writer, channels); });
  }

  const SampleCost &epilogueOf(int64_t chunk) {
    return sample(epilogues, chunk, [&](TileWriter &writer) {
      int64_t filters = std::min(chunk * product.groupWidth(), product.filters);
      Tile tile(writer, product.asResult(blockBox(filters)));
      product.placeResults(tile);
      tile.finish();
    });
  }

  /// One channel group's matrix cycles for a slice, and its instruction words.
  Workload productOf(int64_t slice) {
    int64_t depth = product.depthOf(slice), run = product.runDepth(depth);
    auto [one, isNew] = products.try_emplace(slice);
    if (isNew) {
      Emitter emitter(target);
      TileWriter writer(model, group, candidate, emitter);
      View weights = View::dense({std::min(product.filters, target.lanes), run},
                                 product.weightFormat);
      weights.memory = Memory::Weight;
      one->second = product.workloadOf(
          product.matrix(writer, stage(writer, slice), weights, weights));
    }
    Workload workload;
    workload.add(one->second, liveShare *
                                  real(product.sumsPerGroup() *
                                       ceilDiv(depth, target.units)) /
                                  real(ceilDiv(run, target.units)));
    return workload;
  }

  void tryLoops(int64_t slab, int64_t chunk) {
    if (group.wholeRows && chunk < groups)
      return;
    int64_t room = scratch / 2 - epilogueOf(chunk).bytes;
    if (room < 0)
      return;
    if (patchOf(product.mostInputs(slab * product.groupWidth())).bytes <= room)
      return tryWeights({slab, chunk, 0});
    if (product.depthwise ||
        chunk * product.sumsPerGroup() * elementCount(candidate.tile) >
            target.accumulatorRows)
      return;
    int64_t inputs = product.mostInputs(chunk * product.groupWidth());
    int64_t block = std::lcm(target.units, product.alignment);
    for (int64_t limit = inputs; limit > 0; limit /= 2) {
      int64_t slice =
          evenPart(inputs, limit, limit >= block ? block : product.alignment);
      if (patchOf(slice).bytes <= room)
        return tryWeights({slab, chunk, roundUp(slice, product.alignment)});
    }
  }

  void tryWeights(ProductLoops loops) {
    int64_t slice =
        std::min(loops.slice ? loops.slice : groupInputs, groupInputs);
    int64_t blocks = ceilDiv(product.window.y.output, candidate.tile[0]) *
                     ceilDiv(product.window.x.output, candidate.tile[1]);
    int64_t users = blocks * (product.weightsPerImage ? 1 : product.images);
    loops.keepWeights =
        users > 1 && slabBytes(loops.slab, slice) <= target.weightBuffer;
    loops.fold = product.fold;
    loops.sharers = product.sharers;
    candidate.loops = loops;
    price(slice, blocks * product.images, loops.keepWeights ? users : 1);
    if (!best || candidate.cycles < best->cycles)
      best = candidate;
  }

  /// So many `users`, which are data blocks, share each load of weights.
  void price(int64_t slice, int64_t blocks, int64_t users) {
    const ProductLoops &loops = candidate.loops;
    int64_t positions = elementCount(candidate.tile);
    int64_t slabs = ceilDiv(groups, loops.slab);
    // Blocks at the edges are smaller.
    double fullBlocks =
        real(product.images * product.window.positions()) / real(positions);
    double chunks =
        real(product.filters) /
        real(std::min(loops.chunk * product.groupWidth(), product.filters));
    int64_t staged = product.mostInputs(
        (loops.slice ? loops.chunk : loops.slab) * product.groupWidth());
    const SampleCost &patch =
        patchOf(loops.slice ? std::min(loops.slice, staged) : staged);
    const SampleCost &epilogue = epilogueOf(loops.chunk);
    candidate.frames = {patch.bytes, epilogue.bytes};

    double patches = real(slabs);
    if (loops.slice)
      patches = real(ceilDiv(groups, loops.chunk) * staged) /
                real(std::min(loops.slice, staged));
    Workload total, oneGroup;
    oneGroup.add(productOf(slice), real(groupInputs) / real(slice));
    total.add(patch.workload, fullBlocks * patches);
    total.add(epilogue.workload, fullBlocks * chunks);
    total.add(oneGroup, real(groups) * fullBlocks);
    candidate.computeCycles = total.matrix;

    double bandwidth = real(target.dramBytesPerCycle);
    double weights = real(slabBytes(groups, slice)) / real(groups);
    double drains = real(groups * blocks);
    double words =
        real(product.sharers * encodedSize(Output())) +
        real(product.sumsPerGroup() * encodedSize(Load())) / real(users);
    total.matrix =
        std::max(total.matrix, drains * weights / real(target.weightPortBytes));
    total.output = fullBlocks *
                   real(groups * positions * product.sharers * product.sets) *
                   formatOf(product.op->getResult(0)).terms();
    // Each drain first reads its scales (T6).
    total.output += drains * real(product.sharers * (product.sets + 1));
    total.bus += drains * (weights / real(users) + words) / bandwidth;
    waitForAccumulators(total,
                        positions * product.sumsPerGroup() *
                            (loops.slice ? loops.chunk : 1),
                        drains);
    // Weights that fill the buffer cannot be fetched during the slab before.
    if (loops.keepWeights &&
        2 * slabBytes(loops.slab, slice) > target.weightBuffer)
      total.matrix +=
          real(groups) * std::max(0.0, weights / bandwidth - oneGroup.matrix);

    // With several slabs, no row is done before the last.
    double exposed = slabs > 1 || blocks == 1 ? 1 : exposedShare;
    double ends = patch.workload.serial + real(positions * product.sets) +
                  epilogue.workload.serial;
    // Breaks near ties in favour of one slab, which loads its input only once.
    constexpr double slabPenalty = 1.002;
    candidate.cycles =
        total.overlapped() * (slabs > 1 ? slabPenalty : 1) + ends * exposed;
    candidate.busCycles = total.bus;
    candidate.instructions =
        total.instructions + drains * (1 + 1 / real(users));
  }

  /// A part of the accumulators is held from its first product to its drain.
  void waitForAccumulators(Workload &total, int64_t rows, double drains) const {
    double latency = real(costOf({Matrix()}, target).latency +
                          costOf({Output()}, target).latency);
    total.matrix = std::max(total.matrix,
                            (total.matrix + total.output + drains * latency) /
                                real(target.accumulatorRows / rows));
  }

  const GroupedModel &model;
  const FusedGroup &group;
  const Target &target;
  int64_t scratch;
  Product product;
  int64_t groups;
  int64_t groupInputs;
  /// The share of block terms that are not zeros, and for each channel group
  /// the blocks that are stored, where that is known.
  double liveShare = 1;
  ArrayRef<int64_t> liveBlocks;
  TilePlan candidate;
  std::map<int64_t, SampleCost> patches, epilogues;
  std::map<int64_t, Workload> products;
  std::optional<TilePlan> best;
};
} // namespace

std::optional<TilePlan> tile::planProduct(const GroupedModel &model,
                                          const FusedGroup &group,
                                          int64_t scratch) {
  return ProductSearch(model, group, scratch).run();
}
