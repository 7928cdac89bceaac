// A convolution or a matrix product, seen as the matrix unit sees it.
#pragma once

#include "TileWriter.h"

#include "npu/Transforms/Estimate.h"

namespace npu::tile {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  Range intersect(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

/// Visits consecutive parts of a range, all but the last of size `step`.
void forEachPart(Range range, int64_t step, auto visit) {
  for (int64_t begin = range.begin; begin < range.end; begin += step)
    visit(Range{begin, std::min(begin + step, range.end)});
}

/// A matrix product is a 1 x 1 convolution. Any `lanes` neighbouring filters
/// make a channel group, which reads all the input channels that any of them
/// needs; that is how narrow groups of a grouped convolution share the array.
class Product {
public:
  /// With so many positions folded, or else with the best number.
  Product(mlir::Operation *operation, const Target &target,
          std::optional<int64_t> positions = {});
  /// With other formats than its own, and no fold.
  Product(ProductOpInterface op, const ProductFormats &formats,
          const Target &target);

  ProductOpInterface op;
  const Target &target;
  Format inputFormat;
  /// The sets of accumulators: one, or one for each term with its own scale.
  int64_t sets;
  /// Of one set. The others differ at most in their tables.
  Format weightFormat;
  /// So many channel groups share their second set, and count as one.
  int64_t sharers;
  /// So many neighbouring positions of a row count as one, with that many times
  /// the filters, so that they fill the lanes. `window` and `filters` are then
  /// those of the folded product.
  int64_t fold = 1;
  /// If terms lie side by side (U10), the most weights of a filter that one
  /// instruction takes; and else 0.
  int64_t sideBySideDepth = 0;
  /// The columns of the window before it was folded.
  WindowAxis unfolded;
  Window window;
  int64_t images = 1;
  int64_t inputChannels = 1;
  int64_t filters = 1;
  /// Of one group of the source convolution.
  int64_t groupChannels = 1;
  int64_t groupFilters = 1;
  bool depthwise = false;
  /// Whether the weights are computed, and whether each image has its own.
  bool computedWeights = false;
  bool weightsPerImage = false;
  /// Slices of the input channels start at multiples of this.
  int64_t alignment = 1;

  bool mayShare(int64_t groups) const {
    return sets == 2 && groupFilters == filters && !weightsPerImage &&
           fold == 1 && groups <= maxSharers &&
           filters % (groups * target.lanes) == 0;
  }
  /// The filters of a channel group, and the sets of accumulators that it
  /// fills.
  int64_t groupWidth() const { return sharers * target.lanes; }
  int64_t sumsPerGroup() const { return sharers + sets - 1; }

  /// The most positions that can be folded, and folding them.
  int64_t mostFold() const;
  void foldBy(int64_t positions);
  /// Takes the fold with the fewest cycles.
  void chooseFold();

  /// The input as `[image, row, column, channel]`, with the rows and columns
  /// that no window reads left out.
  View inputOf(TileWriter &writer) const;
  /// The part of the operator's result that a box of positions and filters is.
  TileBox asResult(TileBox box) const;
  /// Where the output stage puts a tile, as `[1, row, column, filter]`.
  View placeResults(Tile &tile) const;

  Range inputsOf(Range filterRange) const;
  /// The most input channels that one of the parts of `count` filters reads.
  int64_t mostInputs(int64_t count) const;
  /// The length of a flattened filter over so many input channels.
  int64_t depthOf(int64_t channels) const {
    return window.taps() * (depthwise ? 1 : channels);
  }
  /// How much of that length one matrix instruction covers.
  int64_t runDepth(int64_t depth) const;
  int64_t scaleBytes(int64_t count) const {
    return count * Output::scaleBytes(sets);
  }
  /// Passes a MAC, with no block skipped.
  double passes() const;
  /// Whether blocks of zeros are left out of the weights. That cuts a run into
  /// several instructions, so they are only masked if an instruction is larger.
  bool dropsZeroBlocks() const;
  /// Of the instructions that a run with no block skipped is cut into.
  Workload workloadOf(Matrix matrix) const;
  ProductEstimate estimate() const;

  /// Whether depthwise windows share more when they slide down the columns of a
  /// data block than along its rows (T5). The instructions then see it
  /// transposed.
  bool slidesDown(llvm::ArrayRef<int64_t> block) const;

  /// The instruction for `weights`, `[slave, depth]`, over a patch.
  Matrix matrix(TileWriter &writer, Patch patch, const View &weights,
                const View &accumulators) const;

private:
  View asImages(const View &view) const;
  /// An instruction with no operands yet, for weights `[slave, depth]`.
  Matrix matrixOver(const Window &patch, int64_t channels,
                    const View &weights) const;

  void chooseSideBySide();

  bool mayFold = false;
  /// The axis that a matrix product's tensors lack.
  std::optional<size_t> unitAxis;
  /// The steps of a strided 1 x 1 window, which become those of its input.
  std::array<int64_t, 2> subsample = {1, 1};
};

} // namespace npu::tile
