// What one instruction costs on its own (T3 to T8).
#pragma once

#include "npu/Machine/Datapath.h"
#include "npu/Machine/Instruction.h"

namespace npu {

/// Each runs its own instructions in order, one at a time (T2).
enum class Unit : uint8_t {
  Load,
  Store,
  Matrix,
  Output,
  Vector,
  Send,
  Receive
};
constexpr auto enumNames(Unit) {
  return std::array{"load",   "store", "matrix", "output",
                    "vector", "send",  "receive"};
}

inline constexpr size_t unitCount = enumNames(Unit{}).size();

struct Cost {
  Unit unit;
  /// How long it holds its unit, and the bus if it moves bytes of DRAM.
  int64_t cycles = 0;
  /// How much later than that it finishes.
  int64_t latency = 0;
  /// Bytes on the DRAM bus, each run rounded up to bursts.
  int64_t dramBytes = 0;
};

/// The passes for a term whose table has one exponent for each code (N9).
int64_t usualSpans(int64_t codeBits, const Target &target);

/// The passes for each term of a weight block: those of the neurons, those of
/// fixed-point weights, and the spans of both (N7, N9).
int64_t passesPerTerm(const Matrix &matrix, const Target &target);

/// Cheap enough for the tiler to price candidates with.
Cost costOf(const Instruction &instruction, const Target &target);

/// What one pass through the array does, summed over a matrix instruction.
struct MatrixWork {
  int64_t products = 0;
  int64_t neuronsRead = 0;
  int64_t weightsRead = 0;
  /// Additions to an accumulator.
  int64_t updates = 0;
};

/// Counts each block once for each of its weight terms that is not masked out.
MatrixWork workOf(const Matrix &matrix, const Target &target);

/// What crosses the links: nothing where DRAM is shared (I5).
inline int64_t messageBytes(const Send &send, const Target &target) {
  return target.dram == Sharing::Shared ? 0 : send.bytes;
}

} // namespace npu
