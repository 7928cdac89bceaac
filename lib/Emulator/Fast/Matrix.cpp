// A matrix instruction as passes of the kernel: each plane of its neurons by
// each limb of its weights.
#include "DataBlock.h"
#include "Kernel.h"
#include "Weights.h"

#include "npu/Support/Arithmetic.h"

#include <cmath>

using namespace npu;
using namespace npu::fast;

namespace {
class MatrixTask final : public Task {
public:
  MatrixTask(const Site &site, const Matrix &matrix, DataBlock data,
             std::shared_ptr<const Weights> weights);
  void run(const Device &device, Scratch &scratch) const override;

private:
  void runPositions(const Device &device, const uint8_t *neurons,
                    llvm::ArrayRef<int32_t> positions, int64_t first) const;

  DataBlock data;
  std::shared_ptr<const Weights> weights;
  /// Where the neurons of each group lie, limb after limb.
  std::vector<int32_t> groups;
  Place accumulators;
  const SumBlock *block;
  int64_t lanes;
  bool depthwise, accumulate;
};
} // namespace

MatrixTask::MatrixTask(const Site &site, const Matrix &matrix, DataBlock given,
                       std::shared_ptr<const Weights> decoded)
    : data(std::move(given)), weights(std::move(decoded)),
      accumulators(site.placeOf(matrix.accumulators)),
      block(site.sums.empty() ? nullptr : site.sums[0]),
      lanes(roundUp(matrix.lanes, vectorSize)), depthwise(matrix.depthwise),
      accumulate(matrix.accumulate) {
  for (const Weights::Layout &limb : weights->limbs)
    data.appendOffsets(matrix, limb.firsts, groups);
}

void MatrixTask::run(const Device &device, Scratch &scratch) const {
  const uint8_t *neurons = data.gather(device, scratch);
  llvm::ArrayRef<int32_t> positions = data.listPositions(device.simd, scratch);
  share(device, scratch, std::ssize(positions),
        std::ssize(groups) * std::ssize(data.planes()) * lanes / vectorSize,
        tilePositions,
        [&](const Device &own, Scratch &, int64_t first, int64_t end) {
          runPositions(own, neurons, positions.slice(first, end - first),
                       first);
        });
}

void MatrixTask::runPositions(const Device &device, const uint8_t *neurons,
                              llvm::ArrayRef<int32_t> positions,
                              int64_t first) const {
  Pass pass = {};
  pass.positions = positions;
  pass.hasWords = weights->takesWords;
  pass.depthwise = depthwise;
  pass.lanes = lanes;
  pass.isNarrow = block && block->isNarrow;
  pass.rowPitch = pass.isNarrow ? block->pitch() : device.rowPitch();
  pass.accumulatorBits = pass.isNarrow ? 32 : device.target.accumulatorBits;
  pass.accumulate = accumulate;
  size_t rowBytes =
      pass.rowPitch * (pass.isNarrow ? sizeof(int32_t) : sizeof(int64_t));
  pass.sums = device.memories.at(accumulators) + first * rowBytes;

  auto clearOnce = [&] {
    if (!std::exchange(pass.accumulate, true))
      std::memset(pass.sums, 0, positions.size() * rowBytes);
  };
  // Otherwise the first pass overwrites every lane.
  if (pass.lanes < pass.rowPitch)
    clearOnce();
  llvm::ArrayRef<int32_t> rest = groups;
  for (const Weights::Layout &limb : weights->limbs) {
    pass.groups = rest.take_front(limb.firsts.size());
    rest = rest.drop_front(limb.firsts.size());
    pass.weights = limb.groups.data();
    for (auto [n, plane] : llvm::enumerate(data.planes())) {
      pass.neurons = neurons + n * data.planeBytes();
      pass.bias = plane.bias;
      pass.shift = limb.shift + plane.shift;
      if (pass.shift >= pass.accumulatorBits)
        continue;
      runPass(device.simd, pass);
      pass.accumulate = true;
    }
  }
  clearOnce();
}

static bool isTooLarge(const Matrix &matrix) {
  constexpr int64_t bytesPerWeight = 8;
  return !DataBlock::isSmall(matrix) || matrix.depth > maxDepth ||
         matrix.depth * matrix.lanes > scratchLimit / bytesPerWeight;
}

static Format weightFormatOf(const Site &site, const Matrix &matrix) {
  return withSharedTable(site.formatOf(matrix.weights), matrix);
}

double fast::boundForAnyWeights(const Site &site, const Matrix &matrix) {
  if (isTooLarge(matrix))
    return INFINITY;
  int64_t bits = site.map.target.accumulatorBits;
  return magnitudeOf(neuronDigits(site.formatOf(matrix.input), bits)) *
         magnitudeOf(weightDigits(weightFormatOf(site, matrix), bits)) *
         static_cast<double>(matrix.depth);
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Matrix &matrix) {
  if (isTooLarge(matrix))
    return nullptr;
  // In shorter filters, splitting the neurons costs what bytes would gain.
  constexpr int64_t fewPositions = 2, longFilter = 256;
  const Target &target = site.map.target;
  Format neurons = site.formatOf(matrix.input);
  int64_t run = DataBlock::runOf(matrix);
  WeightSource source{site.parameterAt(Memory::Weight, matrix.weights.address),
                      weightFormatOf(site, matrix),
                      matrix.weights.strides[0],
                      matrix.lanes,
                      matrix.depth,
                      matrix.skip,
                      run,
                      matrix.first % run,
                      matrix.depthwise,
                      matrix.window.positions() <= fewPositions &&
                          matrix.depth >= longFilter,
                      neurons,
                      target.units,
                      target.accumulatorBits,
                      site.simd};
  std::shared_ptr<const Weights> weights =
      site.cache
          ? site.cache->find(source, site.scratch)
          : std::make_shared<Weights>(Weights::decode(source, site.scratch));
  if (!weights)
    return nullptr;
  if (site.cache && site.sums[0])
    site.sums[0]->bound += weights->bound;
  return std::make_unique<MatrixTask>(
      site, matrix, DataBlock(site, matrix, *weights), weights);
}
