#include "Product.h"

#include "npu/Machine/Cost.h"
#include "npu/Machine/Encoding.h"

#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

/// Itself or through a look-up. Packed runs cannot be cut up between columns.
static bool writesPower(ConvOp conv) {
  return formatOf(conv).isPower() ||
         llvm::any_of(conv->getUsers(), [](Operation *user) {
           return isa<LookupOp>(user) && formatOf(user->getResult(0)).isPower();
         });
}

static ProductFormats formatsOf(ProductOpInterface op) {
  return {formatOf(op.getInput()), formatOf(op.getWeights()),
          op.hasTermScales()};
}

Product::Product(Operation *operation, const Target &target,
                 std::optional<int64_t> positions)
    : Product(cast<ProductOpInterface>(operation),
              formatsOf(cast<ProductOpInterface>(operation)), target) {
  positions ? foldBy(*positions) : chooseFold();
}

Product::Product(ProductOpInterface op, const ProductFormats &formats,
                 const Target &target)
    : op(op), target(target), inputFormat(formats.input),
      sets(formats.hasTermScales ? formats.weights.terms() : 1),
      weightFormat(sets > 1 ? formats.weights.term(0) : formats.weights),
      sharers(formats.sharers) {
  ArrayRef<int64_t> input = shapeOf(op.getInput());
  groupChannels = inputChannels = input.back();
  groupFilters = filters = shapeOf(op->getResult(0)).back();
  alignment = alignmentOf(inputFormat);

  auto conv = dyn_cast<ConvOp>(op.getOperation());
  if (!conv) {
    weightsPerImage = shapeOf(op.getWeights())[0] > 1;
    computedWeights = !op.getWeights().getDefiningOp<ConstantOp>();
    if (computedWeights)
      alignment = std::max(alignment, alignmentOf(weightFormat));
    unitAxis = weightsPerImage ? 1 : 0;
    (weightsPerImage ? images : window.y.input) = input[0];
    window.y.output = window.y.input;
    window.x.output = window.x.input = input[1];
    chooseSideBySide();
    return;
  }

  images = input[0];
  window = conv.getWindow();
  groupChannels /= static_cast<int64_t>(conv.getGroups());
  groupFilters /= static_cast<int64_t>(conv.getGroups());
  depthwise = filters > 1 && groupChannels == 1 && groupFilters == 1 &&
              target.lanes % alignment == 0;
  for (auto [axis, step] :
       llvm::zip(std::array{&window.y, &window.x}, subsample))
    if (axis->kernel == 1 && axis->pad == 0) {
      step = std::exchange(axis->stride, 1);
      axis->input = ceilDiv(axis->input, step);
    }
  unfolded = window.x;
  mayFold =
      conv.getGroups() == 1 && formats.weights.hasZero() && !writesPower(conv);
  chooseSideBySide();
}

int64_t Product::mostFold() const {
  return mayFold ? std::clamp<int64_t>(target.lanes / (filters / fold), 1,
                                       unfolded.output)
                 : 1;
}

/// The folded kernel spans the taps of all its positions, and each filter is
/// zero outside its own.
void Product::foldBy(int64_t positions) {
  if (positions == fold)
    return;
  groupFilters = filters = filters / fold * positions;
  fold = positions;
  WindowAxis &x = window.x = unfolded;
  if (fold > 1) {
    x.dilation = x.kernel > 1 ? std::gcd(x.dilation, x.stride) : x.stride;
    x.kernel = ((x.kernel - 1) * unfolded.dilation + (fold - 1) * x.stride) /
                   x.dilation +
               1;
    x.stride *= fold;
    x.output = ceilDiv(x.output, fold);
  }
  chooseSideBySide();
}

void Product::chooseFold() {
  // A fold takes more weights and may need a copy, so it must gain clearly.
  constexpr double margin = 0.9;
  auto cycles = [&] {
    ProductEstimate own = estimate();
    return std::max({own.matrix, own.output, own.bus}) +
           trafficCharge * own.bus;
  };
  int64_t most = mostFold(), best = 1;
  double least = most > 1 ? margin * cycles() : 0;
  for (int64_t positions = 2; positions <= most; ++positions) {
    foldBy(positions);
    if (double own = cycles();
        own < least && llvm::isUInt<16>(window.x.kernel | window.x.stride))
      std::tie(least, best) = std::pair(own, positions);
  }
  foldBy(best);
}

Workload Product::workloadOf(Matrix matrix) const {
  Emitter emitter(target);
  forEachPart({0, matrix.depth},
              sideBySideDepth > 0 ? sideBySideDepth : matrix.depth,
              [&](Range part) {
                matrix.first = part.begin;
                matrix.depth = part.size();
                emitter.add(matrix);
              });
  return Workload::of(emitter);
}

ProductEstimate Product::estimate() const {
  ProductEstimate total{.passes = passes(),
                        .keepsBlocks = fold == 1,
                        .isSideBySide = sideBySideDepth > 0};
  auto add = [&](int64_t lanes, int64_t times) {
    int64_t channels = depthwise ? lanes : mostInputs(target.lanes);
    View weights = View::dense({lanes, depthOf(channels)}, weightFormat);
    Matrix matrix = matrixOver(window, channels, weights);
    int64_t pixel = bytesOf(inputChannels, inputFormat);
    matrix.input.strides = {window.x.input * pixel, pixel};
    double runs =
        static_cast<double>(sumsPerGroup()) / static_cast<double>(sharers);
    double bytes =
        runs * static_cast<double>(bytesOf(weights.shape, weightFormat)) +
        static_cast<double>(scaleBytes(lanes));
    total.matrix +=
        static_cast<double>(times * images) * runs * workloadOf(matrix).matrix;
    total.output +=
        static_cast<double>(times * images * sets * window.positions());
    if (!computedWeights)
      total.bus += static_cast<double>(times * (weightsPerImage ? images : 1)) *
                   bytes / static_cast<double>(target.dramBytesPerCycle);
  };
  add(target.lanes, filters / target.lanes);
  if (filters % target.lanes > 0)
    add(filters % target.lanes, 1);
  return total;
}

/// A short filter fits in one block with all its terms. Where gathering the
/// neurons is what takes the time, as in depthwise mode, a longer one gains too
/// by being cut into such blocks, between its rows if they fit.
void Product::chooseSideBySide() {
  sideBySideDepth = 0;
  int64_t fitting = target.units / weightFormat.terms(),
          depth = depthOf(mostInputs(target.lanes));
  if (weightFormat.terms() == 1 || !llvm::all_equal(weightFormat.tables) ||
      fitting == 0 ||
      (depth > fitting && (computedWeights || depth > 4 * target.units)))
    return;
  double termByTerm = estimate().matrix;
  int64_t row = depth / window.y.kernel;
  sideBySideDepth =
      depth <= fitting || row > fitting ? fitting : fitting / row * row;
  if (estimate().matrix >= termByTerm)
    sideBySideDepth = 0;
}

double Product::passes() const {
  auto passes =
      static_cast<double>(sumsPerGroup() *
                          target.passesOf(inputFormat, weightFormat)) /
      static_cast<double>(sharers);
  int64_t depth = depthOf(mostInputs(target.lanes));
  if (sideBySideDepth > 0)
    passes *= static_cast<double>(ceilDiv(depth, sideBySideDepth)) /
              static_cast<double>(ceilDiv(depth, target.units) *
                                  weightFormat.terms());
  return passes;
}

bool Product::dropsZeroBlocks() const {
  return bytesOf({std::min(filters, target.lanes), target.units},
                 weightFormat) > encodedSize(Matrix());
}

View Product::asImages(const View &view) const {
  return unitAxis ? view.withUnitAxis(*unitAxis) : view;
}

View Product::placeResults(Tile &tile) const {
  View results =
      asImages(fold > 1 ? tile.resultInFolds(op, fold) : tile.resultOf(op));
  return slidesDown(tile.writer.plan.tile) ? results.permute({0, 2, 1, 3})
                                           : results;
}

TileBox Product::asResult(TileBox box) const {
  if (fold > 1) {
    box.offsets[2] *= fold;
    box.sizes[2] =
        std::min(box.sizes[2] * fold, unfolded.output - box.offsets[2]);
    box.sizes[3] /= fold;
  }
  if (unitAxis) {
    box.offsets.erase(box.offsets.begin() + *unitAxis);
    box.sizes.erase(box.sizes.begin() + *unitAxis);
  }
  return box;
}

View Product::inputOf(TileWriter &writer) const {
  return asImages(writer.viewOf(ProductOpInterface(op).getInput()))
      .slice(1, 0, window.y.input, subsample[0])
      .slice(2, 0, window.x.input, subsample[1]);
}

Range Product::inputsOf(Range filterRange) const {
  int64_t begin = filterRange.begin / groupFilters * groupChannels;
  return {begin / alignment * alignment,
          ceilDiv(filterRange.end, groupFilters) * groupChannels};
}

int64_t Product::mostInputs(int64_t count) const {
  if (groupFilters == filters)
    return inputChannels;
  int64_t most = 0;
  forEachPart({0, filters}, count, [&](Range part) {
    most = std::max(most, inputsOf(part).size());
  });
  return most;
}

int64_t Product::runDepth(int64_t depth) const {
  int64_t lanes = std::min(filters, target.lanes);
  int64_t packing = alignmentOf(weightFormat);
  int64_t block =
      computedWeights ? std::lcm(target.units, packing) : target.units;
  // A quarter of the buffer leaves room to fetch well ahead.
  int64_t limit = 0;
  for (int64_t share = 4; share > 0 && limit < block; share /= 2) {
    int64_t bytes = (target.weightBuffer / share - scaleBytes(lanes)) / lanes;
    limit = bytes / bytesOf(packing, weightFormat) * packing;
  }
  // The mask has a bit for each term of so many blocks.
  int64_t masked = 8 * int64_t{sizeof(Matrix::skip)} / weightFormat.terms();
  return evenPart(depth, std::min(limit, masked * target.units),
                  limit >= block ? block : packing);
}

int64_t tile::leastWeightBuffer(ProductOpInterface op, const Target &target) {
  Product product(op, target);
  const Format &format = product.weightFormat;
  int64_t lanes = std::min(product.filters, target.lanes);
  return product.scaleBytes(lanes) +
         bytesOf({lanes, alignmentOf(format)}, format);
}

bool Product::slidesDown(ArrayRef<int64_t> block) const {
  auto tapsRead = [&](int64_t lines, int64_t length, const WindowAxis &along) {
    int64_t fresh = along.stride % along.dilation == 0
                        ? std::min(along.stride / along.dilation, along.kernel)
                        : along.kernel;
    return lines * (along.kernel + (length - 1) * fresh) *
           (window.taps() / along.kernel);
  };
  return depthwise && tapsRead(block[1], block[0], window.y) <
                          tapsRead(block[0], block[1], window.x);
}

Matrix Product::matrixOver(const Window &patch, int64_t channels,
                           const View &weights) const {
  // Zero stands for the spans that most tables have.
  auto spansOf = [&](const Format &format) -> int64_t {
    int64_t spans = format.spans(target.exponentSpan);
    return !format.isPower() ||
                   spans == usualSpans(format.tables[0].codeBits(), target)
               ? 0
               : spans;
  };
  Matrix matrix;
  matrix.window = patch;
  matrix.channels = depthwise ? 1 : channels;
  matrix.lanes = weights.shape[0];
  matrix.depth = weights.shape[1];
  matrix.depthwise = depthwise;
  matrix.sideBySide = sideBySideDepth > 0;
  matrix.input.format = OperandFormat::of(inputFormat);
  matrix.weights.format = OperandFormat::of(weights.format);
  matrix.inputSpans = spansOf(inputFormat);
  matrix.weightSpans = spansOf(weights.format);
  return matrix;
}

Matrix Product::matrix(TileWriter &writer, Patch patch, const View &weights,
                       const View &accumulators) const {
  Emitter &emitter = writer.emitter;
  if (slidesDown(writer.plan.tile)) {
    std::swap(patch.window.y, patch.window.x);
    patch.input = patch.input.permute({0, 2, 1, 3});
  }
  Matrix matrix = matrixOver(patch.window, patch.input.shape.back(), weights);
  if (float padding = ProductOpInterface(op).getPaddingValue(); padding != 0)
    matrix.padding = Codec(inputFormat).encode(padding) &
                     llvm::maskTrailingOnes<Word>(inputFormat.bits);
  matrix.input = emitter.operand(patch.input, 2);
  matrix.weights = emitter.operand(weights, 1);
  matrix.accumulators = emitter.address(accumulators);
  return matrix;
}
