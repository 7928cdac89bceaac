// Cuts a `matrix` instruction into weight blocks (U2), and those into the passes of their weights.
// It leaves out the terms that the instruction masks out (I2).
module npu_weight_blocks
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_products::*;
(
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    output logic out_valid,
    input logic out_ready,
    output block_t block
);
  matrix_t arriving, instruction;
  format_t format;
  slot_t slot;
  filter_t filter;
  tap_t tap;
  logic [ExtentBits-1:0] start, left;
  // The elements that `tap` is short of the block's first. It catches up by a run a cycle.
  logic [31:0] lag;
  // For this block term and those after it: which are not masked out, and how many there are.
  logic [63:0] live;
  logic [ExtentBits+2:0] terms_left;
  logic busy, first, has_pass, ends_term, ends_block, has_later, skips, steps;
  pass_t pass;

  function automatic filter_t filter_of(matrix_t i);
    logic [39:0] row_length = 40'(i.kernel_width) * 40'(i.channels);
    logic is_contiguous = !i.depthwise && i.dilation_x == 1 && row_length >> ExtentBits == 0 &&
        {i.input_stride[1], 3'b0} == 31'(i.channels) * 31'(element_bits(i.input_format));
    if (is_contiguous) return {16'd1, i.kernel_width, ExtentBits'(row_length)};
    return {i.kernel_width, 16'd1, i.channels};
  endfunction

  // Terms that lie side by side take their passes together, by the first table (U10).
  always_comb begin
    arriving = matrix_t'(command.instruction);
    format = arriving.weights_format;
    if (arriving.side_by_side) format.terms = 1;
  end

  npu_passes #(.PartBits(CellWeightBits)) passes (
      .clk, .table_write, .start(in_valid && in_ready), .format,
      .valid(has_pass), .next(steps), .skip_term(skips), .pass, .ends_term, .last()
  );

  logic [1:0] term;

  assign left = instruction.depth - start;
  assign has_later = ({1'b1, live[63:1]} & ~({64{1'b1}} << (terms_left - 1))) != 0;
  assign skips = !live[0] && has_later;
  assign ends_block = 3'(term) + 1 == pass.format.terms;
  assign out_valid = busy && has_pass && !skips && lag == 0;
  assign steps = (out_valid && out_ready) || (busy && has_pass && skips);
  assign in_ready = !busy || (out_valid && out_ready && block.last);
  assign block = '{
      instruction: instruction, slot: slot, filter: filter, tap: tap, start: start,
      size: int'(left) < Units ? cells_t'(left) : cells_t'(Units), weights: pass,
      first: first, last: !has_later && (ends_term || !live[0]), is_void: !live[0]
  };

  always_ff @(posedge clk) begin
    logic [ExtentBits-1:0] count;
    count = filter.run_length - tap.channel;
    if (lag < 32'(count)) count = ExtentBits'(lag);
    if (lag != 0) tap <= advance(filter, tap, count);
    lag <= lag - 32'(count);

    if (out_valid && out_ready) first <= 0;
    if (steps && (skips || ends_term)) begin
      live <= {1'b1, live[63:1]};
      terms_left <= terms_left - 1;
      term <= ends_block ? 0 : term + 1;
      if (ends_block) begin
        start <= start + ExtentBits'(Units);
        lag <= lag - 32'(count) + Units;
      end
    end

    if (in_ready) busy <= in_valid;
    if (in_ready && in_valid) begin
      {instruction, slot, filter} <= {arriving, command.slot, filter_of(arriving)};
      {tap, start, term} <= '0;
      {first, lag, live} <= {1'b1, arriving.first, ~arriving.skip};
      terms_left <= $bits(terms_left)'((int'(arriving.depth) + Units - 1) / Units * int'(format.terms));
    end
    if (reset) busy <= 0;
  end
endmodule
