// Sampling an image at computed coordinates.
#include "Onnx/Operators/Grid.h"

#include "Onnx/Operators/Cubic.h"

namespace npu::frontend {

Expr GridAxis::inside(const Expr &coordinate) const {
  Expr x = coordinate;
  double low = alignCorners ? 0 : -0.5, width = size - 1 - 2 * low;
  if (border == Border::Reflection && width > 0)
    x = abs(x - low - round((x - low) / (2 * width)) * (2 * width)) + low;
  return clamp(x, 0, size - 1);
}

Corners GridAxis::taps(Expr x) const {
  // The filter's coefficient, which ONNX fixes for GridSample.
  constexpr double a = -0.75;
  if (border != Border::Zeros && mode < GridMode::Cubic)
    x = inside(x);
  Expr left = floor(x), t = x - left;
  Corners taps;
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

Corners GridAxis::extend(const Corners &corners, const Expr &coordinate) const {
  Corners own = taps(coordinate), result;
  for (const auto &[pixel, weight] : corners)
    for (const auto &[offset, share] : own)
      result.emplace_back(pixel * size + offset, weight * share);
  return result;
}

Expr blend(const Expr &pixels, const Corners &corners) {
  Expr total;
  for (const auto &[pixel, weight] : corners) {
    Expr term = take(pixels, 0, pixel) * unsqueeze(weight, -1);
    total = total ? term + total : term;
  }
  return total;
}

static Expr gridSample(Node &n) {
  Expr x = n[0], grid = n[1];
  int64_t rank = x.rank() - 2;
  if (rank < 1 || rank > 3 || grid.rank() != x.rank() ||
      grid.size(-1) != rank || grid.size(0) != x.size(0))
    refuse("a grid of shape {0} does not fit an input of shape {1}",
           str(grid.shape()), str(x.shape()));
  Corners corners{
      {n.graph().iota(x.size(0), 0, rank + 1), n.graph().full({}, 1)}};
  for (int64_t index = 0; index < rank; ++index) {
    GridAxis axis{x.size(2 + index), n.getEnum<GridMode>("mode"),
                  n.getEnum<Border>("padding_mode"),
                  n.getFlag("align_corners")};
    Expr shifted = pick(grid, -1, rank - 1 - index) + 1;
    corners = axis.extend(corners, axis.alignCorners
                                       ? shifted * ((axis.size - 1) / 2.0)
                                       : (shifted * axis.size - 1) * 0.5);
  }
  Expr pixels = moveAxis(x, 1, -1).reshape({-1, x.size(1)}).packed();
  return moveAxis(blend(pixels, corners), -1, 1);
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
