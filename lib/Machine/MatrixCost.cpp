// What a `matrix` instruction costs (T4, T5).
#include "UnitCosts.h"
#include "npu/Support/Arithmetic.h"

using namespace npu;

/// The contiguous runs that the master reads in one cycle.
static constexpr int64_t runsPerCycle = 4;

namespace {

/// The filter elements of one weight block.
struct WeightBlock {
  int64_t first;
  int64_t size;

  int64_t last() const { return first + size - 1; }
};

} // namespace

/// Calls `visit(block, terms)` with the terms that are not masked out.
static void forEachBlock(const Matrix &matrix, const Target &target,
                         auto visit) {
  int64_t terms = matrix.weights.format.terms;
  uint64_t skip = matrix.skip, termMask = (uint64_t{1} << terms) - 1;
  for (int64_t done = 0; done < matrix.depth; done += target.units) {
    visit(WeightBlock{matrix.first + done,
                      std::min(target.units, matrix.depth - done)},
          skip ? terms - llvm::popcount(skip & termMask) : terms);
    skip >>= terms;
  }
}

/// T4: the cycles to gather one block's neurons for all positions. A run is a
/// tap, or a row of the kernel where its taps lie end to end.
static int64_t gatherCycles(const Matrix &matrix, WeightBlock block) {
  const WindowAxis &x = matrix.window.x;
  const OperandFormat &format = matrix.input.format;
  bool isContiguous =
      x.dilation == 1 && 8 * matrix.input.strides[1] ==
                             matrix.channels * format.bits * format.terms;
  int64_t length = matrix.channels * (isContiguous ? x.kernel : 1);
  int64_t runs = block.last() / length - block.first / length + 1;
  return matrix.window.positions() * ceilDiv(runs, runsPerCycle);
}

/// U4: the taps of a block that a position does not share with its neighbour.
/// The window register slides by one tap or by two.
static int64_t newTaps(const WindowAxis &x, WeightBlock block) {
  bool slides = x.stride == x.dilation || x.stride == 2 * x.dilation;
  int64_t shift = slides ? x.stride / x.dilation : x.kernel;
  int64_t count = 0;
  for (int64_t tap = block.first; tap <= block.last();) {
    int64_t inRow = std::min(x.kernel - tap % x.kernel, block.last() + 1 - tap);
    count += std::min(inRow, shift);
    tap += inRow;
  }
  return count;
}

/// T5: a row's first position reads all of the block's taps.
static int64_t depthwiseGatherCycles(const Matrix &matrix, WeightBlock block,
                                     const Target &target) {
  auto [y, x] = matrix.window;
  auto fit = static_cast<uint64_t>(std::max(target.units, target.lanes) /
                                   matrix.lanes);
  int64_t taps = std::min<int64_t>(llvm::bit_floor(fit), runsPerCycle);
  return y.output * (ceilDiv(block.size, taps) +
                     (x.output - 1) * ceilDiv(newTaps(x, block), taps));
}

MatrixWork npu::workOf(const Matrix &matrix, const Target &target) {
  auto [y, x] = matrix.window;
  int64_t positions = matrix.window.positions();
  MatrixWork work;
  forEachBlock(matrix, target, [&](WeightBlock block, int64_t terms) {
    int64_t passes = matrix.sideBySide ? 1 : terms;
    work.weightsRead += terms * matrix.lanes * block.size;
    work.updates += passes * matrix.lanes * positions;
    work.neuronsRead +=
        passes * (matrix.depthwise
                      ? matrix.lanes * y.output *
                            (block.size + (x.output - 1) * newTaps(x, block))
                      : positions * block.size);
  });
  work.products = work.weightsRead * positions;
  return work;
}

int64_t npu::usualSpans(int64_t codeBits, const Target &target) {
  int64_t codes = int64_t{1} << codeBits;
  return ceilDiv(codes, matrixCodes) *
         ceilDiv(std::min(codes, matrixCodes), target.exponentSpan);
}

/// For one term, where a pass takes `width` bits of fixed point.
static int64_t passesOf(const OperandFormat &format, int64_t width,
                        int64_t statedSpans, const Target &target) {
  if (!format.isPower())
    return format.passesPerTerm(width);
  return statedSpans > 0 ? statedSpans : usualSpans(format.codeBits, target);
}

static int64_t neuronPasses(const Matrix &matrix, const Target &target) {
  const OperandFormat &format = matrix.input.format;
  return format.terms *
         passesOf(format, cellNeuronBits, matrix.inputSpans, target);
}

static int64_t weightPasses(const Matrix &matrix, const Target &target) {
  return passesOf(matrix.weights.format, target.cellWeightBits(),
                  matrix.weightSpans, target);
}

int64_t npu::passesPerTerm(const Matrix &matrix, const Target &target) {
  return neuronPasses(matrix, target) * weightPasses(matrix, target);
}

/// The cycles to read an operand's tables for their lowest exponent.
static int64_t scanCycles(const OperandFormat &format, int64_t terms) {
  return format.isPower()
             ? terms * ceilDiv(int64_t{1} << format.codeBits, matrixCodes)
             : 0;
}

Cost npu::unitCost(const Matrix &matrix, const Target &target) {
  const OperandFormat &input = matrix.input.format,
                      &weights = matrix.weights.format;
  int64_t together = matrix.sideBySide ? weights.terms : 1;
  int64_t inner = neuronPasses(matrix, target),
          outer = weightPasses(matrix, target);
  int64_t fill = ceilDiv(matrix.lanes, weightPortsOf(target));
  int64_t cycles = 0, unhidden = 0;
  forEachBlock(matrix, target, [&](WeightBlock block, int64_t terms) {
    int64_t gather =
        inner * (matrix.depthwise ? depthwiseGatherCycles(matrix, block, target)
                                  : gatherCycles(matrix, block));
    cycles += terms / together * outer * std::max(gather, fill);
    // The first load, or else the last gather, overlaps with nothing.
    unhidden = std::min(gather, fill);
  });
  // An instruction that is all masked out still clears its rows.
  cycles = std::max(cycles, inner * matrix.window.positions());
  return {Unit::Matrix, cycles + scanCycles(input, input.terms),
          matrixLatency + unhidden +
              scanCycles(weights, weights.terms / together) +
              (target.accumulation == Accumulation::TwoRegister)};
}
