// The store unit (I4, I7, T3).
//
// One half offers DRAM the addresses of bursts. The other reads a buffer into a byte queue, from
// which each burst's words are taken. A store finishes when DRAM has answered its last burst.
module npu_store
  import npu_pkg::*;
  import npu_types::*;
  import npu_boxes::*;
  import npu_walks::*;
  import npu_transfers::*;
(
    input logic clk,
    input logic reset,
    input axi_address_t dram_base,
    input table_write_t table_write,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    output slots_t finished,

    output logic burst_valid,
    input logic burst_ready,
    output burst_t burst,
    output logic word_valid,
    input logic word_ready,
    output bus_word_t word,
    output logic [BusBytes-1:0] strobes,
    output logic ends_burst,
    input logic answer_valid,
    output logic answer_ready,

    // The source, and indices.
    output row_request_t [1:0][1:0] requests,
    input logic [1:0][1:0] granted,
    input row_t [1:0][1:0] rows
);
  // The beats of each transfer go from a buffer into the byte queue.
  transfer_plan_t plan;
  transfer_t transfer;
  beat_t beat;
  move_t walked, read, converted;
  row_t read_bits, converted_bits, bytes;
  length_t touched, filled, level;
  logic bursts_ready, walker_ready, walker_valid, reader_ready, read_valid;
  logic converter_ready, converted_valid, queue_has_room;

  assign in_ready = bursts_ready && walker_ready;

  always_comb begin
    plan = '0;
    if (in_valid && in_ready) plan = plan_of(command);
  end

  npu_walker #(.tag_t(transfer_t)) walker (
      .clk, .reset,
      .in_valid(in_valid && bursts_ready), .in_ready(walker_ready),
      .in_walk(plan.walk), .in_tag(plan.transfer),
      .out_valid(walker_valid), .out_ready(reader_ready), .beat, .out_tag(transfer)
  );

  assign walked = move_of(transfer, beat);

  npu_reader #(.tag_t(move_t)) reader (
      .clk, .reset,
      .in_valid(walker_valid), .in_ready(reader_ready),
      .accesses(walked.source), .landings('0), .first(beat.first), .in_tag(walked),
      .requests(requests[0]), .granted(granted[0]), .rows(rows[0]),
      .out_valid(read_valid), .out_ready(converter_ready), .data(read_bits), .out_tag(read), .idle()
  );

  npu_converter converter (
      .clk, .reset, .table_write,
      .in_valid(read_valid), .in_ready(converter_ready), .in_move(read), .in_bits(read_bits),
      .out_valid(converted_valid), .out_ready(queue_has_room),
      .out_move(converted), .out_bits(converted_bits)
  );

  npu_packer packer (
      .clk, .valid(converted_valid), .taken(converted_valid && queue_has_room),
      .access(converted.write.access), .bits(converted_bits), .bytes, .touched, .filled
  );

  // Bursts go out, their words follow, and their answers come back.
  typedef struct packed {
    logic last;
    slot_t slot;
  } answer_t;

  burst_t sending;
  answer_t answer;
  word_part_t part;
  bus_word_t queued;
  logic [7:0] word_index;
  logic has_burst, may_send, may_await, is_sending, sends_word;

  npu_bursts #(.Side(Result)) bursts (
      .clk, .reset, .dram_base,
      .in_valid(in_valid && walker_ready), .in_ready(bursts_ready), .command,
      .index_requests(requests[1]), .index_granted(granted[1]), .index_rows(rows[1]),
      .out_valid(has_burst), .out_ready(burst_ready && may_send && may_await), .burst
  );

  assign burst_valid = has_burst && may_send && may_await;

  npu_fifo #(.item_t(burst_t), .Depth(8)) unsent (
      .clk, .reset, .in_valid(burst_valid && burst_ready), .in_ready(may_send), .in(burst),
      .out_valid(is_sending), .out_ready(sends_word && ends_burst), .out(sending)
  );

  npu_fifo #(.item_t(answer_t), .Depth(OutstandingBursts)) unanswered (
      .clk, .reset,
      .in_valid(burst_valid && burst_ready), .in_ready(may_await), .in({burst.last, burst.slot}),
      .out_valid(answer_ready), .out_ready(answer_valid), .out(answer)
  );

  // A byte that the next element of a packed run shares waits for it.
  npu_byte_queue #(.InBytes(TransferBytes + 1), .OutBytes(BusBytes)) byte_queue (
      .clk, .reset, .has_room(queue_has_room),
      .pushed(!(converted_valid && queue_has_room) ? '0 : converted.ends_row ? touched : filled),
      .in((8 * TransferBytes + 8)'(bytes)), .in_mark(1'b0),
      .level, .popped(sends_word ? length_t'(part.count) : '0), .out(queued), .out_mark()
  );

  assign part = part_of_word(sending, word_index);
  assign word_valid = is_sending && level >= length_t'(part.count);
  assign sends_word = word_valid && word_ready;
  assign word = (queued & ~(bus_word_t'('1) << {part.count, 3'b0})) << {part.first, 3'b0};
  assign strobes = sending.wanted ? ~({BusBytes{1'b1}} << part.count) << part.first : '0;
  assign ends_burst = part.is_last;
  assign finished = only(answer_valid && answer_ready && answer.last, answer.slot);

  always_ff @(posedge clk)
    if (reset) word_index <= 0;
    else if (sends_word) word_index <= ends_burst ? 0 : word_index + 1;
endmodule
