// The vector unit (U6, T7). It is one pipeline, in which nothing overtakes:
//
//   sequencer - reader - transposer - float lanes - reducer - encoder - writer
//
// Vectors that need no transposer or reducer go past them.
module npu_vector_unit
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_operations::*;
  import npu_vectors::*;
(
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input piecewise_t [FunctionRegisters-1:0] functions,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    output slots_t finished,
    // The three operands, and indices.
    output row_request_t [3:0][1:0] requests,
    input logic [3:0][1:0] granted,
    input row_t [3:0][1:0] rows,
    output row_write_t [1:0] writes,
    input logic [1:0] write_granted
);
  typedef word_t [VectorLanes-1:0] words_t;

  typedef struct packed {
    destination_t destination;
    logic [VectorLanes-1:0] ends;
  } lane_tag_t;

  vector_step_t asked, read, unpacked;
  access_t [2:0] accesses;
  row_t [2:0] data;
  words_t [2:0] words, operands;
  words_t transposed;
  logic [VectorLanes-1:0] ends;
  logic has_step, is_first, reader_ready, read_valid, has_words, fills, may_unpack, lanes_ready;

  npu_vector_sequencer sequencer (
      .clk, .reset, .in_valid, .in_ready, .command,
      .index_requests(requests[3]), .index_granted(granted[3]), .index_rows(rows[3]),
      .out_valid(has_step), .out_ready(reader_ready), .step(asked), .accesses, .first(is_first)
  );

  npu_reader #(.Ports(3), .tag_t(vector_step_t)) reader (
      .clk, .reset,
      .in_valid(has_step), .in_ready(reader_ready), .accesses, .landings('0), .first(is_first), .in_tag(asked),
      .requests(requests[2:0]), .granted(granted[2:0]), .rows(rows[2:0]),
      .out_valid(read_valid), .out_ready(may_unpack), .data, .out_tag(read), .idle()
  );

  function automatic words_t unpack_row(operand_t operand, format_t format, row_t row);
    words_t own = {VectorLanes{operand.immediate}};
    if (!operand.is_immediate)
      for (int n = 0; n < VectorLanes; n++)
        own[n] = unpack(format, operand.is_broadcast ? row[31:0] :
            bits_at(row, bits_of(format, length_t'(n))));
    return own;
  endfunction

  assign fills = unpacked.transposing == FILL_TRANSPOSER;
  assign may_unpack = !has_words || fills || lanes_ready;

  always_ff @(posedge clk) begin
    if (may_unpack) has_words <= read_valid;
    if (may_unpack && read_valid) begin
      {unpacked, ends} <= {read, data[1][VectorLanes-1:0]};
      for (int n = 0; n < 3; n++)
        words[n] <= unpack_row(read.operands[n], read.operation.formats[n], data[n]);
    end
    if (reset) has_words <= 0;
  end

  npu_transposer transposer (
      .clk, .fills(has_words && fills), .line(unpacked.line), .column(words[0]), .row(transposed)
  );

  always_comb begin
    operands = words;
    if (unpacked.transposing == DRAIN_TRANSPOSER) operands[0] = transposed;
    if (has_words && !unpacked.operation.is_integer)
      for (int n = 0; n < 3; n++)
        for (int lane = 0; lane < VectorLanes; lane++)
          operands[n][lane] = to_float(unpacked.operation.formats[n], operands[n][lane]);
  end

  words_t results, reduced;
  word_t carry;
  lane_tag_t computed;
  destination_t reduced_destination, destination;
  write_t write;
  row_t bits;
  logic has_results, reduces, reducer_ready, reducer_busy, has_reduced;
  logic encoder_ready, has_bits, writer_ready;

  npu_float_lanes #(.Width(VectorLanes), .tag_t(lane_tag_t)) float_lanes (
      .clk, .reset, .table_write,
      .in_valid(has_words && !fills), .in_ready(lanes_ready),
      .operation(unpacked.operation), .operands, .in_tag({unpacked.destination, ends}),
      .out_valid(has_results), .out_ready(reduces ? reducer_ready : !reducer_busy && encoder_ready),
      .results, .third(carry), .out_tag(computed)
  );

  assign reduces = computed.destination.reduction.valid;
  assign destination = reducer_busy ? reduced_destination : computed.destination;

  npu_reducer reducer (
      .clk, .reset,
      .in_valid(has_results && reduces), .in_ready(reducer_ready),
      .in_destination(computed.destination), .values(results), .stated_ends(computed.ends),
      .carry_in(carry),
      .out_valid(has_reduced), .out_ready(encoder_ready),
      .out_destination(reduced_destination), .results(reduced), .busy(reducer_busy)
  );

  npu_encoder #(.Width(VectorLanes), .tag_t(write_t)) encoder (
      .clk, .reset, .table_write, .functions,
      .in_valid(reducer_busy ? has_reduced : has_results && !reduces), .in_ready(encoder_ready),
      .encoding(destination.encoding), .values(reducer_busy ? reduced : results),
      .in_tag(destination.write),
      .out_valid(has_bits), .out_ready(writer_ready), .bits, .out_tag(write)
  );

  npu_writer writer (
      .clk, .reset, .in_valid(has_bits), .in_ready(writer_ready), .write, .bits,
      .writes, .granted(write_granted), .finished
  );
endmodule
