// Seeded random data, for studies of timing alone.
#include "Datasets.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CRC.h"

#include <random>

using namespace llvm;

namespace npu {
namespace {

HostArray randomSample(const Port &port, uint32_t seed, uint32_t sample) {
  std::seed_seq seeds{seed, sample, crc32(arrayRefFromStringRef(port.name))};
  std::mt19937 generator(seeds);
  std::normal_distribution<float> normal;
  std::vector<float> values(elementCount(port.shape));
  for (float &value : values)
    value = isFloat(port.type) ? normal(generator)
                               : static_cast<float>(generator() & 1);
  return HostArray::from<float>(port.type, port.shape, values);
}

class RandomDataset final : public Dataset {
public:
  RandomDataset(size_t count, uint32_t seed) : count(count), seed(seed) {}

  std::string origin() const override { return "random data"; }
  bool contains(StringRef) const override { return true; }

  Expected<Shape> resolveShape(StringRef input,
                               ArrayRef<int64_t> declared) const override {
    if (std::optional<Shape> shape = withBatchOfOne(declared))
      return *shape;
    return makeError("input '{0}' is {1}, and random data cannot say its free "
                     "sizes; give them with --shape",
                     input, shapeText(declared));
  }

  Expected<std::vector<Column>> columns(ArrayRef<Port> ports) const override {
    std::vector<Column> result;
    for (const Port &port : ports)
      result.push_back({count, std::bind_front(randomSample, port, seed)});
    return result;
  }

private:
  size_t count;
  uint32_t seed;
};

} // namespace

std::unique_ptr<Dataset> randomDataset(size_t count, uint32_t seed) {
  return std::make_unique<RandomDataset>(count, seed);
}

} // namespace npu
