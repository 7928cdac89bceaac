// The rows of accumulators (U3), and the cyclic accumulation into them (N8).
//
// Rows are spread over banks of SRAM. The matrix unit reads and writes one a cycle, and the output
// stage reads another unless it is in the same bank. A row that is on its way back to the SRAM is
// taken from the pipeline.
module npu_accumulators
  import npu_pkg::*;
  import npu_types::*;
  import npu_products::*;
(
    input logic clk,
    input logic reset,
    input update_t update,
    // A cycle after their update.
    input sum_t [Lanes-1:0] results,
    output slots_t finished,

    input logic drains,
    input accumulator_row_t drained_row,
    output logic drain_granted,
    // From the cycle after a grant until the next.
    output sum_t [Lanes-1:0] drained
);
  localparam int BankBits = $clog2(AccumulatorBanks);
  localparam int Words = (AccumulatorRows + AccumulatorBanks - 1) / AccumulatorBanks;
  localparam logic HasTwoRegisters = Accumulation == ACCUMULATION_TWO_REGISTER;
  typedef sum_t [Lanes-1:0] sums_t;
  typedef logic [BankBits-1:0] bank_t;
  typedef logic [index_bits(Words)-1:0] word_address_t;

  // The updates that are being added, that are in the registers, that are being written, and that
  // were written last. With one register, the second and the third are the same.
  update_t adding, registered, writing, written;
  sums_t first, second, totals, written_totals, held;
  sums_t outputs[AccumulatorBanks];
  logic is_seconds_turn, reads, was_granted;
  bank_t drained_bank;

  function automatic logic has_same_row(update_t earlier);
    return earlier.valid && earlier.row == adding.row;
  endfunction

  function automatic sums_t add(sums_t a, sums_t b);
    for (int lane = 0; lane < Lanes; lane++) a[lane] += b[lane];
    return a;
  endfunction

  function automatic sums_t row_so_far();
    if (!adding.accumulates) return '0;
    if (has_same_row(registered)) return HasTwoRegisters && is_seconds_turn ? second : first;
    if (has_same_row(writing)) return totals;
    if (has_same_row(written)) return written_totals;
    return outputs[bank_t'(adding.row)];
  endfunction

  // Results for one row that follow each other alternate between two registers, if there are two.
  always_ff @(posedge clk) begin
    {adding, registered, written} <= {update, adding, writing};
    if (adding.valid) begin
      logic continues;
      sums_t sums;
      continues = adding.accumulates && has_same_row(registered);
      sums = add(row_so_far(), results);
      is_seconds_turn <= !continues || !is_seconds_turn;
      if (HasTwoRegisters && continues && is_seconds_turn) second <= sums;
      else first <= sums;
      if (!continues) second <= '0;
    end
    if (writing.valid) written_totals <= totals;
    if (reset) {adding.valid, registered.valid, written.valid} <= '0;
  end

  if (HasTwoRegisters) begin : two_registers
    always_ff @(posedge clk) begin
      writing <= registered;
      if (registered.valid) totals <= add(first, second);
      if (reset) writing.valid <= 0;
    end
  end else begin : one_register
    assign {writing, totals} = {registered, first};
  end

  assign reads = update.valid && update.accumulates;
  assign drain_granted = drains && !(reads && bank_t'(update.row) == bank_t'(drained_row));
  assign drained = was_granted ? outputs[drained_bank] : held;
  assign finished = only(writing.valid && writing.last, writing.slot);

  for (genvar bank = 0; bank < AccumulatorBanks; bank++) begin : banks
    logic is_updated;

    assign is_updated = reads && bank_t'(update.row) == bank;

    npu_sram #(.Words(Words), .Width($bits(sums_t))) sram (
        .clk,
        .read(is_updated || (drains && bank_t'(drained_row) == bank)),
        .read_address(word_address_t'((is_updated ? update.row : drained_row) >> BankBits)),
        .read_data(outputs[bank]),
        .write(writing.valid && bank_t'(writing.row) == bank),
        .write_address(word_address_t'(writing.row >> BankBits)),
        .write_data(totals)
    );
  end

  always_ff @(posedge clk) begin
    {was_granted, drained_bank} <= {drain_granted, bank_t'(drained_row)};
    if (was_granted) held <= drained;
  end
endmodule
