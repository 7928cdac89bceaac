// A matrix instruction as passes of the byte kernel. Weights are decoded anew
// for each instruction: that costs about as much as a few positions, needs no
// memory, and serves computed weights as well as constant ones.
#include "../Step/Step.h"
#include "DataBlock.h"
#include "Kernel.h"

#include "npu/Support/Arithmetic.h"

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

static int64_t groupsOf(const Pieces &pieces) {
  int64_t count = 0;
  for (const Piece &piece : pieces)
    count += llvm::divideCeilSigned(piece.count, groupSize);
  return count;
}

static void appendGroups(const Pieces &pieces, std::vector<int64_t> &groups) {
  size_t known = groups.size();
  groups.resize(known + groupsOf(pieces));
  int64_t *next = groups.data() + known;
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

  int64_t groups = groupsOf(pieces);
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

/// Writes one digit of the weights, as Pass::weights has them.
static void layOutWeights(const Device &device, const Matrix &matrix,
                          const Format &format, const Digit &digit,
                          const Pieces &pieces, uint8_t *weights,
                          Scratch &scratch) {
  int64_t lanes = roundUp(matrix.lanes, panelLanes);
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
}

/// The most bytes that one digit of the weights takes, laid out.
static int64_t digitBytes(const Matrix &matrix) {
  // Each tap may start a piece, and so may each block that a mask covers.
  int64_t pieces = matrix.depth / matrix.channels + 2 + (matrix.skip ? 64 : 0);
  return (matrix.depth + groupSize * (pieces + spareGroups)) *
         roundUp(matrix.lanes, panelLanes);
}

/// The first digits, which are the highest, whose sums fit 32 bits together.
static llvm::ArrayRef<Digit> takeStages(llvm::ArrayRef<Digit> digits,
                                        const Matrix &matrix) {
  int64_t count = 1, reach = matrix.depth;
  for (; count < std::ssize(digits); ++count) {
    unsigned rise = digits[count - 1].shift - digits[count].shift;
    reach = (reach << std::min(rise, 32U)) + matrix.depth;
    if (reach > maxDepth || (count + 1) * digitBytes(matrix) > scratchLimit)
      break;
  }
  return digits.take_front(count);
}

/// Gives a pass the weights, groups and stages of some digits.
static void loadStages(const Device &device, const Matrix &matrix,
                       const DataBlock &data, const Format &format,
                       llvm::ArrayRef<Digit> digits, Pass &pass,
                       Scratch &scratch) {
  uint8_t *weights =
      scratch.weights.reserve(digits.size() * digitBytes(matrix));
  scratch.groups.clear();
  scratch.stages.clear();
  for (auto [n, digit] : llvm::enumerate(digits)) {
    Pieces pieces = cutPieces(matrix, data, device.target.units, digit.term);
    if (!pieces.empty())
      layOutWeights(device, matrix, format, digit, pieces,
                    weights + scratch.groups.size() * pass.lanes * groupSize,
                    scratch);
    appendGroups(pieces, scratch.groups);
    unsigned next = digits[std::min(n + 1, digits.size() - 1)].shift;
    scratch.stages.push_back({scratch.groups.size(), digit.shift - next});
  }
  pass.weights = weights;
  pass.groups = scratch.groups;
  pass.stages = scratch.stages;
}

void fast::run(const Device &device, const Matrix &matrix, Scratch &scratch) {
  const Target &target = device.target;
  DataBlock data(device, matrix);
  if (!data.isSmall() || matrix.depth > maxDepth ||
      digitBytes(matrix) > scratchLimit)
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

  Format format = device.weightFormatOf(matrix);
  auto weights = weightDigits(format, target.accumulatorBits);
  std::ranges::sort(weights, std::greater(), &Digit::shift);
  for (llvm::ArrayRef<Digit> rest = weights; !rest.empty();) {
    llvm::ArrayRef stages = takeStages(rest, matrix);
    rest = rest.drop_front(stages.size());
    loadStages(device, matrix, data, format, stages, pass, scratch);
    for (auto [n, neuron] : llvm::enumerate(digits)) {
      pass.neurons = neurons + n * data.size();
      pass.bias = neuron.bias;
      pass.shift = stages.back().shift + neuron.shift;
      if (pass.groups.empty() || pass.shift >= pass.accumulatorBits)
        continue;
      runPass(device.simd, pass);
      pass.accumulate = true;
    }
  }
  clearOnce();
}
