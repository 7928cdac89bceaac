// A matrix instruction as passes of the byte kernel. Weights are decoded anew
// for each instruction: that costs about as much as a few positions, needs no
// memory, and serves computed weights as well as constant ones.
#include "../Step/Step.h"
#include "DataBlock.h"
#include "Kernel.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace npu;
using namespace npu::fast;

namespace {
/// Consecutive weights whose neurons are consecutive too. Zero weights fill its
/// last group.
struct Piece {
  int64_t first, count, offset;
};
using Pieces = llvm::SmallVector<Piece, 16>;
} // namespace

static int64_t roundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// Leaves out the blocks in which `term` is masked.
static Pieces cutPieces(const Matrix &matrix, const DataBlock &data,
                        int64_t units, unsigned term) {
  Pieces pieces;
  for (int64_t first = 0, end = 0; first < matrix.depth; first = end) {
    int64_t element = matrix.first + first;
    end = std::min(matrix.depth,
                   first + matrix.channels - element % matrix.channels);
    if (matrix.skip != 0) {
      end = std::min(end, roundUp(first + 1, units));
      if (step::isSkipped(matrix, first / units, term))
        continue;
    }
    Piece piece{first, end - first, data.offsetOf(element)};
    Piece *last = pieces.empty() || matrix.depthwise ? nullptr : &pieces.back();
    if (last && last->first + last->count == piece.first &&
        last->offset + last->count == piece.offset)
      last->count += piece.count;
    else
      pieces.push_back(piece);
  }
  return pieces;
}

/// Gives the neurons' offset for each group, and whether the groups are just
/// the first weights, in their own order.
static bool listGroups(const Pieces &pieces, std::vector<int64_t> &groups) {
  groups.clear();
  bool isPrefix = true;
  for (const Piece &piece : pieces) {
    isPrefix &= piece.first == std::ssize(groups) * groupSize &&
                piece.count % groupSize == 0;
    size_t known = groups.size();
    groups.resize(known + llvm::divideCeil(piece.count, groupSize));
    int64_t offset = piece.offset - groupSize;
    for (int64_t &group : llvm::drop_begin(groups, known))
      group = offset += groupSize;
  }
  return isPrefix;
}

/// One digit of some slaves' weights, in rows that are `pitch` apart.
static void extractRows(const Device &device, const Matrix &matrix,
                        const Format &format, const Digit &digit, int64_t lane,
                        int64_t count, uint8_t *rows, int64_t pitch,
                        Scratch &scratch) {
  int64_t stride = matrix.weights.strides[0];
  int64_t packedPitch = matrix.weights.format.bytesFor(pitch);
  const uint8_t *packed = device.at(matrix.weights) + lane * stride;
  if (stride != packedPitch) {
    uint8_t *copy = scratch.packedWeights.reserve(count * packedPitch);
    for (int64_t n = 0; n < count; ++n)
      std::memcpy(copy + n * packedPitch, packed + n * stride,
                  format.bytesFor(matrix.depth));
    packed = copy;
  }
  extractDigit(device.simd, format, digit, packed, count * pitch, rows);
}

/// One digit of the weights, as Pass::weights has them. Fills Scratch::groups.
static const uint8_t *prepareWeights(const Device &device, const Matrix &matrix,
                                     const Format &format, const Digit &digit,
                                     const Pieces &pieces, Scratch &scratch) {
  bool isPrefix = listGroups(pieces, scratch.groups);
  int64_t groups = std::ssize(scratch.groups);
  int64_t lanes = roundUp(matrix.lanes, panelLanes);
  int64_t pitch = roundUp(matrix.depth, 8), piecePitch = groups * groupSize;
  uint8_t *weights =
      scratch.weights.reserve(roundUp(groups, panelLanes) * lanes * groupSize);
  for (int64_t lane = 0; lane < lanes; lane += panelLanes) {
    int64_t count = std::min(panelLanes, matrix.lanes - lane);
    uint8_t *rows = scratch.weightRows.reserve(panelLanes * pitch);
    extractRows(device, matrix, format, digit, lane, count, rows, pitch,
                scratch);
    std::memset(rows + count * pitch, 0, (panelLanes - count) * pitch);
    if (!isPrefix) {
      uint8_t *next = scratch.pieceRows.reserve(panelLanes * piecePitch);
      std::memset(next, 0, panelLanes * piecePitch);
      const uint8_t *row = std::exchange(rows, next);
      for (int64_t n = 0; n < count; ++n, row += pitch)
        for (const Piece &piece : pieces) {
          std::memcpy(next, row + piece.first, piece.count);
          next += roundUp(piece.count, groupSize);
        }
    }
    interleavePanel(device.simd, rows, isPrefix ? pitch : piecePitch, groups,
                    weights + lane * groupSize, lanes);
  }
  return weights;
}

/// Whether no sum can leave 32 bits, and the weights fit the scratch.
static bool fitsKernel(const Matrix &matrix) {
  int64_t pieces = matrix.depth / matrix.channels + 2;
  return matrix.depth <= maxDepth &&
         (matrix.depth + groupSize * pieces) * matrix.lanes <= scratchLimit;
}

void fast::run(const Device &device, const Matrix &matrix, Scratch &scratch) {
  const Target &target = device.target;
  DataBlock data(device, matrix);
  if (!data.isSmall() || !fitsKernel(matrix))
    return step::run(device, matrix);

  auto digits = neuronDigits(data.format, target.accumulatorBits);
  const uint8_t *neurons = data.prepare(digits, scratch);
  data.listPositions(scratch.positions);
  Pass pass = {};
  pass.positions = scratch.positions;
  pass.depthwise = matrix.depthwise;
  pass.lanes = roundUp(matrix.lanes, panelLanes);
  pass.accumulators = device.accumulators(matrix.accumulators);
  pass.rowPitch = device.rowPitch();
  pass.accumulatorBits = target.accumulatorBits;
  pass.accumulate = matrix.accumulate;

  auto clearOnce = [&] {
    if (!std::exchange(pass.accumulate, true))
      std::fill_n(pass.accumulators, pass.positions.size() * pass.rowPitch, 0);
  };
  // Otherwise the first pass overwrites every lane.
  if (pass.lanes < pass.rowPitch)
    clearOnce();

  Format format = device.formatOf(matrix.weights);
  for (const Digit &weight : weightDigits(format, target.accumulatorBits)) {
    Pieces pieces = cutPieces(matrix, data, target.units, weight.term);
    if (pieces.empty())
      continue;
    pass.weights =
        prepareWeights(device, matrix, format, weight, pieces, scratch);
    pass.groups = scratch.groups;
    for (auto [n, neuron] : llvm::enumerate(digits)) {
      pass.neurons = neurons + n * data.size();
      pass.bias = neuron.bias;
      pass.shift = weight.shift + neuron.shift;
      if (pass.shift >= pass.accumulatorBits)
        continue;
      runPass(device.simd, pass);
      pass.accumulate = true;
    }
  }
  clearOnce();
}
