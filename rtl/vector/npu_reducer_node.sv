// Joins two neighbouring stretches of lanes in the reducer (U7, U8).
//
// A segment's total so far lies in its last lane within a stretch. So only one total crosses the
// border: that in the left stretch's last lane, unless a segment ends there. It goes into the first
// total on the right. Inputs stay for ReducerCycles for a float sum, and one cycle otherwise.
module npu_reducer_node
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
#(
    // Of the right stretch.
    parameter int Width = 1
) (
    input logic clk,
    input logic valid,
    input reduce_kind_t kind,
    input logic is_integer,
    input word_t left,
    input logic left_ends,
    input word_t [Width-1:0] right,
    input logic [Width-1:0] right_ends,
    output word_t [Width-1:0] joined
);
  logic [index_bits(Width)-1:0] lane;
  word_t first_total, float_sum;

  always_comb begin
    lane = $bits(lane)'(Width - 1);
    for (int n = Width - 1; n >= 0; n--) if (right_ends[n]) lane = $bits(lane)'(n);
    first_total = right[lane];
  end

  npu_multiply_add adder (
      .clk, .advance(1'b1), .valid(valid && !is_integer && kind == REDUCE_KIND_SUM),
      .a(left), .b(One), .c(first_total), .scale('0), .result(float_sum)
  );

  always_comb begin
    joined = right;
    if (valid && !left_ends)
      if (kind == REDUCE_KIND_SUM) joined[lane] = is_integer ? left + first_total : float_sum;
      else if (is_integer)
        joined[lane] =
            (signed'(left) < signed'(first_total)) == (kind == REDUCE_KIND_MIN) ? left : first_total;
      else if (kind == REDUCE_KIND_MIN) joined[lane] = minimum(left, first_total);
      else joined[lane] = maximum(left, first_total);
  end
endmodule
