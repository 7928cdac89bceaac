// A first-in, first-out list in SRAM. An item is at the head two cycles after it came.
module npu_fifo
  import npu_types::*;
#(
    parameter type item_t = logic,
    parameter int Depth = 2
) (
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input item_t in,
    output logic out_valid,
    input logic out_ready,
    output item_t out
);
  typedef logic [index_bits(Depth)-1:0] index_t;
  typedef logic [index_bits(Depth):0] level_t;

  index_t head, tail;
  level_t level;
  logic push, pull;

  function automatic index_t after(index_t index);
    return index == index_t'(Depth - 1) ? '0 : index + 1;
  endfunction

  assign in_ready = level != level_t'(Depth);
  assign push = in_valid && in_ready;
  assign pull = level != 0 && (!out_valid || out_ready);

  npu_sram #(.Words(Depth), .Width($bits(item_t))) items (
      .clk,
      .read(pull), .read_address(head), .read_data(out),
      .write(push), .write_address(tail), .write_data(in)
  );

  always_ff @(posedge clk) begin
    if (push) tail <= after(tail);
    if (pull) head <= after(head);
    level <= level + level_t'(push) - level_t'(pull);
    out_valid <= pull || (out_valid && !out_ready);
    if (reset) {head, tail, level, out_valid} <= '0;
  end
endmodule
