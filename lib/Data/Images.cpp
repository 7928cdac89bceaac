// A folder of images as a model's one input.
#include "Datasets.h"
#include "Picture.h"
#include "npu/Support/Error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cmath>

using namespace llvm;

namespace npu {

bool isImageName(StringRef path) {
  return !sys::path::filename(path).starts_with(".") &&
         is_contained({".png", ".jpg", ".jpeg"},
                      sys::path::extension(path).lower());
}

namespace {

/// An input's last three axes, which hold one image.
struct Layout {
  int64_t height, width, channels;
  bool channelsLast;

  static Expected<Layout> of(StringRef input, ArrayRef<int64_t> shape) {
    if (shape.size() == 3 || (shape.size() == 4 && shape[0] <= 1)) {
      ArrayRef<int64_t> axes = shape.take_back(3);
      bool lastFits = axes[2] == 1 || axes[2] == 3;
      if (lastFits && axes[0] != 3)
        return Layout{axes[0], axes[1], axes[2], true};
      // A free first axis of three is the batch, and the image is grey.
      if (axes[0] < 0)
        return Layout{axes[1], axes[2], shape.size() == 3 ? 1 : 3, false};
      if (axes[0] == 1 || axes[0] == 3)
        return Layout{axes[1], axes[2], axes[0], false};
    }
    return makeError("input '{0}' is {1}, not one image of 1 or 3 channels; "
                     "give its data as a .npz",
                     input, shapeText(shape));
  }
};

Expected<HostArray> toInput(const Picture &picture, const Port &port,
                            bool channelsLast, const ImageOptions &options) {
  double range = options.range.value_or(isFloat(port.type) ? 1 : 255);
  size_t channels = picture.channels;
  size_t area = picture.pixels.size() / channels;
  std::vector<float> values(picture.pixels.size());
  for (size_t channel = 0; channel < channels; ++channel) {
    double mean = options.mean[channel % options.mean.size()];
    double deviation = options.deviation[channel % options.deviation.size()];
    size_t source = options.channelOrder == ChannelOrder::Bgr
                        ? channels - 1 - channel
                        : channel;
    for (size_t at = 0; at < area; ++at) {
      double pixel = picture.pixels[at * channels + source];
      double value = (pixel * range / 255 - mean) / deviation;
      values[channelsLast ? at * channels + channel : channel * area + at] =
          static_cast<float>(isFloat(port.type) ? value : std::rint(value));
    }
  }
  return convert(HostArray::from<float>(HostType::Float32, port.shape, values),
                 port.type);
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
  ImageDataset(StringRef folder, std::vector<std::string> paths,
               ImageOptions options)
      : folder(folder), paths(std::move(paths)), options(std::move(options)) {}

  std::string origin() const override { return folder; }
  bool contains(StringRef) const override { return false; }
  std::vector<std::string> samplePaths() const override { return paths; }

  Expected<Shape> resolveShape(StringRef input,
                               ArrayRef<int64_t> declared) const override {
    if (std::optional<Shape> shape = withBatchOfOne(declared))
      return *shape;
    Expected<Layout> layout = Layout::of(input, declared);
    if (!layout)
      return within(folder, layout.takeError());
    if (layout->height < 0 || layout->width < 0) {
      if (options.size.empty())
        return makeError("{0}: input '{1}' is {2}; choose its height and width "
                         "with --image-size",
                         folder, input, shapeText(declared));
      layout->height = layout->height < 0 ? options.size[0] : layout->height;
      layout->width = layout->width < 0 ? options.size[1] : layout->width;
    }
    Shape shape(declared.size() - 3, 1);
    shape.append({layout->height, layout->width});
    shape.insert(shape.end() - (layout->channelsLast ? 0 : 2),
                 layout->channels);
    return shape;
  }

  Expected<std::vector<Column>> columns(ArrayRef<Port> ports) const override {
    if (ports.size() != 1)
      return makeError("{0}: images feed one input, and the model has {1}; "
                       "give its data as a .npz",
                       folder, ports.size());
    const Port &port = ports.front();
    Expected<Layout> layout = Layout::of(port.name, port.shape);
    if (!layout)
      return within(folder, layout.takeError());
    if (Error error = checkOptionsFit(*layout))
      return within(folder, std::move(error));
    auto read = [paths = paths, options = options, port,
                 layout = *layout](size_t sample) -> Expected<HostArray> {
      Expected<Picture> picture =
          Picture::load(paths[sample], static_cast<int>(layout.channels));
      if (!picture)
        return within(paths[sample], picture.takeError());
      Expected<HostArray> array =
          toInput(picture->fitted(static_cast<int>(layout.height),
                                  static_cast<int>(layout.width), options.crop),
                  port, layout.channelsLast, options);
      if (!array)
        return within(paths[sample], array.takeError());
      return array;
    };
    return std::vector{Column{paths.size(), read}};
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

  std::string folder;
  std::vector<std::string> paths;
  ImageOptions options;
};

} // namespace

Expected<std::unique_ptr<Dataset>> openImages(StringRef folder,
                                              const ImageOptions &options) {
  if (Error error = verify(options))
    return error;
  std::vector<std::string> paths;
  std::error_code code;
  for (sys::fs::directory_iterator entry(folder, code), end;
       !code && entry != end; entry.increment(code))
    if (isImageName(entry->path()) && !sys::fs::is_directory(entry->path()))
      paths.push_back(entry->path());
  if (code)
    return errorCodeToError(code);
  if (paths.empty())
    return makeError("the folder has no PNG or JPEG files");
  sort(paths, comesBefore);
  return std::make_unique<ImageDataset>(folder, std::move(paths), options);
}

} // namespace npu
