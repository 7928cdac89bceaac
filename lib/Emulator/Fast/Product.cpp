// Shares out the positions of a product among threads, and through the cache.
#include "Product.h"

using namespace npu;
using namespace npu::fast;

namespace {
class MatrixTask final : public Task {
public:
  MatrixTask(const MemoryMap &map, const DecodedMatrix &decoded,
             Scratch &scratch)
      : positions(decoded.matrix->window.positions()),
        accumulators(decoded.accumulators), passes(map, decoded, scratch) {}

  void run(const Device &device, Scratch &scratch) const override {
    Passes::Neurons neurons = passes.gather(device, scratch);
    uint8_t *sums = device.memories.at(accumulators);
    share(device, scratch, positions, passes.work(), tilePositions,
          [&](const Device &own, Scratch &, int64_t first, int64_t end) {
            passes.run(own.simd, neurons, first, end - first,
                       sums + first * passes.rowBytes(), 0);
          });
  }

private:
  int64_t positions;
  Place accumulators;
  Passes passes;
};

class OutputTask final : public Task {
public:
  OutputTask(const MemoryMap &map, int64_t device, const Output &output,
             OutputStage stage, bool isNarrow)
      : positions(output.height * output.width), lanes(output.lanes),
        accumulators(map.placeOf(device, Memory::Accumulator,
                                 output.accumulators.address)),
        rowBytes(sumPitch(map, lanes, isNarrow) * sumBytes(isNarrow)),
        setBytes(output.setPitch * map.bytesPerAddress(Memory::Accumulator)),
        isNarrow(isNarrow), stage(std::move(stage)) {}

  void run(const Device &device, Scratch &scratch) const override {
    const uint8_t *sums = device.memories.at(accumulators);
    // With the matrix unit's parts, each thread finds its own sums in its
    // cache, which is worth more than the arithmetic.
    share(device, scratch, positions, 2 * lanes, tilePositions,
          [&](const Device &own, Scratch &room, int64_t first, int64_t end) {
            stage.write(own, room,
                        {first, end, sums + first * rowBytes, rowBytes,
                         setBytes, isNarrow});
          });
  }

private:
  int64_t positions, lanes;
  Place accumulators;
  int64_t rowBytes, setBytes;
  bool isNarrow;
  OutputStage stage;
};

class FusedTask final : public Task {
public:
  FusedTask(const MemoryMap &map, llvm::ArrayRef<DecodedMatrix> matrices,
            const Output &output, OutputStage stage, Scratch &scratch)
      : positions(output.height * output.width), sets(output.sets()),
        passes(map, matrices, scratch), stage(std::move(stage)) {
    // A quarter to a half of a first cache, which the operands need too.
    constexpr int64_t cachedBytes = 12 << 10;
    int64_t tiles = cachedBytes / (sets * passes.rowBytes() * tilePositions);
    band = std::min(positions, std::max<int64_t>(tiles, 1) * tilePositions);
  }

  void run(const Device &device, Scratch &scratch) const override {
    Passes::Neurons neurons = passes.gather(device, scratch);
    int64_t rowBytes = passes.rowBytes(), setBytes = band * rowBytes;
    share(device, scratch, positions, passes.work() + sets * rowBytes / 16,
          tilePositions,
          [&](const Device &own, Scratch &room, int64_t first, int64_t end) {
            uint8_t *sums = room.sums.reserve(sets * setBytes);
            for (; first < end; first += band) {
              int64_t count = std::min(band, end - first);
              passes.run(own.simd, neurons, first, count, sums, setBytes);
              stage.write(own, room,
                          {first, first + count, sums, rowBytes, setBytes,
                           /*isNarrow=*/true});
            }
          });
  }

private:
  int64_t positions, sets;
  /// The positions that go through at a time.
  int64_t band;
  Passes passes;
  OutputStage stage;
};
} // namespace

std::unique_ptr<Task> fast::makeTask(const MemoryMap &map,
                                     const DecodedMatrix &matrix,
                                     Scratch &scratch) {
  return std::make_unique<MatrixTask>(map, matrix, scratch);
}

std::unique_ptr<Task> fast::makeTask(const MemoryMap &map, int64_t device,
                                     const Output &output, OutputStage stage,
                                     bool isNarrow) {
  return std::make_unique<OutputTask>(map, device, output, std::move(stage),
                                      isNarrow);
}

std::unique_ptr<Task> fast::makeTask(const MemoryMap &map,
                                     llvm::ArrayRef<DecodedMatrix> matrices,
                                     const Output &output, OutputStage stage,
                                     Scratch &scratch) {
  return std::make_unique<FusedTask>(map, matrices, output, std::move(stage),
                                     scratch);
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Matrix &matrix) {
  std::optional<DecodedMatrix> decoded = DecodedMatrix::of(site, matrix);
  return decoded ? makeTask(site.map, *decoded, site.scratch) : nullptr;
}

std::unique_ptr<Task> fast::prepare(const Site &site, const Output &output) {
  return makeTask(site.map, site.device, output, {site, output},
                  areNarrow(site.sums));
}
