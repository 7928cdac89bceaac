// Pooling and convolution on windows whose positions are computed.
#include "Onnx/Operators/Grid.h"

namespace npu::frontend {

namespace {
enum class RoiMode : uint8_t { Average, Max };
constexpr auto enumNames(RoiMode) { return std::array{"avg", "max"}; }

enum class RoiOrigin : uint8_t { HalfPixel, OutputHalfPixel };
constexpr auto enumNames(RoiOrigin) {
  return std::array{"half_pixel", "output_half_pixel"};
}

/// How RoiAlign divides each box along one axis. Its tensors broadcast to
/// `[boxes, height, width]`.
struct RoiAxis {
  /// `axis` is 1 for the height, and 2 for the width.
  RoiAxis(Node &n, int64_t axis, int64_t bins);
  /// Adds the sample with this number in each bin.
  Corners extend(const Corners &corners, int64_t sample) const;

  GridAxis image;
  Expr binStart, binSize;
  /// The samples in a bin of each box, and the most that any box may have.
  Expr samples;
  int64_t most;
};
} // namespace

RoiAxis::RoiAxis(Node &n, int64_t axis, int64_t bins)
    : image{n[0].size(1 + axis), GridMode::Linear, Border::Clamp},
      most(n.getInt("sampling_ratio", 0)) {
  if (bins < 1 || most < 0)
    refuse("expected a positive output size, and no negative sampling_ratio");
  bool isCentred = n.opset() >= 16 &&
                   n.getEnum<RoiOrigin>("coordinate_transformation_mode") ==
                       RoiOrigin::HalfPixel;
  auto side = [&](int64_t column) {
    return pick(n[1], 1, column).reshape({-1, 1, 1}) *
               n.getFloat("spatial_scale", 1) -
           (isCentred ? 0.5 : 0);
  };
  Expr start = side(2 - axis), size = side(4 - axis) - start;
  binSize = (isCentred ? size : max(size, 1)) / bins;
  binStart = n.graph().iota(bins, axis, 3, float32) * binSize + start;
  if (most > 0) {
    samples = n.graph().full({}, most);
    return;
  }
  // A box then has a sample for each pixel, so the image bounds their number.
  // One pixel more is for a box that ends on the image's edge.
  Expr count = convert(max(ceil(binSize), 0), int32);
  most = count.isConstant() ? std::max<int64_t>(count.range().high, 1)
                            : llvm::divideCeilSigned(image.size + 1, bins);
  samples = convert(
      n.graph().require(
          count, count <= most,
          "with a sampling_ratio of 0, no box may be larger than the image"),
      float32);
}

Corners RoiAxis::extend(const Corners &corners, int64_t sample) const {
  // A box with fewer samples repeats its last, which no maximum notices.
  Expr count = max(samples, 1);
  Expr at = binStart + (min(count - 1, sample) + 0.5) * binSize / count;
  Expr isInside =
      convert((at >= -1) & (at <= image.size) & (samples > 0), float32);
  Corners result = image.extend(corners, at);
  for (auto &[pixel, weight] : result)
    weight = weight * isInside;
  return result;
}

static Expr roiAlign(Node &n) {
  Expr x = n[0], boxes = n[1];
  if (x.rank() != 4 || x.count() == 0 ||
      boxes.shape() != Shape{n[2].count(), 4})
    refuse("boxes of shape {0} and {1} batch indices do not fit an input of "
           "shape {2}",
           str(boxes.shape()), n[2].count(), str(x.shape()));
  RoiAxis rows(n, 1, n.getInt("output_height", 1)),
      columns(n, 2, n.getInt("output_width", 1));
  checkSteps(rows.most * columns.most);
  bool isMax = n.getEnum<RoiMode>("mode") == RoiMode::Max;
  Expr batch = requireWithin(n[2], {0, x.size(0) - 1}, "batch indices");
  Corners images{
      {batch.retyped(int32).reshape({-1, 1, 1}), n.graph().full({}, 1)}};
  Expr pixels = moveAxis(x, 1, -1).reshape({-1, x.size(1)}).packed(), total;
  for (int64_t row = 0; row < rows.most; ++row) {
    Corners line = rows.extend(images, row);
    for (int64_t column = 0; column < columns.most; ++column) {
      Corners corners = columns.extend(line, column);
      if (isMax) {
        // ONNX takes the largest of the weighted corners, and not of their sum.
        for (const auto &corner : corners)
          total = total ? max(total, blend(pixels, {corner}))
                        : blend(pixels, {corner});
        continue;
      }
      Expr share = where((rows.samples > row) & (columns.samples > column),
                         1 / (rows.samples * columns.samples), 0);
      for (auto &[pixel, weight] : corners)
        weight = weight * share;
      total = total ? blend(pixels, corners) + total : blend(pixels, corners);
    }
  }
  return moveAxis(total, -1, 1);
}

/// Where each tap lies along one axis before its offset, as `[positions, 1,
/// taps]`.
static Expr tapCoordinates(GraphBuilder &graph, ArrayRef<Sliding> window,
                           ArrayRef<int64_t> positions,
                           ArrayRef<int64_t> kernel, size_t axis) {
  int64_t taps = elementCount(kernel);
  int64_t positionStride = elementCount(positions.drop_front(axis + 1));
  int64_t tapStride = elementCount(kernel.drop_front(axis + 1));
  Sliding sliding = window[axis];
  return graph.tabulate(
      {elementCount(positions), 1, taps}, float32, [&](int64_t index) {
        int64_t position = index / taps / positionStride % positions[axis];
        int64_t tap = index % taps / tapStride % kernel[axis];
        return position * sliding.stride + tap * sliding.dilation - sliding.low;
      });
}

/// Samples every window into a row of a matrix, which the weights multiply.
static Expr deformConv(Node &n) {
  Expr x = n[0], weights = n[1];
  SmallVector<Sliding, 3> window = convWindow(n, x, weights);
  Shape shape = windowedShape(x, window),
        positions(ArrayRef(shape).drop_front(2));
  Shape kernel(ArrayRef(weights.shape()).drop_front(2));
  int64_t batch = x.size(0), taps = elementCount(kernel),
          rank = std::ssize(window);
  int64_t sets = n.getInt("offset_group", 1);
  if (rank > 3 || sets < 1 || x.count() == 0 || x.size(1) % sets != 0 ||
      n[2].shape() != join({batch, sets * taps * rank, positions}))
    refuse(
        "offsets of shape {0} in {1} groups do not fit an input of shape {2}",
        str(n[2].shape()), sets, str(x.shape()));
  // Indices and weights are `[batch, positions, offset groups, taps]`.
  auto perTap = [&](const Expr &y, int64_t each) {
    return moveAxis(
        y.reshape({batch, sets, taps, each, elementCount(positions)}), 4, 1);
  };
  Expr offsets = perTap(n[2], rank);
  Corners corners{
      {n.graph().iota(batch, 0, 4),
       n.has(4) ? squeeze(perTap(n[4], 1), 4) : n.graph().full({}, 1)}};
  for (int64_t axis = 0; axis < rank; ++axis)
    corners = GridAxis{x.size(2 + axis)}.extend(
        corners,
        pick(offsets, 4, axis) +
            tapCoordinates(n.graph(), window, positions, kernel, axis));
  for (auto &[pixel, weight] : corners)
    pixel = sets == 1 ? pixel : pixel * sets + n.graph().iota(sets, 2, 4);
  Expr pixels = moveAxis(x, 1, -1).reshape({-1, x.size(1) / sets}).packed();
  Expr rows = moveAxis(blend(pixels, corners), 4, 3)
                  .reshape({batch, -1, x.size(1) * taps});

  int64_t groups = n.getInt("group", 1);
  Expr filters = weights.reshape({weights.size(0), -1});
  Expr y = groups == 1 ? moveAxis(contract(rows, filters), 2, 1)
                       : conv(moveAxis(rows, 2, 1), unsqueeze(filters, 2),
                              Sliding(), groups);
  y = y.reshape(join({batch, weights.size(0), positions}));
  return n.has(3) ? y + along(n[3], y, 1) : y;
}

Family regionOperators() {
  return {"Computed windows",
          {{"DeformConv", deformConv, "In 1 to 3 dimensions."},
           {"RoiAlign", roiAlign,
            "With a `sampling_ratio` of 0, every box costs as much as one of "
            "the image's size, and a larger one is an error."}}};
}

} // namespace npu::frontend
