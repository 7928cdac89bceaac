// Steps through the passes that an operand takes (N7, N9, N10), and starts again after the last.
//
// Fixed point has a pass for each part of each term. Power data has one for each span of exponents
// on each page of each term's table. Before its first, all pages are read once to find the lowest
// exponent, which is the operand's unit.
module npu_passes
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_products::*;
#(
    // Of fixed point, in one pass.
    parameter int PartBits = 8
) (
    input logic clk,
    input table_write_t table_write,
    input logic start,
    input format_t format,
    output logic valid,
    input logic next,
    // With `next`: on to the next term.
    input logic skip_term,
    output pass_t pass,
    output logic ends_term,
    output logic last
);
  typedef struct packed {
    format_t format;
    logic is_scanning;
    table_entry_t lowest;
    page_t page;
    // Of this page: the highest exponent that earlier passes covered, or the part of fixed point.
    table_entry_t covered;
    logic [1:0] part;
  } state_t;

  state_t state, next_state;
  table_entry_t [MatrixCodes-1:0] exponents;
  // The lowest exponent of this pass.
  table_entry_t base;
  logic reads_tables, ends_page;

  assign reads_tables = HasShifters && is_power(state.format);
  assign valid = !state.is_scanning;
  assign ends_term = ends_page && (!reads_tables ||
      is_last_page(state.format, state.page, MatrixCodes));
  assign last = ends_term && is_last_term(state.format, state.page);

  always_comb begin
    table_entry_t [MatrixCodes-1:0] least;
    logic [7:0] offset;
    int part_start;
    part_start = int'(state.part) * PartBits;
    ends_page = part_start + PartBits >= int'(state.format.bits);
    pass = '0;
    pass.format = state.format;
    pass.offset = 5'(int'(state.page.term) * int'(state.format.bits) + part_start);
    pass.is_signed = ends_page && state.format.is_signed;
    pass.page = state.page.index[1:0];
    pass.shift = 8'(part_start);
    {least, base, offset} = '0;
    if (reads_tables) begin
      for (int code = 0; code < MatrixCodes; code++)
        least[code] = signed'(exponents[code]) > state.covered ? exponents[code] : 127;
      for (int half = MatrixCodes / 2; half > 0; half /= 2)
        for (int n = 0; n < half; n++)
          if (signed'(least[n+half]) < signed'(least[n])) least[n] = least[n+half];
      base = least[0];
      ends_page = 1;
      pass.shift = base - state.lowest;
      for (int code = 0; code < MatrixCodes; code++) begin
        offset = exponents[code] - base;
        if (signed'(exponents[code]) > state.covered) begin
          pass.powers[code] = {1'b0, int'(offset) < Reach, index_bits(Reach)'(offset)};
          if (int'(offset) >= ExponentSpan) ends_page = 0;
        end
      end
    end
  end

  always_comb begin
    next_state = state;
    if (state.is_scanning && base < state.lowest) next_state.lowest = base;
    if (next && !ends_page && !skip_term) begin
      next_state.covered = base + table_entry_t'(ExponentSpan - 1);
      if (!reads_tables) next_state.part++;
    end else if (next || state.is_scanning) begin
      if (skip_term && next) next_state.page.index = 4'(pages_of(state.format, MatrixCodes)) - 1;
      next_state.page = next_page(state.format, next_state.page, MatrixCodes);
      {next_state.covered, next_state.part} = {ZeroEntry, 2'd0};
      next_state.is_scanning &= next_state.page != '0;
    end
    if (start)
      next_state = '{
          format: format, is_scanning: HasShifters && is_power(format), lowest: 127,
          page: '0, covered: ZeroEntry, part: 0
      };
  end

  if (HasShifters) begin : tables
    npu_coding_table #(.Codes(MatrixCodes)) coding_table (
        .clk, .table_write, .read(start || next || state.is_scanning),
        .format(next_state.format), .page(next_state.page), .exponents
    );
  end else begin : no_tables
    assign exponents = '0;
  end

  always_ff @(posedge clk) state <= next_state;
endmodule
