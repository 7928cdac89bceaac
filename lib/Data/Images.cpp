// A folder of images as a model's one input.
#include "Datasets.h"
#include "Picture/Picture.h"
#include "npu/Support/Error.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;

namespace npu {
namespace {

/// An input as a batch of images, each in its last two or three axes.
struct Layout {
  int64_t batch, height, width, channels;
  bool channelsLast;

  static Expected<Layout> of(StringRef input, ArrayRef<int64_t> shape) {
    if (shape.size() == 3 || shape.size() == 4) {
      int64_t batch = shape.size() == 4 ? std::max<int64_t>(shape[0], 1) : 1;
      ArrayRef<int64_t> axes = shape.take_back(3);
      bool lastFits = axes[2] == 1 || axes[2] == 3;
      if (lastFits && axes[0] != 3)
        return Layout{batch, axes[0], axes[1], axes[2], true};
      if (axes[0] == 1 || axes[0] == 3)
        return Layout{batch, axes[1], axes[2], axes[0], false};
      if (shape.size() == 4 && axes[0] < 0)
        return Layout{batch, axes[1], axes[2], 3, false};
      // Any other first axis of three is the batch, and the images are grey.
      if (shape.size() == 3)
        return Layout{std::max<int64_t>(axes[0], 1), axes[1], axes[2], 1,
                      false};
    }
    return makeError("input '{0}' is {1}, not images of 1 or 3 channels; "
                     "give its data as a .npz",
                     input, shapeText(shape));
  }
};

/// See ImageOptions::range.
double defaultRange(HostType type, const Picture &picture) {
  constexpr double byteWhite = 255;
  if (isFloat(type))
    return 1;
  return byteWidth(type) == 1 ? byteWhite : std::max(picture.white, byteWhite);
}

/// One image of the batch.
Expected<HostArray> readImage(const std::string &path, HostType type,
                              const Layout &layout,
                              const ImageOptions &options) {
  Expected<Picture> picture = Picture::load(path);
  if (!picture)
    return picture.takeError();
  size_t channels = layout.channels, area = layout.height * layout.width;
  std::vector<double> pixels =
      picture->fitted(layout.height, layout.width, options.crop)
          .values(layout.channels);
  double range = options.range.value_or(defaultRange(type, *picture));
  std::vector<double> values(pixels.size());
  for (size_t channel = 0; channel < channels; ++channel) {
    double mean = options.mean[channel % options.mean.size()];
    double deviation = options.deviation[channel % options.deviation.size()];
    size_t source = options.channelOrder == ChannelOrder::Bgr
                        ? channels - 1 - channel
                        : channel;
    for (size_t at = 0; at < area; ++at) {
      double pixel = pixels[at * channels + source];
      double value = (pixel * range / picture->white - mean) / deviation;
      values[layout.channelsLast ? at * channels + channel
                                 : channel * area + at] =
          isFloat(type) ? value : std::rint(value);
    }
  }
  return convert(
      HostArray::from<double>(HostType::Float64, {std::ssize(values)}, values),
      type);
}

/// The last batch is filled with the first images.
Expected<HostArray> readBatch(const ImageFolder &folder, const Port &port,
                              const Layout &layout, const ImageOptions &options,
                              size_t sample) {
  HostArray batch{port.type, port.shape, {}};
  for (int64_t row = 0; row < layout.batch; ++row) {
    std::string path =
        folder.pathOf((sample * layout.batch + row) % folder.names.size());
    Expected<HostArray> image = readImage(path, port.type, layout, options);
    if (!image)
      return within(path, image.takeError());
    append_range(batch.bytes, image->bytes);
  }
  return batch;
}

Error verify(const ImageOptions &options) {
  auto isPositive = [](double value) {
    return value > 0 && std::isfinite(value);
  };
  if (!(options.crop >= 0 && options.crop <= 1))
    return makeError("--image-crop must be from 0 to 1, not {0}", options.crop);
  if (!all_of(options.deviation, isPositive) ||
      !isPositive(options.range.value_or(1)))
    return makeError("--image-std and --image-range must be above 0");
  if (!all_of(options.mean, [](double mean) { return std::isfinite(mean); }))
    return makeError("--image-mean must be finite");
  if (!options.size.empty() &&
      (options.size.size() != 2 || !all_of(options.size, isPositive)))
    return makeError(
        "--image-size must be a height and a width, as in 224x224");
  return Error::success();
}

class ImageDataset final : public Dataset {
public:
  ImageDataset(ImageFolder folder, ImageOptions options)
      : folder(std::move(folder)), options(std::move(options)) {}

  std::string origin() const override { return folder.root; }
  bool contains(StringRef) const override { return false; }
  bool isUnnamed() const override { return true; }
  const ImageFolder *images() const override { return &folder; }

  Expected<Shape> resolveShape(StringRef input,
                               ArrayRef<int64_t> declared) const override {
    if (std::optional<Shape> shape = withBatchOfOne(declared))
      return *shape;
    Expected<Layout> layout = Layout::of(input, declared);
    if (!layout)
      return within(origin(), layout.takeError());
    if (layout->height < 0 || layout->width < 0) {
      if (options.size.empty())
        return makeError("{0}: input '{1}' is {2}; choose its height and width "
                         "with --image-size",
                         origin(), input, shapeText(declared));
      layout->height = layout->height < 0 ? options.size[0] : layout->height;
      layout->width = layout->width < 0 ? options.size[1] : layout->width;
    }
    Shape shape{layout->height, layout->width};
    shape.insert(layout->channelsLast ? shape.end() : shape.begin(),
                 layout->channels);
    if (declared.size() == 4)
      shape.insert(shape.begin(), layout->batch);
    else
      shape[0] *= layout->batch;
    return shape;
  }

  Expected<std::vector<Column>> columns(ArrayRef<Port> ports) const override {
    if (ports.size() != 1)
      return makeError("{0}: images feed one input, and the model has {1}; "
                       "give its data as a .npz",
                       origin(), ports.size());
    const Port &port = ports.front();
    Expected<Layout> layout = Layout::of(port.name, port.shape);
    if (!layout)
      return within(origin(), layout.takeError());
    if (Error error = checkOptionsFit(*layout))
      return within(origin(), std::move(error));
    size_t count = divideCeil(folder.names.size(), layout->batch);
    return std::vector{Column{
        count, std::bind_front(readBatch, folder, port, *layout, options),
        count * layout->batch - folder.names.size()}};
  }

private:
  Error checkOptionsFit(const Layout &layout) const {
    for (int64_t count :
         {std::ssize(options.mean), std::ssize(options.deviation)})
      if (count != 1 && count != layout.channels)
        return makeError("--image-mean and --image-std take one value, or one "
                         "for each of the model's channels ({0}), not {1}",
                         layout.channels, count);
    std::vector size{layout.height, layout.width};
    if (!options.size.empty() && options.size != size)
      return makeError("--image-size is {0}, but the model takes {1}",
                       shapeText(options.size), shapeText(size));
    return Error::success();
  }

  ImageFolder folder;
  ImageOptions options;
};

} // namespace

Expected<std::unique_ptr<Dataset>> openImages(StringRef folder,
                                              const ImageOptions &options) {
  if (Error error = verify(options))
    return error;
  Expected<ImageFolder> images = ImageFolder::list(folder);
  if (!images)
    return images.takeError();
  return std::make_unique<ImageDataset>(std::move(*images), options);
}

} // namespace npu
