// Sampling an image at computed coordinates.
#include "Onnx/Operators/Cubic.h"
#include "Onnx/Table.h"

namespace npu::frontend {

namespace {
enum class Border : uint8_t { Zeros, Clamp, Reflection };
constexpr auto enumNames(Border) {
  return std::array{"zeros", "border", "reflection"};
}

enum class GridMode : uint8_t { Linear, Bilinear, Nearest, Cubic, Bicubic };
constexpr auto enumNames(GridMode) {
  return std::array{"linear", "bilinear", "nearest", "cubic", "bicubic"};
}

/// One axis of GridSample's input.
struct GridAxis {
  int64_t size;
  GridMode mode;
  Border border;
  bool alignCorners;

  Expr inside(const Expr &coordinate) const;
  /// The index and the weight of each tap. The padding has no weight.
  std::vector<std::pair<Expr, Expr>> taps(const Expr &normalized) const;
};
} // namespace

Expr GridAxis::inside(const Expr &coordinate) const {
  Expr x = coordinate;
  double low = alignCorners ? 0 : -0.5, width = size - 1 - 2 * low;
  if (border == Border::Reflection && width > 0)
    x = abs(x - low - round((x - low) / (2 * width)) * (2 * width)) + low;
  return clamp(x, 0, size - 1);
}

std::vector<std::pair<Expr, Expr>>
GridAxis::taps(const Expr &normalized) const {
  // The filter's coefficient, which ONNX fixes for GridSample.
  constexpr double a = -0.75;
  Expr x = alignCorners ? (normalized + 1) * ((size - 1) / 2.0)
                        : ((normalized + 1) * size - 1) * 0.5;
  if (border != Border::Zeros && mode < GridMode::Cubic)
    x = inside(x);
  Expr left = floor(x), t = x - left;
  std::vector<std::pair<Expr, Expr>> taps;
  if (mode == GridMode::Nearest)
    taps = {{round(x), x.graph().full({}, 1)}};
  else if (mode < GridMode::Nearest)
    taps = {{left, 1 - t}, {left + 1, t}};
  else
    taps = {{left - 1, farCubic(t + 1, a)},
            {left, nearCubic(t, a)},
            {left + 1, nearCubic(1 - t, a)},
            {left + 2, farCubic(2 - t, a)}};
  for (auto &[index, weight] : taps) {
    Expr kept = inside(index);
    if (border == Border::Zeros)
      weight = where(equal(kept, index), weight, 0);
    index = convert(round(kept), int32);
  }
  return taps;
}

static Expr gridSample(Node &n) {
  Expr x = n[0], grid = n[1];
  int64_t rank = x.rank() - 2;
  if (rank < 1 || rank > 3 || grid.rank() != x.rank() ||
      grid.size(-1) != rank || grid.size(0) != x.size(0))
    refuse("a grid of shape {0} does not fit an input of shape {1}",
           str(grid.shape()), str(x.shape()));
  std::vector<std::pair<Expr, Expr>> corners{
      {n.graph().iota(x.size(0), 0, rank + 1), n.graph().full({}, 1)}};
  for (int64_t index = 0; index < rank; ++index) {
    GridAxis axis{x.size(2 + index), n.getEnum<GridMode>("mode"),
                  n.getEnum<Border>("padding_mode"),
                  n.getFlag("align_corners")};
    auto taps = axis.taps(pick(grid, -1, rank - 1 - index));
    for (auto &[pixel, weight] : std::exchange(corners, {}))
      for (auto &[offset, share] : taps)
        corners.emplace_back(pixel * axis.size + offset, weight * share);
  }
  Expr pixels = moveAxis(x, 1, -1).reshape({-1, x.size(1)}).packed(), total;
  for (auto &[pixel, weight] : corners) {
    Expr term = take(pixels, 0, pixel) * unsqueeze(weight, -1);
    total = total ? term + total : term;
  }
  return moveAxis(total, -1, 1);
}

static Expr affineGrid(Node &n) {
  Expr theta = n[0];
  Shape shape = n.ints(1);
  int64_t rank = std::ssize(shape) - 2;
  if (rank < 1 || theta.shape() != Shape{shape[0], rank, rank + 1})
    refuse("matrices of shape {0} do not fit the size {1}", str(theta.shape()),
           str(shape));
  checkedCount(join({shape[0], ArrayRef(shape).drop_front(2), rank}));
  auto column = [&](int64_t index) {
    return pick(theta, 2, index)
        .reshape(join({shape[0], Shape(rank, 1), rank}));
  };
  bool alignCorners = n.getFlag("align_corners");
  Expr grid = column(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    int64_t size = shape[2 + axis];
    Expr steps = n.graph().iota(size, 1 + axis, rank + 2, float32);
    Expr coordinate = alignCorners
                          ? steps * (2.0 / std::max<int64_t>(size - 1, 1)) - 1
                          : (steps * 2 + 1) / size - 1;
    grid = column(rank - 1 - axis) * coordinate + grid;
  }
  return grid;
}

Family gridOperators() {
  return {"Sampling on a grid",
          {{"AffineGrid", affineGrid}, {"GridSample", gridSample}}};
}

} // namespace npu::frontend
