// Clamps a vector of results, applies its function (U9), converts it and packs it (N4, N5).
//
// The pipeline is a ring of five stages: one looks up the function's segment, three are its
// multiply-add, and the last converts. Power data goes round once for each page of each term, and
// the multiply-add then takes each term out of what is left.
module npu_encoder
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
  import npu_formats::*;
  import npu_operations::*;
  import npu_power_rounding::*;
#(
    parameter int Width = 1,
    parameter logic HasFunctions = 1,
    parameter type tag_t = logic
) (
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input piecewise_t [FunctionRegisters-1:0] functions,
    input logic in_valid,
    output logic in_ready,
    input encoding_t encoding,
    input word_t [Width-1:0] values,
    input tag_t in_tag,
    output logic out_valid,
    input logic out_ready,
    output row_t bits,
    output tag_t out_tag
);
  localparam int Last = EncoderStages - 1;

  typedef struct packed {
    // Cleared after the first lap.
    logic [1:0] function_register;
    format_t format;
    page_t page;
    // This one included.
    logic [7:0] laps;
    tag_t tag;
  } control_t;

  // What a lane carries round.
  typedef struct packed {
    // An integer that the clamp left alone is not rounded.
    logic is_exact;
    // That integer, or the terms so far.
    word_t word;
    neighbours_t neighbours;
  } progress_t;

  typedef struct packed {
    progress_t progress;
    // What is left to convert is the sum of these.
    float_t value, addend;
  } lane_t;

  logic [Last:0] valid;
  control_t [Last:0] control;
  lane_t [Width-1:0] lanes;
  progress_t [Last:1][Width-1:0] progress;
  float_t [Width-1:0] a, b, c, sums, rests;
  word_t [Width-1:0] words;
  format_t out_format;
  table_entry_t [ConverterCodes-1:0] exponents;
  control_t arriving;
  logic advance, returns;

  function automatic lane_t clamped(word_t value);
    lane_t lane = {progress_t'(0), value, MinusZero};
    if (encoding.is_integer) begin
      integer_t exact;
      exact = integer_t'(signed'(value));
      lane.value = from_integer(64'(exact), 0);
      lane.progress.word = value;
      lane.progress.is_exact = encoding.format.kind == FORMAT_KIND_I32 &&
          encoding.function_register == 0 &&
          (is_nan(encoding.low) || exact >= to_integer(encoding.low, 0, ROUNDING_CEIL)) &&
          (is_nan(encoding.high) || exact <= to_integer(encoding.high, 0, ROUNDING_FLOOR));
    end
    lane.value = clamp(lane.value, encoding.low, encoding.high);
    return lane;
  endfunction

  // As in float32, a product that is too small counts as zero, and not as negative.
  function automatic logic [$clog2(Segments)-1:0] segment_of(float_t x, logic signed [15:0] stated,
                                                             logic signed [15:0] first);
    exponent_t point =
        exponent_t'(saturate(integer_t'(stated), -integer_t'(MostPoint), integer_t'(MostPoint)));
    logic vanishes = (x & ~MinusZero) <= power_of_two(-150 - point);
    integer_t index = vanishes ? 0 : to_integer(x, point, ROUNDING_FLOOR);
    return $clog2(Segments)'(saturate(index - integer_t'(first), 0, integer_t'(Segments) - 1));
  endfunction

  // The operands of each lane's multiply-add.
  function automatic float_t [2:0][Width-1:0] function_operands(piecewise_t piecewise);
    float_t [2:0][Width-1:0] operands;
    for (int n = 0; n < Width; n++) begin
      logic [$clog2(Segments)-1:0] segment;
      operands[0][n] = clamp(lanes[n].value, negate(Greatest), Greatest);
      segment = segment_of(operands[0][n], piecewise.point, piecewise.first);
      operands[1][n] = piecewise.slopes[segment];
      operands[2][n] = piecewise.intercepts[segment];
    end
    return operands;
  endfunction

  // Searches one page, and after a term's last takes that term. Zero has no sign.
  function automatic lane_t with_page(progress_t own, float_t rest);
    format_t format = control[Last].format;
    page_t page = control[Last].page;
    normal_t x = in_table_units(format, rest);
    neighbours_t best = search(own.neighbours, x.exponent, page.index, exponents);
    level_t level = goes_up(format.rounding, best, x) ?
        best.above : best.below;
    float_t magnitude = magnitude_of(format, level.exponent);
    logic is_negative = less(rest, Zero) && !is_zero(magnitude);
    lane_t lane = {own, rest, MinusZero};
    lane.progress.neighbours = best;
    if (is_last_page(format, page, ConverterCodes)) begin
      lane.progress.neighbours = '0;
      lane.progress.word[8*page.term+:8] = {is_negative, level.code};
      lane.addend = is_negative ? magnitude : negate(magnitude);
    end
    return lane;
  endfunction

  function automatic control_t next_lap(control_t now);
    now.function_register = 0;
    now.page = next_page(now.format, now.page, ConverterCodes);
    now.laps--;
    return now;
  endfunction

  assign arriving = '{
      function_register: encoding.function_register,
      format: encoding.format,
      page: '0,
      laps: is_power(encoding.format) ? power_laps(encoding.format) : 1,
      tag: in_tag
  };
  assign advance = !out_valid || out_ready;
  assign returns = valid[Last] && control[Last].laps != 1;

  // A vector may not overtake another.
  always_comb begin
    in_ready = advance && !returns;
    for (int stage = 0; stage < Last; stage++)
      if (valid[stage] && control[stage].laps > arriving.laps) in_ready = 0;
  end

  npu_coding_table #(.Codes(ConverterCodes)) coding_table (
      .clk, .table_write,
      .read(advance && valid[Last-1] && is_power(control[Last-1].format)),
      .format(control[Last-1].format), .page(control[Last-1].page), .exponents
  );

  npu_multiply_add #(.Width(Width)) multiply_add (
      .clk, .advance, .valid(valid[1]), .a, .b, .c, .scale('0), .result(sums)
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      valid <= {valid[Last-1:0], returns || (in_valid && in_ready)};
      out_valid <= valid[Last] && !returns;
      for (int stage = Last; stage > 0; stage--)
        if (valid[stage-1]) control[stage] <= control[stage-1];
      for (int stage = Last; stage > 1; stage--)
        if (valid[stage-1]) progress[stage] <= progress[stage-1];

      if (in_valid && in_ready) begin
        control[0] <= arriving;
        for (int n = 0; n < Width; n++) lanes[n] <= clamped(values[n]);
      end

      if (valid[0]) begin
        for (int n = 0; n < Width; n++)
          {progress[1][n], a[n], b[n], c[n]} <= {lanes[n].progress, lanes[n].value, One, lanes[n].addend};
        if (HasFunctions && control[0].function_register != 0)
          {c, b, a} <= function_operands(functions[int'(control[0].function_register)-1]);
      end

      if (valid[Last-1]) rests <= sums;

      if (returns) control[0] <= next_lap(control[Last]);
      if (valid[Last] && !returns) {out_tag, out_format} <= {control[Last].tag, control[Last].format};
      if (valid[Last])
        for (int n = 0; n < Width; n++)
          if (is_power(control[Last].format)) begin
            lane_t lane;
            lane = with_page(progress[Last][n], rests[n]);
            if (returns) lanes[n] <= lane;
            else words[n] <= lane.progress.word;
          end else if (progress[Last][n].is_exact) words[n] <= progress[Last][n].word;
          else words[n] <= from_float(control[Last].format, rests[n]);
    end
    if (reset) {valid, out_valid} <= '0;
  end

  always_comb begin
    bits = '0;
    if (out_valid)
      for (int n = 0; n < Width; n++)
        bits |= row_t'(pack(out_format, words[n])) << bits_of(out_format, length_t'(n));
  end
endmodule
