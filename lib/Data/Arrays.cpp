// Datasets of named arrays, whose first axis counts samples.
#include "Datasets.h"
#include "Files.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace llvm;

namespace npu {
namespace {

Shape withoutOnes(ArrayRef<int64_t> shape) {
  return Shape(
      make_filter_range(shape, [](int64_t size) { return size != 1; }));
}

/// Axes of size 1 may come and go, since they do not change the order of the
/// elements. So may the axis of samples, if there is only one.
std::optional<size_t> sampleCount(ArrayRef<int64_t> stored,
                                  ArrayRef<int64_t> wanted) {
  if (!stored.empty() &&
      withoutOnes(stored.drop_front()) == withoutOnes(wanted))
    return stored.front();
  if (withoutOnes(stored) == withoutOnes(wanted))
    return 1;
  // Rows that make whole batches.
  if (wanted.size() > 1 && !stored.empty() &&
      withoutOnes(stored.drop_front()) == withoutOnes(wanted.drop_front()) &&
      stored[0] % wanted[0] == 0)
    return stored[0] / wanted[0];
  return std::nullopt;
}

bool fits(ArrayRef<int64_t> shape, ArrayRef<int64_t> declared) {
  return equal(shape, declared, [](int64_t size, int64_t want) {
    return want < 0 || size == want;
  });
}

/// Fills in the free sizes from the last axis on, and passes over axes of size
/// 1 on both sides.
Shape filledIn(ArrayRef<int64_t> declared, ArrayRef<int64_t> sample) {
  Shape shape(declared), sizes = withoutOnes(sample);
  for (int64_t &size : reverse(shape))
    if (size != 1 && !sizes.empty()) {
      int64_t given = sizes.pop_back_val();
      size = size < 0 ? given : size;
    }
  return shape;
}

Error shapeMismatch(ArrayRef<int64_t> stored, ArrayRef<int64_t> wanted) {
  StringRef remedy = "its first axis should count samples of that shape";
  if (stored.size() >= 3 && wanted.size() >= 3) {
    ArrayRef<int64_t> have = stored.take_back(3);
    if (fits({have[2], have[0], have[1]}, wanted.take_back(3)))
      remedy = "the data is channels-last and the model channels-first; save "
               "numpy.moveaxis(data, -1, -3)";
    else if (fits({have[1], have[2], have[0]}, wanted.take_back(3)))
      remedy = "the data is channels-first and the model channels-last; save "
               "numpy.moveaxis(data, -3, -1)";
  }
  return makeError("the array is {0}, but the model takes {1}: {2}",
                   shapeText(stored), shapeText(wanted), remedy);
}

class ArrayDataset final : public Dataset {
public:
  explicit ArrayDataset(StringRef name) : name(name) {}

  /// Arrays open when they are asked for, so that the others may be anything.
  std::map<std::string, std::function<Expected<StoredArray>()>> arrays;

  std::string origin() const override { return name; }
  bool contains(StringRef input) const override {
    return arrays.contains(input.str());
  }
  /// `numpy.savez` calls an array that was given no name `arr_0`.
  bool isUnnamed() const override {
    return arrays.size() == 1 && (contains("") || contains("arr_0"));
  }

  Expected<Shape> resolveShape(StringRef input,
                               ArrayRef<int64_t> declared) const override {
    if (all_of(declared, [](int64_t size) { return size >= 0; }))
      return Shape(declared);
    Expected<StoredArray> array = open(input);
    if (!array)
      return array.takeError();
    ArrayRef<int64_t> whole = array->shape;
    // The array holds several samples, or else is one.
    std::array samples{whole.drop_front(!whole.empty()), whole};
    for (ArrayRef<int64_t> sample : samples) {
      Shape shape(sample);
      if (shape.size() < declared.size())
        shape.insert(shape.begin(), 1);
      if (fits(shape, declared))
        return shape;
    }
    for (ArrayRef<int64_t> sample : samples) {
      std::optional<Shape> shape = withBatchOfOne(filledIn(declared, sample));
      if (shape && sampleCount(whole, *shape))
        return *shape;
    }
    return within(describe(input), shapeMismatch(whole, declared));
  }

  Expected<std::vector<Column>> columns(ArrayRef<Port> ports) const override {
    if (ports.size() > 1 && isUnnamed())
      return makeError(
          "{0}: one unnamed array, but the model has the inputs "
          "'{1}'; save them by name with numpy.savez",
          name, join(map_range(ports, std::mem_fn(&Port::name)), "', '"));
    std::vector<Column> result;
    for (const Port &port : ports)
      if (Error error = column(port).moveInto(result.emplace_back()))
        return error;
    return result;
  }

private:
  std::string describe(StringRef input) const {
    return formatv("{0}: input '{1}'", name, input);
  }

  Expected<StoredArray> open(StringRef input) const {
    auto found = isUnnamed() ? arrays.begin() : arrays.find(input.str());
    if (found == arrays.end())
      return makeError("{0}: no array for the input '{1}'; it has '{2}'", name,
                       input, join(make_first_range(arrays), "', '"));
    if (auto earlier = opened.find(found->first); earlier != opened.end())
      return earlier->second;
    Expected<StoredArray> array = found->second();
    if (!array)
      return within(describe(input), array.takeError());
    return opened[found->first] = *array;
  }

  Expected<Column> column(const Port &port) const {
    Expected<StoredArray> array = open(port.name);
    if (!array)
      return array.takeError();
    std::string context = describe(port.name);
    std::optional<size_t> count = sampleCount(array->shape, port.shape);
    if (!count)
      return within(context, shapeMismatch(array->shape, port.shape));
    auto read = [array = *array, port, context](size_t sample) {
      Expected<HostArray> result = array.read(sample, port.shape);
      if (result)
        result = convert(std::move(*result), port.type);
      if (!result)
        result =
            within(context + ", sample " + Twine(sample), result.takeError());
      return result;
    };
    return Column{*count, read};
  }

  std::string name;
  /// Opening reads all of an archive's entry, so it is done once.
  mutable std::map<std::string, StoredArray> opened;
};

Expected<std::unique_ptr<Dataset>> openNpz(const std::string &path) {
  Expected<std::vector<std::string>> entries = listArchive(path);
  if (!entries)
    return entries.takeError();
  auto dataset = std::make_unique<ArrayDataset>(path);
  for (const std::string &entry : *entries)
    if (StringRef name = entry; name.consume_back(".npy"))
      dataset->arrays[name.str()] = [path, entry]() -> Expected<StoredArray> {
        Expected<ByteSource> file = openArchiveEntry(path, entry);
        if (!file)
          return file.takeError();
        return openNpy(*file);
      };
  if (dataset->arrays.empty())
    return makeError(
        "the archive has no NumPy arrays; write it with numpy.savez");
  return dataset;
}

} // namespace

Expected<std::unique_ptr<Dataset>> openArrays(StringRef path) {
  Expected<ByteSource> file = ByteSource::ofFile(path);
  if (!file)
    return file.takeError();
  std::vector<uint8_t> start(std::min<uint64_t>(file->size, 32));
  if (Error error = file->read(0, start))
    return error;
  StringRef magic = toStringRef(start);
  if (magic.starts_with("PK"))
    return openNpz(path.str());
  if (magic.starts_with("version https://git-lfs"))
    return makeError("a Git LFS pointer, not the data; run 'git lfs pull'");
  if (!magic.starts_with(npyMagic))
    return makeError("expected a .npz, a .npy or a folder of images");
  Expected<StoredArray> array = openNpy(*file);
  if (!array)
    return array.takeError();
  auto dataset = std::make_unique<ArrayDataset>(path);
  dataset->arrays[""] = [array = *array] { return array; };
  return dataset;
}

std::unique_ptr<Dataset> memoryDataset(ArrayRef<ArrayView> arrays) {
  auto dataset = std::make_unique<ArrayDataset>("the data");
  for (const ArrayView &view : arrays)
    dataset->arrays[view.name] = [view]() -> Expected<StoredArray> {
      if (view.bytes.empty())
        return makeError("the array is empty");
      return StoredArray{view.type, view.shape,
                         ByteSource::ofMemory(view.bytes)};
    };
  return dataset;
}

} // namespace npu
