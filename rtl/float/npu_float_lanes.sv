// Lanes that each have one multiply-add, and all do the same (U5, U6).
//
// The pipeline is a ring of four stages: operands are picked in the first, and the multiply-add has
// the other three. Most operations go round once. Power operands first take a lap for each page of
// each term, and npu_microcode has the laps of the slow operations. A vector carries its registers
// with it, so four are on their way at a time, and they leave in order.
module npu_float_lanes
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
  import npu_formats::*;
  import npu_microcode::*;
  import npu_alu::*;
  import npu_operations::*;
#(
    parameter int Width = 1,
    // Without it, the lanes only copy and multiply-add.
    parameter logic HasAllOperations = 1,
    parameter logic HasPowerOperands = 1,
    parameter type tag_t = logic
) (
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input logic in_valid,
    output logic in_ready,
    input operation_t operation,
    // Unpacked, and as float32 unless they are power data or the operation is on integers.
    input word_t [2:0][Width-1:0] operands,
    input tag_t in_tag,
    output logic out_valid,
    input logic out_ready,
    output word_t [Width-1:0] results,
    // The first lane's third operand, as float32.
    output word_t third,
    output tag_t out_tag
);
  localparam int Registers = HasAllOperations ? 8 : 4, Last = FloatStages - 1;
  // In place of an operand's number, once all are float32.
  localparam logic [1:0] Computing = 3;

  typedef word_t [Registers-1:0] registers_t;

  typedef struct packed {
    operation_t operation;
    // The operand and the page that this lap decodes, or else its step.
    logic [1:0] operand;
    page_t page;
    logic [5:0] step;
    // This one included.
    logic [8:0] laps;
    tag_t tag;
  } control_t;

  logic [Last:0] valid;
  control_t [Last:0] control;
  step_t [Last:0] steps;
  registers_t [Width-1:0] picking, multiplying, adding, rounding;
  float_t [Width-1:0] a, b, c, sums;
  exponent_t [Width-1:0] scale;
  word_t [FloatStages-1:0][Width-1:0] totals;
  table_entry_t [ConverterCodes-1:0] exponents;
  control_t arriving, entering;
  logic advance, returns, leaves, enters;

  function automatic logic [1:0] next_power_operand(operation_t own, int first);
    for (int n = 0; n < 3; n++)
      if (HasPowerOperands && n >= first && is_power(own.formats[n])) return 2'(n);
    return Computing;
  endfunction

  function automatic control_t next_lap(control_t now);
    control_t next = now;
    next.laps--;
    if (now.operand == Computing) begin
      next.step++;
    end else begin
      next.page = next_page(now.operation.formats[now.operand], now.page, ConverterCodes);
      if (next.page == '0) next.operand = next_power_operand(now.operation, int'(now.operand) + 1);
    end
    return next;
  endfunction

  // Terms are added up in T, from +0, and the last sum replaces the operand.
  function automatic step_t step_for(control_t now);
    register_t operand = register_t'(now.operand);
    if (now.operand != Computing) begin
      logic is_last;
      is_last = next_page(now.operation.formats[now.operand], now.page, ConverterCodes) == '0;
      return {ADD_TERM, is_last ? operand : T, r(operand), k(One), now.page == '0 ? k(Zero) : r(T)};
    end
    if (HasAllOperations) return step_of(now.operation.op, now.operation.is_integer, int'(now.step));
    if (now.operation.op == VECTOR_OP_COPY) return alu(OPERATION, X, X, X);
    return fma(X, r(X), r(Y), r(Z));
  endfunction

  function automatic logic multiplies(step_t step);
    return step.action inside {MULTIPLY_ADD, SCALED_MULTIPLY_ADD, ADD_TERM};
  endfunction

  function automatic float_t pick(registers_t registers, source_t source);
    float_t value = registers[$clog2(Registers)'(source.index)];
    if (source.is_constant) return source.value;
    return {(value[31] && !source.is_absolute) != source.is_negated, value[30:0]};
  endfunction

  // A term whose code is on another page adds nothing in this lap.
  function automatic float_t term_of(word_t word);
    logic [7:0] term = word[8*control[0].page.term+:8];
    format_t format = control[0].operation.formats[control[0].operand];
    float_t value = magnitude_of(format, exponents[term[$clog2(ConverterCodes)-1:0]]);
    if (term[6:$clog2(ConverterCodes)] != control[0].page.index) return MinusZero;
    return term[7] ? negate(value) : value;
  endfunction

  function automatic registers_t after_alu(int lane);
    registers_t registers = multiplying[lane];
    outcome_t outcome = execute(steps[1].action, control[1].operation.op,
                                control[1].operation.is_integer, a[lane], b[lane], c[lane]);
    registers[$clog2(Registers)'(steps[1].result)] = outcome.result;
    if (steps[1].action == DIVIDE_BIT) registers[2] = {c[lane][30:0], outcome.quotient_bit};
    return registers;
  endfunction

  function automatic registers_t after_lap(int lane);
    registers_t registers = rounding[lane];
    if (multiplies(steps[Last])) registers[$clog2(Registers)'(steps[Last].result)] = sums[lane];
    return registers;
  endfunction

  function automatic word_t result_of(int lane);
    return multiplies(steps[Last]) ? sums[lane] : rounding[lane][0];
  endfunction

  // A total that is leaving the last stage comes straight from there.
  function automatic registers_t first_registers(int lane);
    registers_t registers = registers_t'({operands[2][lane], operands[1][lane], operands[0][lane]});
    chain_t leaving = control[Last].operation.chain;
    word_t total = totals[operation.chain.turn][lane];
    if (leaves && !leaving.ends && leaving.turn == operation.chain.turn) total = result_of(lane);
    if (operation.chain.continues) registers[operation.op == VECTOR_OP_MUL_ADD ? 2 : 1] = total;
    return registers;
  endfunction

  always_comb begin
    arriving = '0;
    arriving.operation = operation;
    arriving.operand = next_power_operand(operation, 0);
    arriving.laps = HasAllOperations ? 9'(laps_of(operation.op, operation.is_integer)) : 1;
    if (HasPowerOperands)
      for (int n = 0; n < 3; n++) arriving.laps += 9'(power_laps(operation.formats[n]));
    arriving.tag = in_tag;
  end

  assign advance = !out_valid || out_ready;
  assign returns = valid[Last] && control[Last].laps != 1;
  assign leaves = valid[Last] && !returns;
  assign enters = in_valid && in_ready;
  assign entering = returns ? next_lap(control[Last]) : arriving;

  // A vector may not overtake another, nor take a total that is still being made.
  always_comb begin
    in_ready = advance && !returns;
    for (int stage = 0; stage < Last; stage++) begin
      chain_t chain;
      chain = control[stage].operation.chain;
      if (valid[stage] && (control[stage].laps > arriving.laps ||
          (operation.chain.continues && !chain.ends && chain.turn == operation.chain.turn)))
        in_ready = 0;
    end
  end

  if (HasPowerOperands) begin : tables
    npu_coding_table #(.Codes(ConverterCodes)) coding_table (
        .clk, .table_write,
        .read((enters || (advance && returns)) && entering.operand != Computing),
        .format(entering.operation.formats[entering.operand]), .page(entering.page), .exponents
    );
  end else begin : no_tables
    assign exponents = '0;
  end

  npu_multiply_add #(.Width(Width)) multiply_add (
      .clk, .advance, .valid(valid[1] && multiplies(steps[1])), .a, .b, .c, .scale, .result(sums)
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      valid <= {valid[Last-1:0], returns || enters};
      out_valid <= leaves && control[Last].operation.chain.ends;
      for (int stage = Last; stage > 0; stage--)
        if (valid[stage-1]) {control[stage], steps[stage]} <= {control[stage-1], steps[stage-1]};

      if (returns || enters) begin
        {control[0], steps[0]} <= {entering, step_for(entering)};
        for (int n = 0; n < Width; n++)
          if (returns) picking[n] <= after_lap(n);
          else picking[n] <= first_registers(n);
      end

      if (valid[0]) begin
        multiplying <= picking;
        for (int n = 0; n < Width; n++) begin
          if (HasPowerOperands && steps[0].action == ADD_TERM)
            a[n] <= term_of(pick(picking[n], steps[0].a));
          else a[n] <= pick(picking[n], steps[0].a);
          b[n] <= pick(picking[n], steps[0].b);
          c[n] <= pick(picking[n], steps[0].c);
          scale[n] <= HasAllOperations && steps[0].action == SCALED_MULTIPLY_ADD ?
              exponent_t'(picking[n][Registers-1]) : '0;
        end
      end

      if (valid[1])
        if (HasAllOperations && !multiplies(steps[1]))
          for (int n = 0; n < Width; n++) adding[n] <= after_alu(n);
        else adding <= multiplying;

      if (valid[2]) rounding <= adding;

      if (leaves) begin
        {out_tag, third} <= {control[Last].tag, rounding[0][2]};
        for (int n = 0; n < Width; n++)
          if (control[Last].operation.chain.ends) results[n] <= result_of(n);
          else totals[control[Last].operation.chain.turn][n] <= result_of(n);
      end
    end
    if (reset) {valid, out_valid} <= '0;
  end
endmodule
