// Decodes matrix instructions, and lists and runs their passes.
#include "Matrix.h"

#include "npu/Support/Arithmetic.h"

#include <cmath>

using namespace npu;
using namespace npu::fast;

/// Widens `span` to the taps of another instruction too, if both can read one
/// data block.
static bool join(Matrix &span, const Weights &weights,
                 const DecodedMatrix &other) {
  const Matrix &next = *other.matrix;
  if (span.input != next.input || span.window != next.window ||
      span.channels != next.channels || span.depthwise != next.depthwise ||
      span.padding != next.padding ||
      weights.takesWords != other.weights->takesWords ||
      weights.neurons != other.weights->neurons)
    return false;
  Matrix both = span;
  both.first = std::min(span.first, next.first);
  both.depth =
      std::max(span.first + span.depth, next.first + next.depth) - both.first;
  if (DataBlock::mostBytes(both) >
      DataBlock::mostBytes(span) + DataBlock::mostBytes(next))
    return false;
  span = both;
  return true;
}

Passes::Passes(const MemoryMap &map, llvm::ArrayRef<DecodedMatrix> matrices,
               Scratch &scratch) {
  const SumBlock *sums = matrices[0].block;
  common.lanes = roundUp(matrices[0].matrix->lanes, vectorSize);
  common.isNarrow = sums && sums->isNarrow;
  common.rowPitch = sumPitch(map, common.lanes, common.isNarrow);
  common.accumulatorBits = common.isNarrow ? 32 : map.target.accumulatorBits;

  // Each data block, with the first instruction that reads it.
  llvm::SmallVector<std::pair<Matrix, const DecodedMatrix *>, 1> spans;
  llvm::SmallVector<size_t> blockOf;
  for (const DecodedMatrix &decoded : matrices) {
    auto *found = llvm::find_if(spans, [&](auto &span) {
      return join(span.first, *span.second->weights, decoded);
    });
    blockOf.push_back(found - spans.begin());
    if (found == spans.end())
      spans.emplace_back(*decoded.matrix, &decoded);
  }
  blocks.reserve(spans.size());
  for (const auto &[span, first] : spans)
    copyBytes +=
        blocks.emplace_back(span, first->input, first->weights, scratch)
            .copyBytes();

  // Only an instruction that runs alone finds sums that others have made.
  std::array<bool, maxTerms> isStarted = {};
  isStarted[0] = matrices[0].matrix->accumulate;
  for (auto [decoded, block] : llvm::zip(matrices, blockOf))
    add(decoded, block, isStarted);
  for (const DecodedMatrix &decoded : matrices)
    if (!std::exchange(isStarted[decoded.set], true))
      cleared.push_back(decoded.set);
  if (matrices.size() > 1)
    joinShortPasses(scratch);
}

/// Starting and storing a tile takes as long as several groups do. The weights
/// must be constants, and the sums narrow.
void Passes::joinShortPasses(Scratch &scratch) {
  constexpr int32_t mostGroups = 32;
  auto kindOf = [](const Entry &e) {
    return std::tie(e.block, e.planeOffset, e.set, e.shift, e.bias, e.hasWords);
  };
  auto given = std::exchange(entries, {});
  for (llvm::ArrayRef<Entry> rest = given; !rest.empty();) {
    Entry &whole = entries.emplace_back(rest[0]);
    std::vector<const int32_t *> parts = {whole.weights};
    for (const Entry &next : rest.drop_front()) {
      if (kindOf(next) != kindOf(whole) ||
          next.firstGroup != whole.firstGroup + whole.groups ||
          whole.groups + next.groups > mostGroups)
        break;
      whole.groups += next.groups;
      parts.push_back(next.weights);
    }
    if (parts.size() > 1) {
      auto &known = scratch.joined[parts];
      if (!known)
        known = joinWeights(rest.take_front(parts.size()), whole.groups);
      whole.weights = known->data();
      kept.push_back(known);
    }
    rest = rest.drop_front(parts.size());
  }
}

std::shared_ptr<const Buffer<int32_t>>
Passes::joinWeights(llvm::ArrayRef<Entry> parts, int64_t count) const {
  auto joined = std::make_shared<Buffer<int32_t>>();
  int64_t lanes = common.lanes;
  int32_t *next = joined->reserve((count + 1) * lanes),
          *totals = next + count * lanes;
  std::fill_n(totals, lanes, 0);
  for (const Entry &part : parts) {
    next = std::copy_n(part.weights, part.groups * lanes, next);
    for (int64_t lane = 0; lane < lanes; ++lane)
      totals[lane] += part.weights[part.groups * lanes + lane];
  }
  return joined;
}

void Passes::add(const DecodedMatrix &decoded, size_t block,
                 llvm::MutableArrayRef<bool> isStarted) {
  const auto &[matrix, weights, input, accumulators, sums, set] = decoded;
  kept.push_back(weights);
  // Otherwise the first pass overwrites every lane.
  if (common.lanes < common.rowPitch && !std::exchange(isStarted[set], true))
    cleared.push_back(set);
  for (const Weights::Layout &limb : weights->limbs) {
    auto firstGroup = static_cast<int32_t>(groups.size());
    blocks[block].appendOffsets(*matrix, limb.firsts, groups);
    for (auto [n, plane] : llvm::enumerate(weights->planes))
      if (unsigned shift = limb.shift + plane.shift;
          shift < common.accumulatorBits)
        entries.push_back({limb.groups.data(), static_cast<int32_t>(block),
                           static_cast<int32_t>(n * blocks[block].planeBytes()),
                           firstGroup, static_cast<int32_t>(limb.firsts.size()),
                           static_cast<uint8_t>(set),
                           static_cast<uint8_t>(shift), plane.bias,
                           weights->takesWords, matrix->depthwise,
                           std::exchange(isStarted[set], true)});
  }
}

Passes::Neurons Passes::gather(const Device &device, Scratch &scratch) const {
  Neurons neurons;
  uint8_t *room = copyBytes > 0 ? scratch.planes.reserve(copyBytes) : nullptr;
  for (const DataBlock &block : blocks) {
    neurons.push_back(block.gather(device, scratch, room));
    room += block.copyBytes();
  }
  return neurons;
}

void Passes::run(Simd simd, const Neurons &neurons, int64_t first,
                 int64_t count, uint8_t *sums, int64_t setBytes) const {
  for (uint8_t set : cleared)
    std::memset(sums + set * setBytes, 0, count * rowBytes());
  Pass pass = common;
  for (const Entry &entry : entries) {
    pass.neurons = neurons[entry.block] + entry.planeOffset;
    pass.positions = blocks[entry.block].positions().slice(first, count);
    pass.groups = llvm::ArrayRef(groups).slice(entry.firstGroup, entry.groups);
    pass.hasWords = entry.hasWords;
    pass.bias = entry.bias;
    pass.depthwise = entry.depthwise;
    pass.weights = entry.weights;
    pass.sums = sums + entry.set * setBytes;
    pass.shift = entry.shift;
    pass.accumulate = entry.accumulate;
    runPass(simd, pass);
  }
}

static bool isTooLarge(const Matrix &matrix) {
  constexpr int64_t bytesPerWeight = 8;
  return DataBlock::mostBytes(matrix) > scratchLimit ||
         matrix.depth > maxDepth ||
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

std::optional<DecodedMatrix> DecodedMatrix::of(const Site &site,
                                               const Matrix &matrix) {
  if (isTooLarge(matrix))
    return std::nullopt;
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
    return std::nullopt;
  if (site.cache && site.sums[0])
    site.sums[0]->bound += weights->bound;
  return DecodedMatrix{&matrix, std::move(weights), site.placeOf(matrix.input),
                       site.placeOf(matrix.accumulators),
                       site.sums.empty() ? nullptr : site.sums[0]};
}
