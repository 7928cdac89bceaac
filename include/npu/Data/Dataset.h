// Where samples come from: files, folders, memory or a generator.
#pragma once

#include "npu/Data/ImageFolder.h"
#include "npu/Machine/Port.h"

#include <array>
#include <functional>
#include <memory>

namespace npu {

enum class ChannelOrder : uint8_t { Rgb, Bgr };
constexpr auto enumNames(ChannelOrder) { return std::array{"rgb", "bgr"}; }

/// How an image becomes an input. Its size, channels and layout are the
/// input's own, and its values are `(pixel / white * range - mean) /
/// deviation`.
struct ImageOptions {
  /// The height and width, for a model that leaves them free.
  std::vector<int64_t> size = {};
  /// The share of the shorter side that the centre crop keeps. Zero stretches
  /// the whole image instead.
  double crop = 1;
  /// The value of white. Unless given it is 1 for a float input, 255 for one of
  /// bytes, and for wider integers the file's own, so that pixels keep their
  /// values.
  std::optional<double> range = {};
  /// One value, or one for each channel in the model's order.
  std::vector<double> mean = {0}, deviation = {1};
  ChannelOrder channelOrder = ChannelOrder::Rgb;

  bool operator==(const ImageOptions &) const = default;
};

/// The samples of one input. `read` is safe to call from several threads, and
/// gives an array of the port's type and shape.
struct Column {
  size_t count = 0;
  std::function<llvm::Expected<HostArray>(size_t sample)> read;
  /// How many rows at the end repeat earlier ones, to fill the last batch.
  size_t repeats = 0;
};

/// Data that has not met a model yet. Samples.h reads it.
class Dataset {
public:
  virtual ~Dataset() = default;

  /// Its name in messages.
  virtual std::string origin() const = 0;
  /// Whether it has data under this very name.
  virtual bool contains(llvm::StringRef input) const = 0;
  /// Whether it has data under no name, which is for a model's lone input.
  virtual bool isUnnamed() const { return false; }
  bool hasDataFor(llvm::StringRef input, bool isLone) const {
    return contains(input) || (isLone && isUnnamed());
  }
  /// Null unless it is a folder of images.
  virtual const ImageFolder *images() const { return nullptr; }
  /// Fills in the free (negative) sizes of an input's declared shape. A free
  /// first axis that the data leaves out is a batch of 1.
  virtual llvm::Expected<Shape>
  resolveShape(llvm::StringRef input,
               llvm::ArrayRef<int64_t> declared) const = 0;
  /// A column for each port. They may outlive the dataset.
  virtual llvm::Expected<std::vector<Column>>
  columns(llvm::ArrayRef<Port> ports) const = 0;
};

/// A `.npz`, a `.npy` or a folder of images, read as samples are asked for.
llvm::Expected<std::unique_ptr<Dataset>>
openDataset(llvm::StringRef path, const ImageOptions &images = {});

/// An array, shaped `(samples, *input shape)`, that someone else owns. An empty
/// name stands for a model's lone input.
struct ArrayView {
  std::string name;
  HostType type = HostType::Float32;
  Shape shape;
  llvm::ArrayRef<uint8_t> bytes;
};

/// The arrays' bytes must outlive the dataset and its samples.
std::unique_ptr<Dataset> memoryDataset(llvm::ArrayRef<ArrayView> arrays);

/// Normally distributed floats, and integers that are 0 or 1, so that they are
/// valid as indices and as masks.
std::unique_ptr<Dataset> randomDataset(size_t count, uint32_t seed = 0);

/// For people: `1x3x224x224`, with `?` for a free size.
std::string shapeText(llvm::ArrayRef<int64_t> shape);

} // namespace npu
