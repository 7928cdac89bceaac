#include "OtherSizes.h"

#include "npu/Support/Error.h"

using namespace mlir;
using namespace npu;
using llvm::Expected;

/// A sample of another shape. Along a longer axis the next samples follow it.
static Expected<HostArray> resized(const Column &column, size_t sample,
                                   ArrayRef<int64_t> shape) {
  Expected<HostArray> array = column.read(sample % column.count);
  for (size_t axis = 0; array && axis < shape.size(); ++axis) {
    Shape next(array->shape);
    for (size_t further = 1; array && array->shape[axis] < shape[axis];
         ++further) {
      Expected<HostArray> more = resized(column, sample + further, next);
      if (!more)
        return more;
      *array = HostArray::join({*array, *more}, axis);
    }
    *array = array->slice(axis, 0, shape[axis]);
  }
  return array;
}

namespace {
class ResizedDataset final : public Dataset {
public:
  ResizedDataset(const Dataset &data, const SizePlan &plan, size_t entry)
      : data(data), own(plan.shapesAt(plan.calibrated)),
        wanted(plan.shapesAt(plan.sizes[entry])) {}

  std::string origin() const override { return data.origin(); }
  bool contains(StringRef input) const override { return data.contains(input); }
  Expected<Shape> resolveShape(StringRef input,
                               ArrayRef<int64_t>) const override {
    return wanted.at(input.str());
  }

  Expected<std::vector<Column>> columns(ArrayRef<Port> ports) const override {
    // They show a fault of ranges, which is all that is looked for.
    constexpr size_t enoughSamples = 16;
    std::vector<Port> stored = ports;
    for (Port &port : stored)
      if (auto found = own.find(port.name); found != own.end())
        port.shape = found->second;
    Expected<std::vector<Column>> all = data.columns(stored);
    if (all)
      for (auto [column, port] : llvm::zip(*all, ports))
        column = {std::min(column.count, enoughSamples),
                  [source = column, shape = port.shape](size_t sample) {
                    return resized(source, sample, shape);
                  }};
    return all;
  }

private:
  const Dataset &data;
  std::map<std::string, Shape> own, wanted;
};
} // namespace

llvm::Error npu::checkOtherSizes(const SizePlan &plan, ModuleOp source,
                                 const QuantizeOptions &options,
                                 Compilation &compilation) {
  // So few samples may be this much worse than the rest by chance.
  constexpr double chanceDb = 5;
  std::optional<TestResult> &worst = compilation.otherSizes;
  for (auto [entry, sizes] : llvm::enumerate(plan.sizes)) {
    if (sizes == plan.calibrated)
      continue;
    TestData data{
        std::make_shared<ResizedDataset>(*options.calibration, plan, entry),
        ""};
    std::vector<std::string> warnings;
    Expected<TestResult> result =
        compare(compilation.binary, source, {}, data, warnings);
    if (!result) {
      compilation.warnings.push_back(llvm::formatv(
          "the accuracy at {0} is not measured, since the samples do not suit "
          "that size: {1}",
          plan.describe(sizes), toString(result.takeError())));
    } else if (!worst || result->db < worst->db) {
      worst = *result;
      worst->worst += " at " + plan.describe(sizes);
    }
  }
  double goal = std::min(goalDb(options), compilation.accuracy->db);
  if (!worst || worst->db >= goal - chanceDb)
    return llvm::Error::success();
  std::string message = llvm::formatv(
      "{0} reaches {1:F1} dB, short of {2:F1}, with the formats that suit {3}; "
      "calibrate at that size, or compile it on its own",
      worst->worst, worst->db, goal, plan.describe(plan.calibrated));
  if (!isLenient(options))
    return llvm::createStringError(message);
  compilation.warnings.push_back(message);
  return llvm::Error::success();
}
