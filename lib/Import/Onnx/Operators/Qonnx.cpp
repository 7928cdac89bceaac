// QONNX, in which Brevitas exports networks that were trained with few bits.
// Such a network relies on its roundings, so all of them are kept.
#include "Onnx/Table.h"

#include <numbers>

namespace npu::frontend {

/// As `rounding_mode` says, in either case.
static Expr rounded(Node &n, const Expr &x, StringRef fallback) {
  std::string mode = n.hasAttribute("rounding_mode")
                         ? StringRef(n.getString("rounding_mode")).upper()
                         : fallback.str();
  if (mode == "ROUND" || mode == "HALF_EVEN")
    return round(x);
  if (mode == "FLOOR")
    return floor(x);
  if (mode == "CEIL")
    return ceil(x);
  if (mode == "UP")
    return withSignOf(x, ceil(abs(x)));
  if (mode == "DOWN")
    return withSignOf(x, floor(abs(x)));
  if (mode == "HALF_UP")
    return withSignOf(x, floor(abs(x) + 0.5));
  if (mode != "HALF_DOWN")
    refuse("the rounding mode '{0}' is not supported", mode);
  return withSignOf(x, ceil(abs(x) - 0.5));
}

/// Scales and zero points may be stored as integers.
static Expr real(Node &n, size_t input) { return convert(n[input], float32); }

static Expr bipolar(const Expr &x) { return convert(x >= 0, float32) * 2 - 1; }

/// To the whole numbers that so many bits hold.
static Expr clamped(Node &n, const Expr &x, double bits, bool isNarrow) {
  if (bits < 1)
    refuse("expected at least 1 bit, got {0}", bits);
  double half = std::exp2(bits - 1),
         spare = n.getFlag("narrow", isNarrow) ? 1 : 0;
  return n.getFlag("signed", true) ? clamp(x, spare - half, half - 1)
                                   : clamp(x, 0, 2 * half - 1 - spare);
}

static Expr intQuant(Node &n) {
  Expr scale = real(n, 1), zero = real(n, 2), x = n[0] / scale + zero;
  double bits = n.scalar(3);
  Expr steps = rounded(n, clamped(n, x, bits, /*isNarrow=*/true), "ROUND");
  // One signed bit is -1 or 1.
  return ((bits == 1 && n.getFlag("signed", true) ? bipolar(x) : steps) -
          zero) *
         scale;
}

/// Drops low bits. Its second version has a scale for the result, and clamps.
static Expr truncate(Node &n) {
  Expr scale = real(n, 1), zero = real(n, 2),
       steps = round(n[0] / scale + zero);
  double bits = n.scalar(3);
  if (!n.has(5))
    return (rounded(n, steps / std::exp2(bits - n.scalar(4)), "FLOOR") - zero) *
           scale;
  Expr next = convert(n.constant(4), float32);
  Expr ratio = next / convert(n.constant(1), float32);
  Expr divisor =
      pow(n.graph().full({}, 2), round(log(ratio) / std::numbers::ln2));
  Expr kept = clamped(n, steps / divisor, n.scalar(5), /*isNarrow=*/false);
  return (rounded(n, kept, "FLOOR") - zero / divisor) * next;
}

/// Floats with few bits. With none in the mantissa, they are powers of two.
static Expr floatQuant(Node &n) {
  // These describe the format to a back end; the largest value has the effect.
  n.ignore({"has_inf", "has_nan", "has_subnormal"});
  n.requireInt("saturation", 1);
  n.requireInt("signed", 1);
  int64_t exponentBits = n.integer(2), mantissaBits = n.integer(3),
          bias = n.integer(4);
  if (exponentBits < 1 || exponentBits > 8 || mantissaBits < 0 ||
      mantissaBits > 23 || n.scalar(4) != bias)
    refuse("expected 1 to 8 bits of exponent, up to 23 of mantissa, and a "
           "whole bias");
  int64_t least = 1 - bias, count = (int64_t{1} << exponentBits) - 1;
  double most = std::min(n.scalar(5), std::exp2(least + count - 1) *
                                          (2 - std::exp2(-mantissaBits)));
  // A table gives each step exactly, which `exp` would not.
  Expr steps = n.graph().tabulate(count, float32, [&](int64_t index) {
    return std::exp2(least + index - mantissaBits);
  });
  Expr x = n[0] / real(n, 1);
  Expr exponent =
      clamp(floor(log(abs(x)) / std::numbers::ln2) - least, 0, count - 1);
  Expr step = take(steps, 0, convert(exponent, int32));
  return clamp(rounded(n, x / step, "ROUND") * step, -most, most) * real(n, 1);
}

/// Counts the thresholds of its channel that each element reaches.
static Expr multiThreshold(Node &n) {
  n.ignore({"out_dtype"});
  Expr x = n[0], thresholds = real(n, 1);
  std::string layout =
      n.hasAttribute("data_layout") ? n.getString("data_layout") : "";
  // Without a layout, only three axes have their channels last.
  int64_t axis = layout.empty() ? (x.rank() == 3 ? 2 : 1)
                                : static_cast<int64_t>(layout.find('C'));
  if (thresholds.rank() != 2 || axis < 0)
    refuse("expected a matrix of thresholds, and a layout with channels");
  Expr reached = unsqueeze(moveAxis(x, axis, -1), -1) >= thresholds;
  Expr count =
      moveAxis(squeeze(sum(convert(reached, float32), -1), -1), -1, axis);
  return count * n.getFloat("out_scale", 1) + n.getFloat("out_bias", 0);
}

Family qonnxOperators() {
  constexpr StringRef note =
      "Also in the domains `onnx.brevitas` and `finn.custom_op.general`. "
      "Numbers of bits are constant, and one for a tensor.";
  return {"QONNX",
          {{"qonnx.custom_op.general.BipolarQuant",
            [](Node &n) { return bipolar(n[0]) * real(n, 1); }, note},
           {"qonnx.custom_op.general.FloatQuant", floatQuant, note},
           {"qonnx.custom_op.general.IntQuant", intQuant, note},
           {"qonnx.custom_op.general.MultiThreshold", multiThreshold, note},
           {"qonnx.custom_op.general.Quant", intQuant, note},
           {"qonnx.custom_op.general.Trunc", truncate, note}}};
}

} // namespace npu::frontend
