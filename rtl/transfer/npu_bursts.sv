// Cuts the DRAM side of a transfer into its contiguous runs (T3), and those into AXI bursts.
module npu_bursts
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_boxes::*;
  import npu_walks::*;
  import npu_transfers::*;
#(
    // Source or Result: the box that lies in DRAM.
    parameter int Side = Source
) (
    input logic clk,
    input logic reset,
    input axi_address_t dram_base,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    output row_request_t [1:0] index_requests,
    input logic [1:0] index_granted,
    input row_t [1:0] index_rows,
    output logic out_valid,
    input logic out_ready,
    output burst_t burst
);
  typedef struct packed {
    // The logarithm of an element's bytes.
    logic [1:0] size;
    slot_t slot;
  } transfer_tag_t;

  typedef struct packed {
    indexing_t indexing;
    transfer_tag_t tag;
  } walk_tag_t;

  walk_t walk;
  walk_tag_t walk_tag, walked;
  beat_t walked_run, run;
  transfer_tag_t run_tag;
  place_t row_offset;
  logic walker_valid, indexer_ready, run_valid, run_ready, picks;

  // What is left of the current run.
  axi_address_t address;
  logic [31:0] bytes;
  logic is_wanted, is_last_run, ends_run;
  slot_t slot;

  // A beat of this walk is a whole run.
  always_comb begin
    boxes_t boxes;
    {boxes, walk, walk_tag} = '0;
    if (in_valid) begin
      boxes = moved_boxes(command.instruction);
      boxes[Side] = as_bits(boxes[Side]);
      if (is_indexed(opcode_of(command.instruction))) walk = indexed_walk(boxes, Side, '1);
      else walk = walk_of(boxes, boxes[Side].extents, command.dram_run, '1);
      walk_tag = {indexing_of(command.instruction), boxes[Side].format.bits[5:4], command.slot};
    end
  end

  npu_walker #(.tag_t(walk_tag_t)) walker (
      .clk, .reset, .in_valid, .in_ready, .in_walk(walk), .in_tag(walk_tag),
      .out_valid(walker_valid), .out_ready(indexer_ready), .beat(walked_run), .out_tag(walked)
  );

  npu_indexer #(.tag_t(transfer_tag_t)) indexer (
      .clk, .reset,
      .in_valid(walker_valid), .in_ready(indexer_ready),
      .in_beat(walked_run), .indexing(walked.indexing), .in_tag(walked.tag),
      .requests(index_requests), .granted(index_granted), .rows(index_rows),
      .out_valid(run_valid), .out_ready(run_ready),
      .out_beat(run), .offset(row_offset), .picks, .out_tag(run_tag)
  );

  // AXI lets no burst cross 4 KiB.
  always_comb begin
    int most;
    most = BurstBytes - int'(address[11:0]) % BusBytes;
    if (most > 4096 - int'(address[11:0])) most = 4096 - int'(address[11:0]);
    ends_run = bytes <= most;
    burst = {address, $bits(burst.bytes)'(ends_run ? bytes : most), is_wanted,
             is_last_run && ends_run, slot};
  end

  assign run_ready = !out_valid || (out_ready && ends_run);

  always_ff @(posedge clk) begin
    if (run_ready) begin
      out_valid <= run_valid;
      address <= dram_base + axi_address_t'(address_t'((run.places[Side] + row_offset) >> 3));
      bytes <= 32'(run.count) << run_tag.size;
      {is_wanted, is_last_run, slot} <= {picks, run.last, run_tag.slot};
    end else if (out_ready) begin
      address <= address + axi_address_t'(burst.bytes);
      bytes <= bytes - 32'(burst.bytes);
    end
    if (reset) out_valid <= 0;
  end
endmodule
