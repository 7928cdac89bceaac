// The output stage (U5, T6): adds up sets of accumulator rows, each with its own scales, and then
// clamps, converts and writes them.
//
// An instruction first reads its scales and biases into registers, a word for each lane in a cycle.
// Those reads go down the same pipeline as its rows, so they never overtake the rows before.
module npu_output_stage
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
  import npu_formats::*;
  import npu_operations::*;
  import npu_boxes::*;
  import npu_walks::*;
(
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input piecewise_t [FunctionRegisters-1:0] functions,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    output slots_t finished,

    output logic drains,
    output accumulator_row_t drained_row,
    input logic drain_granted,
    input sum_t [Lanes-1:0] drained,

    output row_request_t [1:0] requests,
    input logic [1:0] granted,
    input row_t [1:0] rows,
    output row_write_t [1:0] writes,
    input logic [1:0] write_granted
);
  // A channel has a bias, and a scale for each of up to four sets.
  localparam int MostWords = 5;

  typedef struct packed {
    output_t instruction;
    slot_t slot;
  } walk_tag_t;

  typedef struct packed {
    encoding_t encoding;
    write_t write;
  } result_t;

  typedef struct packed {
    logic reads_scales;
    // Which of those reads it is, or else its set.
    logic [2:0] index;
    logic [1:0] extra_sets;
    accumulator_row_t row;
    chain_t chain;
    result_t result;
  } step_t;

  // A step for each read of scales, and then for each row of each set.
  walk_t walk;
  walk_tag_t walked;
  beat_t beat;
  step_t asked, read;
  access_t access;
  row_t data;
  logic [2:0] scale_reads;
  logic [1:0] set;
  logic has_beat, reader_ready, read_valid, read_ready;

  function automatic walk_t walk_for(output_t i);
    boxes_t boxes = output_boxes(i);
    walk_t own = walk_of(boxes, boxes[Result].extents, innermost_run(boxes[Result]), count_t'(Lanes));
    own.rounds = 32'(i.extra_sets) + 1;
    return own;
  endfunction

  always_comb begin
    walk = '0;
    if (in_valid && in_ready) walk = walk_for(output_t'(command.instruction));
  end

  npu_walker #(.tag_t(walk_tag_t), .HasRounds(1)) walker (
      .clk, .reset, .in_valid, .in_ready,
      .in_walk(walk), .in_tag({output_t'(command.instruction), command.slot}),
      .out_valid(has_beat), .out_ready(reader_ready && !asked.reads_scales), .beat, .out_tag(walked)
  );

  always_comb begin
    output_t i;
    i = walked.instruction;
    asked.reads_scales = beat.first && scale_reads != 3'(i.extra_sets) + 2;
    asked.index = asked.reads_scales ? scale_reads : 3'(set);
    asked.extra_sets = i.extra_sets;
    asked.row = accumulator_row_t'(beat.places[0] >> 3) + accumulator_row_t'(16'(set) * i.set_pitch);
    asked.chain = {!beat.first_round, beat.last_round, beat.turn};
    asked.result.encoding = {1'b0, i.low, i.high, i.function_register, i.result_format};
    asked.result.write = {MEMORY_NEURON, beat.places[Result],
                          bits_of(i.result_format, length_t'(beat.count)), beat.last, walked.slot};
    access = '{
        memory: MEMORY_WEIGHT,
        place: beat.places[1] + place_t'(scale_reads) * place_t'(32 * Lanes),
        length: asked.reads_scales ? length_t'(32 * Lanes) : '0
    };
  end

  always_ff @(posedge clk) begin
    if (has_beat && reader_ready) begin
      scale_reads <= asked.reads_scales ? scale_reads + 1 : 0;
      if (!asked.reads_scales && beat.ends_round) set <= beat.last_round ? 0 : set + 1;
    end
    if (reset) {scale_reads, set} <= '0;
  end

  npu_reader #(.tag_t(step_t)) reader (
      .clk, .reset,
      .in_valid(has_beat), .in_ready(reader_ready),
      .accesses(access), .landings('0), .first(beat.first && scale_reads == 0), .in_tag(asked),
      .requests, .granted, .rows,
      .out_valid(read_valid), .out_ready(read_ready), .data, .out_tag(read), .idle()
  );

  // The row is read, and becomes float32.
  float_t [MostWords-1:0][Lanes-1:0] scale_rows;
  float_t [MostWords*Lanes-1:0] scales;
  float_t [2:0][Lanes-1:0] operands;
  step_t draining, drained_step;
  logic is_draining, has_operands, lanes_ready, may_drain, may_convert;

  function automatic float_t word_of(int lane, logic [2:0] index);
    float_t word = '0;
    for (int words = 2; words <= MostWords; words++)
      for (int n = 0; n < words; n++)
        if (int'(draining.extra_sets) + 2 == words && int'(index) == n) word = scales[lane*words+n];
    return word;
  endfunction

  assign scales = scale_rows;
  assign may_convert = !has_operands || lanes_ready;
  assign may_drain = !is_draining || may_convert;
  assign drains = read_valid && !read.reads_scales && may_drain;
  assign drained_row = read.row;
  assign read_ready = read.reads_scales ? may_drain : drain_granted;

  always_ff @(posedge clk) begin
    if (read_valid && read.reads_scales && may_drain) scale_rows[read.index] <= data[32*Lanes-1:0];
    if (may_drain) {is_draining, draining} <= {drain_granted, read};
    if (may_convert) {has_operands, drained_step} <= {is_draining, draining};
    if (may_convert && is_draining)
      for (int lane = 0; lane < Lanes; lane++) begin
        operands[0][lane] <= from_integer(64'(signed'(drained[lane])), 0);
        operands[1][lane] <= word_of(lane, draining.index == 0 ? 0 : draining.index + 1);
        operands[2][lane] <= word_of(lane, 1);
      end
    if (reset) {is_draining, has_operands} <= '0;
  end

  float_t [Lanes-1:0] totals;
  result_t computed;
  write_t write;
  row_t bits;
  logic has_totals, encoder_ready, has_bits, writer_ready;

  npu_float_lanes #(
      .Width(Lanes), .HasAllOperations(0), .HasPowerOperands(0), .tag_t(result_t)
  ) float_lanes (
      .clk, .reset, .table_write,
      .in_valid(has_operands), .in_ready(lanes_ready),
      .operation({VECTOR_OP_MUL_ADD, 1'b0, {3{Float32}}, drained_step.chain}),
      .operands, .in_tag(drained_step.result),
      .out_valid(has_totals), .out_ready(encoder_ready), .results(totals), .third(), .out_tag(computed)
  );

  npu_encoder #(.Width(Lanes), .tag_t(write_t)) encoder (
      .clk, .reset, .table_write, .functions,
      .in_valid(has_totals), .in_ready(encoder_ready),
      .encoding(computed.encoding), .values(totals), .in_tag(computed.write),
      .out_valid(has_bits), .out_ready(writer_ready), .bits, .out_tag(write)
  );

  npu_writer writer (
      .clk, .reset, .in_valid(has_bits), .in_ready(writer_ready), .write, .bits,
      .writes, .granted(write_granted), .finished
  );
endmodule
