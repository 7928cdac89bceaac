// IEEE 754 float32, with subnormals: all that needs no multiplier or adder of its own.
package npu_float;
  import npu_pkg::*;

  typedef logic [31:0] float_t;
  typedef logic signed [13:0] exponent_t;
  // Wide enough to tell what lies beyond int32.
  typedef logic signed [34:0] integer_t;

  localparam float_t Zero = 32'h00000000, MinusZero = 32'h80000000, Half = 32'h3f000000;
  localparam float_t One = 32'h3f800000, Two = 32'h40000000, Greatest = 32'h7f7fffff;
  localparam float_t Infinity = 32'h7f800000, MinusInfinity = 32'hff800000, Nan = 32'h7fc00000;
  // The exponent of zero, and negated that of infinity: far from that of any other number.
  localparam exponent_t ZeroExponent = -1000;

  function automatic logic is_nan(float_t x);
    return x[30:0] > Infinity[30:0];
  endfunction

  function automatic logic is_infinite(float_t x);
    return x[30:0] == Infinity[30:0];
  endfunction

  function automatic logic is_zero(float_t x);
    return x[30:0] == 0;
  endfunction

  function automatic float_t negate(float_t x);
    return x ^ MinusZero;
  endfunction

  function automatic logic equal(float_t a, float_t b);
    return (a == b && !is_nan(a)) || is_zero(a | b);
  endfunction

  function automatic logic less(float_t a, float_t b);
    if (is_nan(a) || is_nan(b) || equal(a, b)) return 0;
    return a[31] != b[31] ? a[31] : (a[30:0] < b[30:0]) != a[31];
  endfunction

  // NaN if either is, and -0 is below +0.
  function automatic float_t minimum(float_t a, float_t b);
    if (equal(a, b)) return a | b;
    return less(a, b) || is_nan(a) ? a : b;
  endfunction

  function automatic float_t maximum(float_t a, float_t b);
    return negate(minimum(negate(a), negate(b)));
  endfunction

  // A NaN passes.
  function automatic float_t clamp(float_t x, float_t low, float_t high);
    float_t raised = less(x, low) ? low : x;
    return less(high, raised) ? high : raised;
  endfunction

  // A finite number is its significand * 2^(its biased exponent - 150).
  function automatic logic [23:0] significand(float_t x);
    return {x[30:23] != 0, x[22:0]};
  endfunction

  function automatic exponent_t biased_exponent(float_t x);
    return x[30:23] == 0 ? 1 : exponent_t'(x[30:23]);
  endfunction

  // A magnitude as 1.fraction * 2^exponent, even if it is subnormal.
  typedef struct packed {
    exponent_t exponent;
    logic [22:0] fraction;
  } normal_t;

  function automatic normal_t normalize(float_t x);
    logic [23:0] digits = significand(x);
    exponent_t exponent = biased_exponent(x) - 127;
    for (int step = 16; step > 0; step /= 2)
      if (digits >> (24 - step) == 0) begin
        digits <<= step;
        exponent -= exponent_t'(step);
      end
    if (is_zero(x)) exponent = ZeroExponent;
    if (is_infinite(x)) exponent = -ZeroExponent;
    return {exponent, digits[22:0]};
  endfunction

  // magnitude * 2^exponent, rounded to nearest even.
  function automatic float_t round(logic sign, logic [63:0] magnitude, exponent_t exponent);
    exponent_t biased = exponent + 63 + 127;
    // 24 bits, the guard bit and the sticky bit.
    logic [25:0] kept;
    logic [4:0] shift;
    for (int step = 32; step > 0; step /= 2)
      if (magnitude >> (64 - step) == 0) begin
        magnitude <<= step;
        biased -= exponent_t'(step);
      end
    if (!magnitude[63]) return {sign, 31'b0};
    if (biased > 254) return {sign, Infinity[30:0]};
    kept = {magnitude[63:39], |magnitude[38:0]};
    if (biased < 1) begin
      shift = biased < -24 ? 26 : 5'd1 - 5'(biased);
      kept = kept >> shift | 26'(|(kept & ~(26'('1) << shift)));
      biased = 0;
    end
    // A carry out of the fraction raises the exponent, up to infinity.
    return {sign, {biased[7:0], kept[24:2]} + 31'(kept[1] && (kept[0] || kept[2]))};
  endfunction

  // value * 2^-point.
  function automatic float_t from_integer(logic signed [63:0] value, exponent_t point);
    return round(value < 0, value < 0 ? -value : value, -point);
  endfunction

  function automatic float_t power_of_two(exponent_t exponent);
    if (exponent > 127) return Infinity;
    if (exponent > -127) return {1'b0, 8'(exponent) + 8'd127, 23'b0};
    return exponent < -149 ? Zero : float_t'(1) << (exponent + 14'd149);
  endfunction

  // Whether `floor` or `ceil` takes a number of this sign away from zero.
  function automatic logic rounds_away(rounding_t rounding, logic sign);
    return rounding == (sign ? ROUNDING_FLOOR : ROUNDING_CEIL);
  endfunction

  // x * 2^point, saturated to 2^33. `nearest` is half to even, and NaN gives 0.
  function automatic integer_t to_integer(float_t x, exponent_t point, rounding_t rounding);
    exponent_t shift = 160 - biased_exponent(x) - point;
    // The integer, then 26 bits of fraction.
    logic [59:0] scaled = {significand(x), 36'b0} >> (shift > 36 ? 6'd36 : 6'(shift));
    logic is_inexact = scaled[25:0] != 0;
    logic is_nearer_above = scaled[25] && (scaled[24:0] != 0 || scaled[26]);
    logic raises = rounding == ROUNDING_NEAREST ? is_nearer_above :
        is_inexact && rounds_away(rounding, x[31]);
    integer_t magnitude = integer_t'(scaled[59:26]) + integer_t'(raises);
    if (is_nan(x)) return 0;
    if (shift <= 0 || is_infinite(x)) magnitude = integer_t'(1) << 33;
    return x[31] ? -magnitude : magnitude;
  endfunction

  function automatic integer_t saturate(integer_t value, integer_t least, integer_t greatest);
    return value < least ? least : value > greatest ? greatest : value;
  endfunction

  // To a whole number, which stays a float. `nearest` is half to even.
  function automatic float_t round_to_whole(float_t x, rounding_t rounding);
    float_t fraction = 32'h007fffff >> (x[30:23] - 8'd127);
    float_t bump = rounds_away(rounding, x[31]) ? fraction : 0;
    if (x[30:23] >= 150 || is_zero(x)) return x;
    if (x[30:23] < 127) begin
      logic is_one;
      is_one = rounding == ROUNDING_NEAREST ? x[30:0] > Half[30:0] : rounds_away(rounding, x[31]);
      return (x & MinusZero) | (is_one ? One : Zero);
    end
    if (rounding == ROUNDING_NEAREST) bump = (fraction >> 1) + float_t'(|(x & (fraction + 1)));
    return (x + bump) & ~fraction;
  endfunction
endpackage
