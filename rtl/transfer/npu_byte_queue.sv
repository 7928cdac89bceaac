// A short queue that takes and gives different numbers of bytes, between the bus words of DRAM and
// the beats of a transfer. Each byte carries a mark.
module npu_byte_queue
  import npu_types::*;
#(
    // The most bytes that go in, and that come out, in a cycle.
    parameter int InBytes = 1,
    parameter int OutBytes = 1
) (
    input logic clk,
    input logic reset,
    output logic has_room,
    // 0 unless it has room.
    input length_t pushed,
    input logic [8*InBytes-1:0] in,
    input logic in_mark,
    output length_t level,
    input length_t popped,
    output logic [8*OutBytes-1:0] out,
    // That of the first byte.
    output logic out_mark
);
  localparam int Capacity = 2 * (InBytes + OutBytes);
  typedef logic [8*Capacity-1:0] bytes_t;
  typedef logic [Capacity-1:0] marks_t;

  // Zeros past `level`.
  bytes_t bytes;
  marks_t marks;
  length_t kept;

  assign has_room = int'(level) <= Capacity - InBytes;
  assign kept = level - popped;
  assign out = bytes[$bits(out)-1:0];
  assign out_mark = marks[0];

  always_ff @(posedge clk) begin
    if (pushed != 0 || popped != 0) begin
      logic [8*InBytes-1:0] taken;
      taken = in & ~({8 * InBytes{1'b1}} << {pushed, 3'b0});
      bytes <= bytes >> {popped, 3'b0} | bytes_t'(taken) << {kept, 3'b0};
      marks <= marks >> popped | (in_mark ? ~(marks_t'('1) << pushed) << kept : '0);
      level <= kept + pushed;
    end
    if (reset) {bytes, marks, level} <= '0;
  end
endmodule
