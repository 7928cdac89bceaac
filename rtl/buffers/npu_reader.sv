// Reads a run of bits from any place, on each of its ports at once, in three pipeline stages: the
// request, the SRAM, and the rotation that brings the run to where it is wanted.
//
// A port keeps the last two rows that it read, so a stream of narrow accesses seldom needs a bank.
// It forgets them when an instruction starts; I3 keeps others from writing them after that.
module npu_reader
  import npu_pkg::*;
  import npu_types::*;
#(
    parameter int Ports = 1,
    parameter type tag_t = logic
) (
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    // A port with a length of 0 reads nothing.
    input access_t [Ports-1:0] accesses,
    // The bit of `data` that each run is to start at.
    input length_t [Ports-1:0] landings,
    // Whether it is the first of its instruction.
    input logic first,
    input tag_t in_tag,
    output row_request_t [Ports-1:0][1:0] requests,
    input logic [Ports-1:0][1:0] granted,
    input row_t [Ports-1:0][1:0] rows,
    output logic out_valid,
    input logic out_ready,
    // The bits around a run are arbitrary.
    output row_t [Ports-1:0] data,
    output tag_t out_tag,
    output logic idle
);
  typedef logic [$clog2(RowBits):0] rotation_t;

  logic requesting, reading, advance, served;
  row_request_t [Ports-1:0][1:0] wanted, held;
  rotation_t [Ports-1:0] requested_rotations, rotations;
  logic [Ports-1:0] is_used;
  tag_t requested_tag, read_tag;

  function automatic row_t rotate(row_t [1:0] pair, rotation_t rotation);
    logic [3*RowBits-1:0] ring = {pair[0], pair};
    return ring[$clog2(3*RowBits)'(rotation)+:RowBits];
  endfunction

  assign advance = !out_valid || out_ready;
  assign in_ready = !requesting || served;
  assign idle = !requesting && !reading && !out_valid;

  always_comb
    for (int port = 0; port < Ports; port++)
      for (int half = 0; half < 2; half++) begin
        requests[port][half] = wanted[port][half];
        requests[port][half].valid &= requesting && advance && wanted[port][half] != held[port][half];
      end

  always_comb begin
    served = requesting && advance;
    for (int port = 0; port < Ports; port++)
      for (int half = 0; half < 2; half++)
        served &= !requests[port][half].valid || granted[port][half];
  end

  always_ff @(posedge clk) begin
    if (requesting)
      for (int port = 0; port < Ports; port++)
        for (int half = 0; half < 2; half++)
          if (granted[port][half]) held[port][half] <= wanted[port][half];

    if (in_ready) requesting <= in_valid;
    if (in_ready && in_valid) begin
      requested_tag <= in_tag;
      for (int port = 0; port < Ports; port++) begin
        wanted[port] <= {row_of(accesses[port], 1), row_of(accesses[port], 0)};
        requested_rotations[port] <= rotation_t'(accesses[port].place) - landings[port];
        if (first) {held[port][1].valid, held[port][0].valid} <= '0;
      end
    end

    if (advance) {reading, out_valid} <= {served, reading};
    if (served) begin
      {read_tag, rotations} <= {requested_tag, requested_rotations};
      for (int port = 0; port < Ports; port++)
        is_used[port] <= wanted[port][0].valid || wanted[port][1].valid;
    end
    if (advance && reading) begin
      out_tag <= read_tag;
      for (int port = 0; port < Ports; port++)
        if (is_used[port]) data[port] <= rotate(rows[port], rotations[port]);
    end
    if (reset) {requesting, reading, out_valid} <= '0;
  end
endmodule
