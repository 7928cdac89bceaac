// A pipeline stage whose `in_ready` is a register, so that a stall stops here for a cycle.
module npu_skid_buffer #(
    parameter type item_t = logic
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
  item_t spare;

  always_ff @(posedge clk) begin
    if (!out_valid || out_ready) begin
      if (!in_ready) out <= spare;
      else if (in_valid) out <= in;
      out_valid <= in_valid || !in_ready;
      in_ready <= 1;
    end else if (in_valid && in_ready) begin
      spare <= in;
      in_ready <= 0;
    end
    if (reset) {out_valid, in_ready} <= 2'b01;
  end
endmodule
