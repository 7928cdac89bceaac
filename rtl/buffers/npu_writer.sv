// Writes a run of bits to any place, and says when an instruction's last is written.
module npu_writer
  import npu_pkg::*;
  import npu_types::*;
(
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input write_t write,
    input row_t bits,
    output row_write_t [1:0] writes,
    input logic [1:0] granted,
    output slots_t finished
);
  row_t bytes;
  length_t touched;
  logic last;
  slot_t slot;

  npu_packer packer (
      .clk, .valid(in_valid), .taken(in_valid && in_ready), .access(write.access), .bits,
      .bytes, .touched, .filled()
  );

  function automatic row_write_t [1:0] split(access_t access);
    logic [$clog2(RowBytes)-1:0] offset = $bits(offset)'(access.place >> 3);
    logic starts_odd = access.place[$clog2(RowBits)];
    logic [1:0][RowBytes-1:0] masks = ~({2 * RowBytes{1'b1}} << touched) << offset;
    row_t [1:0] spread = {row_t'(0), bytes} << {offset, 3'b0};
    row_t rotated = spread[0] | spread[1];
    return {row_of(access, 1), masks[!starts_odd], rotated,
            row_of(access, 0), masks[starts_odd], rotated};
  endfunction

  assign in_ready = (!writes[0].request.valid || granted[0]) &&
      (!writes[1].request.valid || granted[1]);
  assign finished = only(last && in_ready, slot);

  always_ff @(posedge clk) begin
    for (int half = 0; half < 2; half++) if (granted[half]) writes[half].request.valid <= 0;
    if (in_ready) {last, slot} <= {in_valid && write.last, write.slot};
    if (in_ready && in_valid) writes <= split(write.access);
    if (reset) {last, writes[0].request.valid, writes[1].request.valid} <= '0;
  end
endmodule
