#include "Product.h"

#include <numeric>

using namespace mlir;
using namespace npu;
using namespace npu::tile;

Product::Product(Operation *operation, const Target &target)
    : op(cast<ProductOpInterface>(operation)), target(target),
      weightFormat(formatOf(op.getWeights())) {
  ArrayRef<int64_t> input = shapeOf(op.getInput());
  groupChannels = inputChannels = input.back();
  groupFilters = filters = shapeOf(op->getResult(0)).back();
  alignment = alignmentOf(formatOf(op.getInput()));

  auto conv = dyn_cast<ConvOp>(operation);
  if (!conv) {
    weightsPerImage = shapeOf(op.getWeights())[0] > 1;
    computedWeights = !op.getWeights().getDefiningOp<ConstantOp>();
    if (computedWeights)
      alignment = std::max(alignment, alignmentOf(weightFormat));
    unitAxis = weightsPerImage ? 1 : 0;
    (weightsPerImage ? images : window.y.input) = input[0];
    window.y.output = window.y.input;
    window.x.output = window.x.input = input[1];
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
}

View Product::asImages(const View &view) const {
  return unitAxis ? view.withUnitAxis(*unitAxis) : view;
}

TileBox Product::asResult(TileBox box) const {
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

Matrix Product::matrix(TileWriter &writer, Patch patch, const View &weights,
                       const View &accumulators) const {
  Emitter &emitter = writer.emitter;
  if (slidesDown(writer.plan.tile)) {
    std::swap(patch.window.y, patch.window.x);
    patch.input = patch.input.permute({0, 2, 1, 3});
  }
  Matrix matrix;
  matrix.window = patch.window;
  matrix.channels = depthwise ? 1 : patch.input.shape.back();
  matrix.lanes = weights.shape[0];
  matrix.depth = weights.shape[1];
  matrix.depthwise = depthwise;
  matrix.input = emitter.operand(patch.input, 2);
  matrix.weights = emitter.operand(weights, 1);
  matrix.accumulators = emitter.address(accumulators);
  return matrix;
}
