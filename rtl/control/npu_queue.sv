// Holds the unfinished instructions (T1). Each unit gets its own in order, as soon as the
// dependency check allows (T2).
module npu_queue
  import npu_pkg::*;
  import npu_types::*;
  import npu_footprints::*;
(
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    input unit_t unit,
    input footprint_t footprint,
    output logic [UnitCount-1:0] out_valid,
    input logic [UnitCount-1:0] out_ready,
    output command_t [UnitCount-1:0] commands,
    input slots_t finished,
    output logic idle
);
  slots_t unfinished, may_start;
  slot_t slot;
  command_t entering;
  logic enters;

  always_comb begin
    slot = '0;
    for (int n = QueueDepth - 1; n >= 0; n--) if (!unfinished[n]) slot = slot_t'(n);
    entering = command;
    entering.slot = slot;
  end

  assign in_ready = !(&unfinished);
  assign enters = in_valid && in_ready;
  assign idle = unfinished == 0;

  npu_dependency_check dependency_check (
      .clk, .unfinished, .finished, .enters, .slot, .footprint, .may_start
  );

  for (genvar n = 0; n < UnitCount; n++) begin : units
    logic has_next;

    assign out_valid[n] = has_next && may_start[commands[n].slot];

    npu_fifo #(.item_t(command_t), .Depth(QueueDepth)) waiting (
        .clk, .reset,
        .in_valid(enters && int'(unit) == n), .in_ready(), .in(entering),
        .out_valid(has_next), .out_ready(out_valid[n] && out_ready[n]), .out(commands[n])
    );
  end

  always_ff @(posedge clk)
    if (reset) unfinished <= '0;
    else unfinished <= unfinished & ~finished | only(enters, slot);
endmodule
