// Resizing, with taps that are known when compiling.
#include "Onnx/Operators/Cubic.h"
#include "Onnx/Table.h"

namespace npu::frontend {

namespace {
enum class Mode : uint8_t { Nearest, Linear, Cubic };
constexpr auto enumNames(Mode) {
  return std::array{"nearest", "linear", "cubic"};
}

enum class Coordinates : uint8_t {
  HalfPixel,
  HalfPixelSymmetric,
  PytorchHalfPixel,
  AlignCorners,
  Asymmetric,
  TfHalfPixel,
  CropAndResize
};
constexpr auto enumNames(Coordinates) {
  return std::array{"half_pixel",         "half_pixel_symmetric",
                    "pytorch_half_pixel", "align_corners",
                    "asymmetric",         "tf_half_pixel_for_nn",
                    "tf_crop_and_resize"};
}

enum class Nearest : uint8_t { PreferFloor, PreferCeil, Floor, Ceil };
constexpr auto enumNames(Nearest) {
  return std::array{"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
}

enum class Aspect : uint8_t { Stretch, NotLarger, NotSmaller };
constexpr auto enumNames(Aspect) {
  return std::array{"stretch", "not_larger", "not_smaller"};
}

/// Coordinates are in float32, as in the frameworks that models are trained in,
/// so that ties between two pixels fall the same way.
struct ResizedAxis {
  int64_t axis, input, output = 0;
  float scale = 1, start = 0, end = 1;

  float source(Coordinates coordinates, int64_t position) const;
};

struct Filter {
  Mode mode = Mode::Nearest;
  Coordinates coordinates = Coordinates::Asymmetric;
  Nearest nearest = Nearest::Floor;
  double cubic = -0.75;
  bool excludeOutside = false, antialias = false;

  double weight(double distance) const;
  Taps taps(const ResizedAxis &axis, int64_t position) const;
};
} // namespace

float ResizedAxis::source(Coordinates coordinates, int64_t position) const {
  auto x = static_cast<float>(position), last = static_cast<float>(input - 1);
  auto steps = static_cast<float>(output - 1);
  float centre = (x + 0.5F) / scale - 0.5F;
  switch (coordinates) {
  case Coordinates::HalfPixel:
    return centre;
  case Coordinates::HalfPixelSymmetric:
    return (last + 1) / 2 * (1 - (steps + 1) / (scale * (last + 1))) + centre;
  case Coordinates::PytorchHalfPixel:
    return output > 1 ? centre : 0;
  case Coordinates::AlignCorners:
    return output > 1 ? x * last / steps : 0;
  case Coordinates::Asymmetric:
    return x / scale;
  case Coordinates::TfHalfPixel:
    return (x + 0.5F) / scale;
  case Coordinates::CropAndResize:
    break;
  }
  return output > 1 ? start * last + x * (end - start) * last / steps
                    : 0.5F * (start + end) * last;
}

double Filter::weight(double distance) const {
  if (mode == Mode::Linear)
    return std::max(1 - distance, 0.0);
  if (distance == 1 || distance >= 2)
    return 0;
  return distance < 1 ? nearCubic(distance, cubic) : farCubic(distance, cubic);
}

Taps Filter::taps(const ResizedAxis &axis, int64_t position) const {
  double x = axis.source(coordinates, position);
  auto last = static_cast<double>(axis.input - 1);
  if (!(std::abs(x) < 2 * limits::elements) ||
      (coordinates == Coordinates::CropAndResize && (x < 0 || x > last)))
    return {};
  auto pixel = [&](double index) {
    return static_cast<int64_t>(std::clamp(index, 0.0, last));
  };
  if (mode == Mode::Nearest)
    return {{pixel(std::array{std::ceil(x - 0.5), std::floor(x + 0.5),
                              std::floor(x), std::ceil(x)}[size_t(nearest)]),
             1}};
  double squeeze = antialias ? std::min(axis.scale, 1.0F) : 1;
  double reach = (mode == Mode::Linear ? 1 : 2) / squeeze, total = 0;
  checkSteps(static_cast<int64_t>(std::min(2 * reach, 1e9)));
  Taps taps;
  for (auto index = static_cast<int64_t>(std::ceil(x - reach));
       index <= x + reach; ++index) {
    if (excludeOutside && index != pixel(index))
      continue;
    if (taps.empty() || taps.back().index != pixel(index))
      taps.push_back({pixel(index), 0});
    double share = weight(std::abs(index - x) * squeeze);
    taps.back().weight += share;
    total += share;
  }
  for (Tap &tap : taps)
    tap.weight /= total;
  return taps;
}

static void applyScales(llvm::MutableArrayRef<ResizedAxis> axes,
                        ArrayRef<double> scales) {
  if (scales.size() != axes.size())
    refuse("expected {0} scales, got {1}", axes.size(), scales.size());
  for (auto [axis, scale] : llvm::zip(axes, scales)) {
    axis.scale = static_cast<float>(scale);
    float size = axis.scale * static_cast<float>(axis.input);
    if (!(scale > 0 && size <= limits::elements))
      refuse("cannot scale {0} elements by {1}", axis.input, scale);
    axis.output = static_cast<int64_t>(size);
  }
}

static void applySizes(llvm::MutableArrayRef<ResizedAxis> axes,
                       ArrayRef<int64_t> sizes, Aspect aspect) {
  if (sizes.size() != axes.size() || checkedCount(sizes) == 0)
    refuse("expected {0} positive sizes, got {1}", axes.size(), str(sizes));
  float least = HUGE_VALF, most = 0;
  for (auto [axis, size] : llvm::zip(axes, sizes)) {
    axis.output = size;
    axis.scale = static_cast<float>(size) / static_cast<float>(axis.input);
    least = std::min(least, axis.scale);
    most = std::max(most, axis.scale);
  }
  if (aspect != Aspect::Stretch)
    for (ResizedAxis &axis : axes) {
      axis.scale = aspect == Aspect::NotLarger ? least : most;
      axis.output = std::llround(axis.scale * static_cast<float>(axis.input));
    }
}

static SmallVector<ResizedAxis> axesOf(const Expr &x, ArrayRef<int64_t> axes) {
  if (x.count() == 0)
    refuse("cannot resize an empty tensor");
  SmallVector<ResizedAxis> result;
  for (int64_t axis : normalizedAxes(axes, x.rank()))
    result.push_back({axis, x.size(axis)});
  return result;
}

static Expr filtered(const Expr &x, const Filter &filter,
                     ArrayRef<ResizedAxis> axes) {
  if (!x.type().isFloat() && filter.mode != Mode::Nearest)
    refuse("cannot interpolate {0}", x.type().str());
  SmallVector<Resampling> resamplings;
  for (const ResizedAxis &axis : axes)
    if (axis.scale != 1 || axis.output != axis.input ||
        filter.coordinates == Coordinates::CropAndResize)
      resamplings.push_back({axis.axis, axis.output, [&](int64_t position) {
                               return filter.taps(axis, position);
                             }});
  return resample(x, resamplings);
}

/// Upsample, and Resize at opset 10.
static Expr upsample(Node &n) {
  auto axes = axesOf(n[0], identityOrder(n[0].rank()));
  applyScales(axes, n.has(1) ? n.floats(1) : n.getFloats("scales"));
  bool isBilinear = n.opset() < 7 && n.hasAttribute("mode") &&
                    n.getString("mode") == "bilinear";
  Filter filter{isBilinear ? Mode::Linear : n.getEnum<Mode>("mode")};
  // That opset's nearest pixel is the later one when shrinking.
  Expr y = n[0];
  for (bool shrinks : {true, false}) {
    filter.nearest = shrinks ? Nearest::Ceil : Nearest::Floor;
    y = filtered(y, filter, llvm::filter_to_vector(axes, [&](ResizedAxis axis) {
                   return (axis.scale < 1) == shrinks;
                 }));
  }
  return y;
}

static Expr cropAndResize(const Expr &x, const Filter &filter,
                          llvm::MutableArrayRef<ResizedAxis> axes,
                          ArrayRef<double> region, double outside) {
  if (region.size() != 2 * axes.size())
    refuse("expected {0} values in roi, got {1}", 2 * axes.size(),
           region.size());
  for (auto [index, axis] : llvm::enumerate(axes)) {
    axis.start = static_cast<float>(region[index]);
    axis.end = static_cast<float>(region[axes.size() + index]);
  }
  Expr y = filtered(x, filter, axes);
  for (const ResizedAxis &axis : axes) {
    Expr isInside = x.graph().tabulate(axis.output, boolean, [&](int64_t at) {
      return filter.taps(axis, at).empty() ? 0 : 1;
    });
    y = where(along(isInside, y, axis.axis), y, outside);
  }
  return y;
}

static Expr resize(Node &n) {
  if (n.opset() < 11)
    return upsample(n);
  Filter filter{n.getEnum<Mode>("mode"),
                n.getEnum<Coordinates>("coordinate_transformation_mode"),
                n.getEnum<Nearest>("nearest_mode"),
                n.getFloat("cubic_coeff_a", -0.75),
                n.getFlag("exclude_outside"),
                n.getFlag("antialias")};
  auto axes = axesOf(n[0], n.getInts("axes", identityOrder(n[0].rank())));
  auto aspect = n.getEnum<Aspect>("keep_aspect_ratio_policy");
  // Exporters pass a region and scales even where they do not apply.
  n.optional(1);
  n.optional(2);
  if (Expr sizes = n.optional(3); sizes && sizes.count() > 0)
    applySizes(axes, n.ints(3), aspect);
  else
    applyScales(axes, n.floats(2));
  double outside = n.getFloat("extrapolation_value", 0);
  if (filter.coordinates == Coordinates::CropAndResize)
    return cropAndResize(n[0], filter, axes, n.floats(1), outside);
  return filtered(n[0], filter, axes);
}

Family resizeOperators() {
  constexpr StringRef note = "Integers only by the nearest element.";
  return {"Resizing", {{"Resize", resize, note}, {"Upsample", upsample, note}}};
}

} // namespace npu::frontend
