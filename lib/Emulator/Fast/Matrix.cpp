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

static void listGroups(const Pieces &pieces, std::vector<int64_t> &groups) {
  size_t count = 0;
  for (const Piece &piece : pieces)
    count += llvm::divideCeil(piece.count, groupSize);
  groups.resize(count);
  int64_t *next = groups.data();
  for (Piece piece : pieces)
    for (int64_t n = 0; n < piece.count; n += groupSize)
      *next++ = piece.offset + n;
}

/// The weights of pieces that need no zeros to fill their groups, with
/// neighbours joined; or else nothing.
static Pieces wholeGroupsOf(const Pieces &pieces) {
  Pieces joined;
  for (const Piece &piece : pieces) {
    if (piece.first % groupSize != 0 || piece.count % groupSize != 0)
      return {};
    if (!joined.empty() &&
        joined.back().first + joined.back().count == piece.first)
      joined.back().count += piece.count;
    else
      joined.push_back(piece);
  }
  return joined;
}

/// One digit of a panel's weights: a byte for each, in the order of the groups.
static Panel extractPanel(const Device &device, const Matrix &matrix,
                          const Format &format, const Digit &digit,
                          const Pieces &pieces, int64_t lane,
                          Scratch &scratch) {
  int64_t count = std::min(panelLanes, matrix.lanes - lane);
  int64_t pitch = roundUp(matrix.depth, 8), stride = matrix.weights.strides[0];
  int64_t packedPitch = matrix.weights.format.bytesFor(pitch);
  const uint8_t *packed = device.at(matrix.weights) + lane * stride;
  if (stride != packedPitch) {
    uint8_t *copy = scratch.packedWeights.reserve(count * packedPitch);
    for (int64_t n = 0; n < count; ++n)
      std::memcpy(copy + n * packedPitch, packed + n * stride,
                  format.bytesFor(matrix.depth));
    packed = copy;
  }
  uint8_t *row = scratch.weightRows.reserve(count * pitch);
  extractDigit(device.simd, format, digit, packed, count * pitch, row);

  int64_t groups = std::ssize(scratch.groups);
  uint8_t *next = scratch.pieceRows.reserve(panelLanes * groups * groupSize);
  Panel panel{next, groups * groupSize, groups};
  std::memset(next, 0, panelLanes * panel.pitch);
  for (int64_t n = 0; n < count; ++n, row += pitch)
    for (const Piece &piece : pieces) {
      if (piece.count == 1)
        *next = row[piece.first];
      else
        std::memcpy(next, row + piece.first, piece.count);
      next += roundUp(piece.count, groupSize);
    }
  return panel;
}

/// One digit of the weights, as Pass::weights has them.
static const uint8_t *prepareWeights(const Device &device, const Matrix &matrix,
                                     const Format &format, const Digit &digit,
                                     const Pieces &pieces, Scratch &scratch) {
  int64_t lanes = roundUp(matrix.lanes, panelLanes);
  uint8_t *weights = scratch.weights.reserve(
      (scratch.groups.size() + spareGroups) * lanes * groupSize);
  // The common formats are decoded on their way from the weight buffer.
  Pieces direct;
  if (digit.bits == 4 && format.elementBits() <= 8)
    direct = wholeGroupsOf(pieces);
  Packing packing =
      format.elementBits() == 4 ? Packing::Nibbles : Packing::Bytes;
  int64_t stride = matrix.weights.strides[0];
  for (int64_t lane = 0; lane < lanes; lane += panelLanes) {
    uint8_t *next = weights + lane * groupSize;
    if (direct.empty() || lane + panelLanes > matrix.lanes) {
      interleavePanel(
          device.simd,
          extractPanel(device, matrix, format, digit, pieces, lane, scratch),
          next, lanes);
      continue;
    }
    const uint8_t *rows = device.at(matrix.weights) + lane * stride;
    for (const Piece &piece : direct) {
      interleavePanel(device.simd,
                      {rows + format.bytesFor(piece.first), stride,
                       piece.count / groupSize, packing, digit.bytes.data(),
                       4 * digit.field},
                      next, lanes);
      next += piece.count * lanes;
    }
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
    listGroups(pieces, scratch.groups);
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
