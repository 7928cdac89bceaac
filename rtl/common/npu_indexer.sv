// Reads the index of each beat from a buffer, and gives the offset of the row that it picks (I7).
// A beat that has no indices goes past the buffer port.
module npu_indexer
  import npu_pkg::*;
  import npu_types::*;
  import npu_boxes::*;
  import npu_walks::*;
#(
    parameter type tag_t = logic
) (
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input beat_t in_beat,
    input indexing_t indexing,
    input tag_t in_tag,
    output row_request_t [1:0] requests,
    input logic [1:0] granted,
    input row_t [1:0] rows,
    output logic out_valid,
    input logic out_ready,
    output beat_t out_beat,
    // 0 if the index picks no row, and then `picks` is clear.
    output place_t offset,
    output logic picks,
    output tag_t out_tag
);
  typedef struct packed {
    beat_t beat;
    indexing_t indexing;
    tag_t tag;
    logic picks;
    logic [ExtentBits-1:0] row;
  } item_t;

  item_t arriving, read, picked, leaving;
  access_t access;
  row_t data;
  logic has_index, reader_ready, reader_idle, read_valid, stage_ready;
  logic signed [33:0] row;

  assign arriving = '{beat: in_beat, indexing: indexing, tag: in_tag, picks: 1, row: 0};
  assign has_index = indexing.memory != MEMORY_NONE;
  assign access = '{memory: indexing.memory, place: in_beat.places[Indices], length: 32};
  assign in_ready = has_index ? reader_ready : reader_idle && stage_ready;

  npu_reader #(.tag_t(item_t)) reader (
      .clk, .reset,
      .in_valid(in_valid && has_index), .in_ready(reader_ready),
      .accesses(access), .landings('0), .first(in_beat.first), .in_tag(arriving),
      .requests, .granted, .rows,
      .out_valid(read_valid), .out_ready(stage_ready), .data, .out_tag(read), .idle(reader_idle)
  );

  always_comb begin
    row = 34'(signed'(data[31:0])) - 34'(read.indexing.first);
    picked = read;
    picked.picks = row >= 0 && row < 34'(read.indexing.rows);
    picked.row = picked.picks ? row[ExtentBits-1:0] : '0;
  end

  npu_skid_buffer #(.item_t(item_t)) stage (
      .clk, .reset,
      .in_valid(read_valid || (in_valid && !has_index && reader_idle)), .in_ready(stage_ready),
      .in(read_valid ? picked : arriving),
      .out_valid, .out_ready, .out(leaving)
  );

  assign out_beat = leaving.beat;
  assign out_tag = leaving.tag;
  assign picks = leaving.picks;
  assign offset = place_t'(leaving.row) * step_of(leaving.indexing.stride);
endmodule
