// The load unit (I4, I7, T3).
//
// One half asks DRAM for bursts, and goes on to the next instruction at once. The other half
// follows `dram_latency` behind, and writes the bytes to a buffer as they come. A copy between
// buffers uses the second half alone, so the unit changes between the two kinds only when empty.
module npu_load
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
    input logic word_valid,
    output logic word_ready,
    input bus_word_t word,

    // The source of a copy, and indices.
    output row_request_t [1:0][1:0] requests,
    input logic [1:0][1:0] granted,
    input row_t [1:0][1:0] rows,
    output row_write_t [1:0] writes,
    input logic [1:0] write_granted
);
  // Issue.
  load_t instruction;
  slots_t unfinished;
  logic from_dram, was_from_dram, may_start, bursts_ready;

  assign instruction = load_t'(command.instruction);
  assign from_dram = instruction.opcode != OPCODE_LOAD || instruction.source_memory == MEMORY_DRAM;
  assign may_start = unfinished == 0 || from_dram == was_from_dram;
  assign in_ready = may_start && (!from_dram || bursts_ready);

  always_ff @(posedge clk) begin
    unfinished <= unfinished & ~finished | only(in_valid && in_ready, command.slot);
    if (in_valid && in_ready) was_from_dram <= from_dram;
    if (reset) unfinished <= '0;
  end

  // Bursts go out, and their words come back into the byte queue.
  burst_t awaited;
  word_part_t part;
  logic has_burst, may_await, is_awaiting, queue_has_room, is_wanted;
  logic [7:0] word_index;
  length_t level, popped;
  logic [8*TransferBytes+7:0] queued;

  npu_bursts #(.Side(Source)) bursts (
      .clk, .reset, .dram_base,
      .in_valid(in_valid && from_dram && may_start), .in_ready(bursts_ready), .command,
      .index_requests(requests[1]), .index_granted(granted[1]), .index_rows(rows[1]),
      .out_valid(has_burst), .out_ready(burst_ready && may_await), .burst
  );

  assign burst_valid = has_burst && may_await;
  assign part = part_of_word(awaited, word_index);
  assign word_ready = is_awaiting && queue_has_room;

  npu_fifo #(.item_t(burst_t), .Depth(OutstandingBursts)) outstanding (
      .clk, .reset,
      .in_valid(has_burst && burst_ready), .in_ready(may_await), .in(burst),
      .out_valid(is_awaiting), .out_ready(word_valid && word_ready && part.is_last), .out(awaited)
  );

  npu_byte_queue #(.InBytes(BusBytes), .OutBytes(TransferBytes + 1)) byte_queue (
      .clk, .reset, .has_room(queue_has_room),
      .pushed(word_valid && word_ready ? length_t'(part.count) : '0),
      .in(word >> {part.first, 3'b0}), .in_mark(awaited.wanted),
      .level, .popped, .out(queued), .out_mark(is_wanted)
  );

  always_ff @(posedge clk)
    if (reset) word_index <= 0;
    else if (word_valid && word_ready) word_index <= part.is_last ? 0 : word_index + 1;

  // The beats of each transfer take their bits from there, or from a buffer.
  command_t started;
  transfer_plan_t plan;
  transfer_t transfer;
  beat_t beat;
  move_t walked, read, arrived, converted;
  access_t access;
  row_t read_bits, arrived_bits, converted_bits;
  length_t reach;
  logic has_started, walker_ready, walker_valid, reader_ready, read_valid, has_arrived;
  logic converter_ready, converted_valid, writer_ready;

  npu_fifo #(.item_t(command_t), .Depth(QueueDepth)) in_flight (
      .clk, .reset, .in_valid(in_valid && in_ready), .in_ready(), .in(command),
      .out_valid(has_started), .out_ready(walker_ready), .out(started)
  );

  always_comb begin
    plan = '0;
    if (has_started && walker_ready) plan = plan_of(started);
  end

  npu_walker #(.tag_t(transfer_t)) walker (
      .clk, .reset,
      .in_valid(has_started), .in_ready(walker_ready), .in_walk(plan.walk), .in_tag(plan.transfer),
      .out_valid(walker_valid), .out_ready(reader_ready), .beat, .out_tag(transfer)
  );

  always_comb begin
    walked = move_of(transfer, beat);
    access = walked.source;
    if (access.memory == MEMORY_DRAM) access.length = 0;
  end

  npu_reader #(.tag_t(move_t)) reader (
      .clk, .reset,
      .in_valid(walker_valid), .in_ready(reader_ready),
      .accesses(access), .landings('0), .first(beat.first), .in_tag(walked),
      .requests(requests[0]), .granted(granted[0]), .rows(rows[0]),
      .out_valid(read_valid), .out_ready(has_arrived && converter_ready),
      .data(read_bits), .out_tag(read), .idle()
  );

  // A byte that the next element of a packed run shares stays in the queue.
  always_comb begin
    reach = length_t'(read.source.place[2:0]) + read.source.length;
    {has_arrived, arrived, arrived_bits} = {read_valid, read, read_bits};
    if (read.source.memory == MEMORY_DRAM) begin
      has_arrived &= level >= (reach + 7) >> 3;
      arrived_bits = row_t'(queued[$clog2($bits(queued))'(read.source.place[2:0])+:8*TransferBytes]);
      if (!is_wanted) arrived.write.access.length = 0;
    end
  end

  assign popped = has_arrived && converter_ready && read.source.memory == MEMORY_DRAM ?
      (read.ends_row ? reach + 7 : reach) >> 3 : '0;

  npu_converter converter (
      .clk, .reset, .table_write,
      .in_valid(has_arrived), .in_ready(converter_ready), .in_move(arrived), .in_bits(arrived_bits),
      .out_valid(converted_valid), .out_ready(writer_ready),
      .out_move(converted), .out_bits(converted_bits)
  );

  npu_writer writer (
      .clk, .reset,
      .in_valid(converted_valid), .in_ready(writer_ready),
      .write(converted.write), .bits(converted_bits),
      .writes, .granted(write_granted), .finished
  );
endmodule
