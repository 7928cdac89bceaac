// The arithmetic of the output stage and the vector unit, to the bit (U5, U6).
#pragma once

#include "npu/Numerics/Codec.h"

#include <limits>

namespace npu {

/// One operation on the operands a, b and c.
enum class VectorOp : uint8_t {
  // Float32 or int32. Integers wrap; they divide toward zero, and by zero give
  // zero. Min and Max keep a NaN. Comparisons give 1 or 0. Select is
  // `a != 0 ? b : c`.
  Copy,
  Abs,
  Add,
  Sub,
  Mul,
  MulAdd,
  Div,
  Min,
  Max,
  Equal,
  Less,
  LessEqual,
  Select,
  // Int32 only. ShiftRight copies the sign. A count outside 0 to 31 shifts
  // every bit out.
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  // Float32 only. Round is half to even.
  Floor,
  Ceil,
  Round,
  Exp,
  Log,
  Sqrt,
  Tanh,
  Erf,
  Sin,
  Cos
};
constexpr auto enumNames(VectorOp) {
  return std::array{"copy",    "abs",        "add",         "sub",   "mul",
                    "mul_add", "div",        "min",         "max",   "equal",
                    "less",    "less_equal", "select",      "and",   "or",
                    "xor",     "shift_left", "shift_right", "floor", "ceil",
                    "round",   "exp",        "log",         "sqrt",  "tanh",
                    "erf",     "sin",        "cos"};
}

constexpr bool isIntegerOnly(VectorOp op) {
  return op >= VectorOp::And && op <= VectorOp::ShiftRight;
}
constexpr bool isFloatOnly(VectorOp op) { return op >= VectorOp::Floor; }
constexpr unsigned arity(VectorOp op) {
  if (op == VectorOp::MulAdd || op == VectorOp::Select)
    return 3;
  return op <= VectorOp::Abs || isFloatOnly(op) ? 1 : 2;
}

/// Bounds on a result, applied before its conversion. A NaN passes through.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  float operator()(float value) const {
    value = value < low ? low : value;
    return value > high ? high : value;
  }
  bool operator==(const Clamp &) const = default;
};

/// Min and Max of float32. Minus zero is less than zero, so that neither
/// depends on the order of its operands.
NPU_INLINE inline float minimum(float a, float b) {
  auto either = llvm::bit_cast<Word>(a) | llvm::bit_cast<Word>(b);
  float less = a < b || a != a ? a : b;
  return a == b ? llvm::bit_cast<float>(either) : less;
}
NPU_INLINE inline float maximum(float a, float b) { return -minimum(-a, -b); }

float apply(VectorOp op, float a, float b = 0, float c = 0);
int32_t apply(VectorOp op, int32_t a, int32_t b = 0, int32_t c = 0);

/// A run of words, and how to read them.
struct VectorInput {
  const Codec *codec;
  llvm::ArrayRef<Word> words;
};

/// A whole operation on runs of equal length: converts, computes, clamps and
/// converts again. It computes in int32 where every input is int32 and the
/// operation has that form, and else in float32. The result may be one of the
/// inputs.
void apply(VectorOp op, llvm::ArrayRef<VectorInput> inputs, Clamp clamp,
           const Codec &resultCodec, llvm::MutableArrayRef<Word> result);

/// One step of the output stage (U5). It starts from the bias, and takes in a
/// sum from each set of accumulators.
NPU_INLINE inline float addScaledSum(float total, int64_t sum, float scale) {
  return __builtin_fmaf(static_cast<float>(sum), scale, total);
}

/// The scale that the output stage needs for a layer's own `scale`, since the
/// accumulators count in the units of both operands.
inline float accumulatorScale(float scale, const Format &neurons,
                              const Format &weights) {
  return __builtin_ldexpf(scale,
                          neurons.unitExponent() + weights.unitExponent());
}

} // namespace npu
