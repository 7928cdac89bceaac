// Converts the elements of a transfer whose two formats differ (I4, N4), on one float lane. Other
// beats pass it in the same cycle.
module npu_converter
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_operations::*;
  import npu_transfers::*;
(
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input logic in_valid,
    output logic in_ready,
    input move_t in_move,
    input row_t in_bits,
    output logic out_valid,
    input logic out_ready,
    output move_t out_move,
    output row_t out_bits
);
  typedef struct packed {
    encoding_t encoding;
    move_t move;
  } lane_tag_t;

  format_t read_format;
  operation_t operation;
  word_t element, computed_value;
  lane_tag_t arriving, computed;
  move_t converted;
  row_t converted_bits;
  logic converts, lane_ready, lane_valid, encoder_ready, converted_valid;
  // Elements that are being converted.
  logic [$clog2(FloatStages+EncoderStages+3)-1:0] pending;

  always_comb begin
    read_format = in_move.transfer.source_format;
    converts = read_format != in_move.transfer.result_format;
    arriving = {plain_encoding(0, in_move.transfer.result_format), in_move};
    if (moves_floats(read_format, arriving.encoding)) {read_format, arriving.encoding.format} = {Int32, Int32};
    arriving.encoding.is_integer = read_format.kind == FORMAT_KIND_I32;
    operation = {VECTOR_OP_COPY, arriving.encoding.is_integer, Float32, Float32, read_format, Unchained};
    element = '0;
    if (in_valid && converts) begin
      element = unpack(read_format, in_bits[31:0]);
      if (!operation.is_integer) element = to_float(read_format, element);
    end
  end

  npu_float_lanes #(.HasAllOperations(0), .tag_t(lane_tag_t)) float_lanes (
      .clk, .reset, .table_write,
      .in_valid(in_valid && converts), .in_ready(lane_ready),
      .operation, .operands({64'b0, element}), .in_tag(arriving),
      .out_valid(lane_valid), .out_ready(encoder_ready), .results(computed_value),
      .third(), .out_tag(computed)
  );

  npu_encoder #(.HasFunctions(0), .tag_t(move_t)) encoder (
      .clk, .reset, .table_write, .functions(0),
      .in_valid(lane_valid), .in_ready(encoder_ready),
      .encoding(computed.encoding), .values(computed_value), .in_tag(computed.move),
      .out_valid(converted_valid), .out_ready, .bits(converted_bits), .out_tag(converted)
  );

  assign in_ready = converts ? lane_ready : pending == 0 && out_ready;
  assign out_valid = converted_valid || (in_valid && !converts && pending == 0);
  assign out_move = converted_valid ? converted : in_move;

  always_comb
    if (converted_valid) out_bits = converted_bits;
    else if (!in_move.transfer.broadcasts) out_bits = in_bits;
    else if (in_move.transfer.source_format.bits == 8) out_bits = {RowBytes{in_bits[7:0]}};
    else if (in_move.transfer.source_format.bits == 16) out_bits = {RowBytes / 2{in_bits[15:0]}};
    else out_bits = {RowBytes / 4{in_bits[31:0]}};

  always_ff @(posedge clk)
    if (reset) pending <= '0;
    else
      pending <= pending + $bits(pending)'(in_valid && converts && lane_ready) -
          $bits(pending)'(converted_valid && out_ready);
endmodule
