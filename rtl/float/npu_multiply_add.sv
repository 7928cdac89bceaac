// (a * b + c) * 2^scale in float32, with one rounding to nearest even, in three pipeline stages.
// Every float sum and product of the machine is made by one of these.
module npu_multiply_add
  import npu_float::*;
#(
    parameter int Width = 1
) (
    input logic clk,
    // The pipeline stands still without it.
    input logic advance,
    input logic valid,
    input float_t [Width-1:0] a,
    input float_t [Width-1:0] b,
    input float_t [Width-1:0] c,
    // 0 unless the operands are normal numbers or zeros.
    input exponent_t [Width-1:0] scale,
    // After two more cycles that advance. The third stage ends in the user's register.
    output float_t [Width-1:0] result
);
  // The sum is exact in a window that has, from the top: the addend when it is far the larger, 2
  // bits of gap, the product, and 3 guard bits of which the last is sticky.
  localparam int Guard = 3, AddendStart = Guard + 48 + 2, Window = AddendStart + 24;

  typedef struct packed {
    logic is_nan, is_infinite;
    // Of the infinity, or else of the product.
    logic sign;
    logic subtracts;
    logic [47:0] product;
    logic [Window-1:0] addend;
    // Of the window's lowest bit.
    exponent_t exponent;
  } aligned_t;

  typedef struct packed {
    logic is_nan, is_infinite, sign;
    logic [63:0] magnitude;
    exponent_t exponent;
  } sum_t;

  function automatic aligned_t align(float_t x, float_t y, float_t z, exponent_t by);
    aligned_t aligned;
    logic sign = x[31] ^ y[31];
    logic has_infinity = is_infinite(x) || is_infinite(y), has_zero = is_zero(x) || is_zero(y);
    exponent_t of_product = biased_exponent(x) + biased_exponent(y) - exponent_t'(300 + Guard);
    exponent_t of_addend = biased_exponent(z) - exponent_t'(150 + AddendStart);
    exponent_t shift = of_product - of_addend;
    logic addend_leads = !is_zero(z) && (has_zero || shift < 0);
    logic [6:0] distance = addend_leads ? 0 : shift > exponent_t'(Window) ? 7'(Window) : 7'(shift);
    logic [Window+23:0] shifted = {significand(z), Window'(0)} >> distance;

    aligned.subtracts = sign != z[31];
    aligned.is_nan = is_nan(x) || is_nan(y) || is_nan(z) ||
        (has_infinity && (has_zero || (is_infinite(z) && aligned.subtracts)));
    aligned.is_infinite = has_infinity || is_infinite(z);
    aligned.sign = is_infinite(z) ? z[31] : sign;
    aligned.product = 48'(significand(x)) * 48'(significand(y));
    aligned.addend = shifted[Window+23:24] | Window'(shifted[23:0] != 0);
    aligned.exponent = (addend_leads ? of_addend : of_product) + by;
    return aligned;
  endfunction

  function automatic sum_t add(aligned_t aligned);
    logic [Window:0] product = (Window + 1)'({aligned.product, Guard'(0)});
    logic [Window:0] addend = (Window + 1)'(aligned.addend);
    logic flips = aligned.subtracts && addend > product;
    logic [Window:0] total =
        !aligned.subtracts ? product + addend : flips ? addend - product : product - addend;
    sum_t sum;
    sum.is_nan = aligned.is_nan;
    sum.is_infinite = aligned.is_infinite;
    // Equal magnitudes cancel to +0.
    sum.sign = aligned.is_infinite ? aligned.sign :
        (aligned.sign != flips) && !(aligned.subtracts && addend == product);
    sum.magnitude = total[63:0];
    sum.exponent = aligned.exponent;
    if (total[Window:64] != 0) begin
      sum.magnitude = total[Window-:64] | 64'(total[Window-64:0] != 0);
      sum.exponent += exponent_t'(Window - 63);
    end
    return sum;
  endfunction

  function automatic float_t finish(sum_t sum);
    if (sum.is_nan) return Nan;
    if (sum.is_infinite) return {sum.sign, Infinity[30:0]};
    return round(sum.sign, sum.magnitude, sum.exponent);
  endfunction

  logic is_aligned, is_summed;
  aligned_t [Width-1:0] aligned_operands;
  sum_t [Width-1:0] sums;

  always_ff @(posedge clk)
    if (advance) begin
      {is_aligned, is_summed} <= {valid, is_aligned};
      if (is_aligned) for (int n = 0; n < Width; n++) sums[n] <= add(aligned_operands[n]);
      if (valid)
        for (int n = 0; n < Width; n++) aligned_operands[n] <= align(a[n], b[n], c[n], scale[n]);
    end

  always_comb begin
    result = '0;
    if (is_summed) for (int n = 0; n < Width; n++) result[n] = finish(sums[n]);
  end
endmodule
