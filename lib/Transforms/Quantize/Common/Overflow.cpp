// Bounds on sums, and the share of an accumulator that each operand gets.
#include "Common/Overflow.h"

#include "Common/PowerFormats.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

double quantizer::accumulatorLimit(const Target &target) {
  // Doubles round above 2^53, so the proof leaves them a margin there.
  double range = std::ldexp(1.0, static_cast<int>(target.accumulatorBits) - 1);
  return std::min(range - 1, range * (1 - 0x1p-50));
}

double quantizer::heaviestFilter(const Tensor &weights, int64_t depth,
                                 bool hasTermScales) {
  const Format &format = weights.format;
  double heaviest = 0;
  if (hasTermScales) {
    for (unsigned term = 0; term < format.terms(); ++term)
      heaviest =
          std::max(heaviest, heaviestFilter(weights.term(term), depth, false));
    return heaviest;
  }
  std::array<std::array<double, 256>, maxTerms> magnitudes = {};
  for (unsigned term = 0; term < format.terms() && format.isPacked(); ++term)
    for (auto [byte, magnitude] : llvm::enumerate(magnitudes[term]))
      if (format.isFixed())
        magnitude = std::abs(format.integerOf(byte, 0));
      else if (int8_t exponent =
                   format.tables[term].exponents[byte % format.codes()];
               exponent != CodingTable::zero)
        magnitude =
            std::ldexp(1.0, exponent - format.point - format.unitExponent());
  unsigned packedTerms = format.isPacked() ? format.terms() : 0;
  for (size_t first = 0; first < weights.words.size(); first += depth) {
    double sum = 0;
    for (Word word : ArrayRef(weights.words).slice(first, depth)) {
      if (packedTerms == 0)
        sum += std::abs(static_cast<int32_t>(word));
      for (size_t term = 0; term < packedTerms; ++term)
        sum += magnitudes[term][static_cast<uint8_t>(word >> (8 * term))];
    }
    heaviest = std::max(heaviest, sum);
  }
  return heaviest;
}

/// About how many of the largest weight one filter adds up to, with room for
/// rounding. Only constant power weights can be narrowed if it is wrong, so for
/// others it is the worst case.
static double filterMass(ProductOpInterface op, const Requirement &weights) {
  auto depth = static_cast<double>(op.getDepth());
  if (!hasFilters(op) || !weights.isPower())
    return depth;
  std::vector<float> values = tensorOf(op.getWeights()).toFloats();
  double mass = 1;
  for (size_t first = 0; first < values.size(); first += op.getDepth()) {
    ArrayRef<float> filter = ArrayRef(values).slice(first, op.getDepth());
    float sum = 0;
    for (float value : filter)
      sum += std::abs(value);
    if (float peak = peakOf(filter); peak > 0)
      mass = std::max<double>(mass, sum / peak);
  }
  // The nearest power of two is less than half as large again.
  constexpr double roundingRoom = 1.5;
  return std::min(roundingRoom * mass, depth);
}

/// The largestInteger() below which an operand would lose accuracy: for power
/// data, seven exponents.
static double leastInteger(const Requirement &operand) {
  return std::ldexp(1.0, operand.isPower() ? 7 : int(operand.name.bits));
}

OperandLimits quantizer::operandLimits(const QuantizeContext &context,
                                       ProductOpInterface op) {
  auto [input, weights] = context.requirementsOf(op);
  double room = accumulatorLimit(context.target) / filterMass(op, weights);
  if (input.isPower() && weights.isPower())
    return {std::sqrt(room), std::sqrt(room)};
  if (input.isPower())
    return {room / leastInteger(weights), leastInteger(weights)};
  bool mayBeWide = input.anyWidth && 0x1p16 * leastInteger(weights) <= room;
  double widest = mayBeWide ? 0x1p16 : leastInteger(input);
  return {widest, room / widest};
}

double quantizer::leastSum(const QuantizeContext &context,
                           ProductOpInterface op) {
  auto [input, weights] = context.requirementsOf(op);
  return leastInteger(input) * leastInteger(weights) * filterMass(op, weights);
}
