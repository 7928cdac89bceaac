// Keeps, for each instruction in the queue, the earlier ones that it must wait for (I3).
module npu_dependency_check
  import npu_pkg::*;
  import npu_types::*;
  import npu_footprints::*;
(
    input logic clk,
    input slots_t unfinished,
    input slots_t finished,
    input logic enters,
    input slot_t slot,
    input footprint_t footprint,
    output slots_t may_start
);
  footprint_t footprints[QueueDepth];
  slots_t [QueueDepth-1:0] waits_for;

  function automatic slots_t conflicts();
    slots_t found = '0;
    for (int n = 0; n < QueueDepth; n++)
      if (unfinished[n]) found[n] = must_wait(footprint, footprints[n]);
    return found;
  endfunction

  always_comb for (int n = 0; n < QueueDepth; n++) may_start[n] = waits_for[n] == 0;

  always_ff @(posedge clk) begin
    if (finished != 0) waits_for <= waits_for & {QueueDepth{~finished}};
    if (enters) begin
      footprints[slot] <= footprint;
      waits_for[slot] <= conflicts() & ~finished;
    end
  end
endmodule
