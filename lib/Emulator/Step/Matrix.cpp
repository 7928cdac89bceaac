// The matrix unit, one micro-operation at a time (U1 to U4, N6 to N8).
#include "Step.h"

#include "llvm/Support/MathExtras.h"

using namespace npu;

namespace {
/// What one pass takes of an operand: some bits of a fixed-point number, or a
/// power term. Its value, in the operand's units, is `integer << exponent`.
struct Part {
  int64_t integer = 0;
  int exponent = 0;
};

/// A block of neurons or weights, split into passes (N7).
class Block {
public:
  /// A pass takes `width` bits of fixed point.
  Block(Format format, unsigned width, int64_t rows, int64_t units)
      : format(std::move(format)), width(width), units(units),
        lowest(this->format.unitExponent() + this->format.point),
        parts(passes() * rows * units) {}

  unsigned passes() const { return format.passes(width); }
  unsigned termOf(unsigned pass) const {
    return pass / (passes() / format.terms());
  }
  const Part &at(unsigned pass, int64_t row, int64_t unit) const {
    return parts[(row * passes() + pass) * units + unit];
  }
  void load(int64_t row, int64_t unit, const uint8_t *run, int64_t element) {
    Word word = 0;
    unpack(format, run, element, word);
    for (unsigned pass = 0; pass < passes(); ++pass)
      parts[(row * passes() + pass) * units + unit] = partOf(word, pass);
  }

private:
  Part partOf(Word word, unsigned pass) const {
    if (format.isFixed()) {
      auto shift = static_cast<int>(pass * width % format.bits);
      int32_t rest = format.integerOf(word, termOf(pass)) >> shift;
      bool isHighest = shift + width >= format.bits;
      return {isHighest ? rest : rest & ((1 << width) - 1), shift};
    }
    unsigned shift = 8 * pass;
    int8_t exponent = format.tables[pass].exponents[word >> shift & 0x7f];
    if (exponent == CodingTable::zero)
      return {};
    return {word >> shift & 0x80 ? -1 : 1, exponent - lowest};
  }

  Format format;
  unsigned width;
  int64_t units;
  int lowest;
  std::vector<Part> parts;
};

/// Cyclic accumulation of each position's intermediate results (N8).
class Registers {
public:
  Registers(Accumulation form, int64_t count)
      : form(form),
        registers{std::vector<uint64_t>(count), std::vector<uint64_t>(count)} {}

  void add(int64_t index, uint64_t result) { registers[turn][index] += result; }
  void nextPass() { turn = form == Accumulation::TwoRegister ? 1 - turn : 0; }
  uint64_t total(int64_t index) const {
    return registers[0][index] + registers[1][index];
  }

private:
  Accumulation form;
  std::array<std::vector<uint64_t>, 2> registers;
  unsigned turn = 0;
};
} // namespace

/// A shift cell (N6). The power term gives a sign, and the exponents a shift.
static uint64_t shiftProduct(Part term, Part other) {
  int shift = term.exponent + other.exponent;
  if (term.integer == 0 || shift >= 64)
    return 0;
  uint64_t shifted = static_cast<uint64_t>(other.integer) << shift;
  return term.integer < 0 ? -shifted : shifted;
}

/// A multiplier cell (N10).
static uint64_t multiply(Part weight, Part neuron) {
  return static_cast<uint64_t>(weight.integer * neuron.integer)
         << (weight.exponent + neuron.exponent);
}

/// Each slave's share of the instruction's weights, from `first` on (U2).
static Block loadWeights(const Device &device, const Matrix &matrix,
                         int64_t first, int64_t units) {
  Block block(device.weightFormatOf(matrix), device.target.cellWeightBits(),
              matrix.lanes, units);
  const uint8_t *base = device.at(matrix.weights);
  for (int64_t slave = 0; slave < matrix.lanes; ++slave)
    for (int64_t unit = 0; unit < units; ++unit)
      block.load(slave, unit, base + slave * matrix.weights.strides[0],
                 first + unit);
  return block;
}

/// The neurons of each position's window that those weights meet (U1): one row
/// to broadcast, or one for each slave in depthwise mode (U4).
static Block gatherNeurons(const Device &device, const Matrix &matrix,
                           int64_t first, int64_t units) {
  const auto &[vertical, horizontal] = matrix.window;
  int64_t rows = matrix.depthwise ? matrix.lanes : 1;
  Block block(device.formatOf(matrix.input), cellNeuronBits,
              matrix.window.positions() * rows, units);
  const uint8_t *base = device.at(matrix.input);
  auto padding = llvm::bit_cast<std::array<uint8_t, 8>>(matrix.padding);
  for (int64_t position = 0; position < matrix.window.positions(); ++position)
    for (int64_t unit = 0; unit < units; ++unit) {
      auto [tap, channel] =
          std::div(matrix.first + first + unit, matrix.channels);
      auto y = step::inputOf(vertical, position / horizontal.output,
                             tap / horizontal.kernel);
      auto x = step::inputOf(horizontal, position % horizontal.output,
                             tap % horizontal.kernel);
      for (int64_t row = 0; row < rows; ++row)
        if (y && x)
          block.load(position * rows + row, unit,
                     base + *y * matrix.input.strides[0] +
                         *x * matrix.input.strides[1],
                     channel + row);
        else if (!matrix.input.format.isPower())
          block.load(position * rows + row, unit, padding.data(), 0);
    }
  return block;
}

/// Takes one weight block over the data block, once for each pair of passes.
static void runBlock(const Device &device, const Matrix &matrix, int64_t block,
                     Registers &registers) {
  int64_t first = block * device.target.units;
  int64_t units = std::min(device.target.units, matrix.depth - first);
  Block weights = loadWeights(device, matrix, first, units);
  Block neurons = gatherNeurons(device, matrix, first, units);
  bool weightsArePower = matrix.weights.format.isPower();

  auto microOperation = [&](unsigned w, unsigned n, int64_t position) {
    for (int64_t slave = 0; slave < matrix.lanes; ++slave) {
      int64_t index = position * matrix.lanes + slave;
      uint64_t adderTree = 0;
      for (int64_t unit = 0; unit < units; ++unit) {
        Part weight = weights.at(w, slave, unit);
        Part neuron = neurons.at(n, matrix.depthwise ? index : position, unit);
        adderTree += device.target.hasMultipliers() ? multiply(weight, neuron)
                     : weightsArePower ? shiftProduct(weight, neuron)
                                       : shiftProduct(neuron, weight);
      }
      registers.add(index, adderTree);
    }
  };

  for (unsigned w = 0; w < weights.passes(); ++w) {
    if (step::isSkipped(matrix, block, weights.termOf(w)))
      continue;
    for (unsigned n = 0; n < neurons.passes(); ++n, registers.nextPass())
      for (int64_t position = 0; position < matrix.window.positions();
           ++position)
        microOperation(w, n, position);
  }
}

void step::run(const Device &device, const Matrix &matrix) {
  const Target &target = device.target;
  int64_t positions = matrix.window.positions();
  Registers registers(target.accumulation, positions * matrix.lanes);
  for (int64_t block = 0; block * target.units < matrix.depth; ++block)
    runBlock(device, matrix, block, registers);

  int64_t *row = device.accumulators(matrix.accumulators);
  for (int64_t position = 0; position < positions;
       ++position, row += device.rowPitch()) {
    if (!matrix.accumulate)
      std::fill_n(row, target.lanes, 0);
    for (int64_t slave = 0; slave < matrix.lanes; ++slave)
      row[slave] = llvm::SignExtend64(
          row[slave] + registers.total(position * matrix.lanes + slave),
          target.accumulatorBits);
  }
}
