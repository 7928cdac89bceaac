// Turns runs of bits into whole bytes (N1). A run that starts within a byte continues the run
// before it, whose last bits it writes again. Zeros fill the last byte.
module npu_packer
  import npu_types::*;
(
    input logic clk,
    input logic valid,
    // Whether this run is taken in this cycle.
    input logic taken,
    input access_t access,
    input row_t bits,
    output row_t bytes,
    // The bytes that it reaches into, and those that it fills.
    output length_t touched,
    output length_t filled
);
  logic [2:0] offset;
  logic [7:0] unfinished;

  assign offset = access.place[2:0];
  assign filled = (length_t'(offset) + access.length) >> 3;
  assign touched = access.length == 0 ? '0 : (length_t'(offset) + access.length + 7) >> 3;

  always_comb begin
    bytes = '0;
    if (valid) begin
      bytes = (bits & ~(row_t'('1) << access.length)) << offset;
      if (offset != 0) bytes[7:0] |= unfinished;
    end
  end

  always_ff @(posedge clk)
    if (taken && access.length != 0) unfinished <= bytes[$clog2(RowBits)'(8*filled)+:8];
endmodule
