// Puts each instruction word together, and works out what its unit and the dependency check need:
// the interval of each operand (I3), and which axes join into runs (T3, T7). It takes one axis a
// cycle, from the innermost outward.
module npu_decoder
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_boxes::*;
  import npu_footprints::*;
(
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input logic [8*InstructionAlignment-1:0] piece,
    output logic out_valid,
    input logic out_ready,
    // Its slot is left for the queue to fill in.
    output command_t command,
    output unit_t unit,
    output footprint_t footprint,
    // Such an instruction is dropped.
    output logic unsupported,
    output logic idle
);
  localparam int MostPieces = $bits(instruction_t) / $bits(piece);

  // A run, and whether the next axis may still join it.
  typedef struct packed {
    run_t run;
    logic is_open;
  } joining_t;
  localparam joining_t Unjoined = '{run: '{length: 1, axes: 0, broadcast: 0}, is_open: 1};

  logic [MostPieces-1:0][$bits(piece)-1:0] pieces;
  logic [$clog2(MostPieces+1)-1:0] gathered;
  logic is_whole, takes_word, measuring, hands_on;
  instruction_t instruction;
  boxes_t boxes;
  box_t dram_box;
  logic [1:0] axis;
  // For each box: the offset of its last element, and whether it has any.
  place_t [3:0] reaches, next_reaches;
  logic [3:0] is_empty, next_is_empty;
  joining_t common, next_common, dram, next_dram;

  function automatic logic is_supported(vector_t i);
    if (i.opcode == OPCODE_VECTOR) return !(i.op inside {VECTOR_OP_SIN, VECTOR_OP_COS});
    return int'(i.opcode) < Opcodes && !(i.opcode inside {OPCODE_SEND, OPCODE_RECEIVE});
  endfunction

  function automatic unit_t unit_of(opcode_t opcode);
    case (opcode)
      OPCODE_LOAD, OPCODE_LOAD_ROWS: return UNIT_LOAD;
      OPCODE_STORE, OPCODE_STORE_ROWS: return UNIT_STORE;
      OPCODE_MATRIX: return UNIT_MATRIX;
      OPCODE_OUTPUT: return UNIT_OUTPUT;
      default: return UNIT_VECTOR;
    endcase
  endfunction

  // An axis joins if each box goes on contiguously along it, or stays broadcast. DRAM cannot
  // broadcast: it reads the element again.
  function automatic joining_t with_axis(joining_t now, boxes_t own, count_t extent);
    joining_t next = now;
    for (int n = 0; n < 4; n++) begin
      if (now.run.length == 1)
        next.run.broadcast[n] = own[n].steps[axis] == 0 && own[n].memory != MEMORY_DRAM;
      if (own[n].steps[axis] != (next.run.broadcast[n] ? '0 :
          place_t'(now.run.length) * place_t'(element_bits(own[n].format))))
        next.is_open = 0;
    end
    next.run.length = now.run.length * extent;
    next.run.axes[axis] = 1;
    if (extent == 1) return now;
    return next.is_open ? next : {now.run, 1'b0};
  endfunction

  function automatic footprint_t footprint_of();
    footprint_t own = '0;
    vector_t as_vector = vector_t'(instruction);
    output_t as_output = output_t'(instruction);
    logic [1:0] function_register = as_vector.opcode == OPCODE_VECTOR ? as_vector.function_register :
        as_output.opcode == OPCODE_OUTPUT ? as_output.function_register : 0;
    own.is_matrix = opcode_of(instruction) == OPCODE_MATRIX;
    for (int n = 0; n < 4; n++)
      if (has_addresses(boxes[n].memory)) begin
        place_t last;
        last = boxes[n].place + next_reaches[n] + place_t'(element_bits(boxes[n].format)) - 1;
        own.intervals[n] = {next_is_empty[n] ? MEMORY_NONE : boxes[n].memory,
                            address_t'(boxes[n].place >> 3), address_t'(last >> 3)};
        if (is_power(boxes[n].format)) own.registers_read[4'(boxes[n].format.table_register)] = 1;
      end
    if (function_register != 0) own.registers_read[TableRegisters+int'(function_register)-1] = 1;
    own.registers_written = registers_in(own.intervals[Result]);
    return own;
  endfunction

  assign is_whole = gathered != 0 &&
      int'(gathered) * InstructionAlignment == bytes_of(opcode_of(instruction_t'(pieces)));
  assign hands_on = measuring && axis == 0 && (!out_valid || out_ready);
  assign takes_word = is_whole && (!measuring || hands_on);
  assign in_ready = !is_whole || takes_word;
  assign unsupported = takes_word && !is_supported(vector_t'(pieces));
  assign idle = gathered == 0 && !measuring && !out_valid;

  always_comb begin
    {next_reaches, next_is_empty, next_common, next_dram} = {reaches, is_empty, common, dram};
    if (measuring) begin
      for (int n = 0; n < 4; n++) begin
        next_reaches[n] += (place_t'(boxes[n].extents[axis]) - 1) * boxes[n].steps[axis];
        next_is_empty[n] |= boxes[n].extents[axis] == 0;
      end
      next_common = with_axis(common, boxes, boxes[Result].extents[axis]);
      next_dram = with_axis(dram, boxes_t'(dram_box), dram_box.extents[axis]);
    end
  end

  always_ff @(posedge clk) begin
    if (takes_word) gathered <= '0;
    if (in_valid && in_ready) begin
      if (takes_word) pieces[0] <= piece;
      else pieces[gathered] <= piece;
      gathered <= takes_word ? 1 : gathered + 1;
    end

    if (measuring && axis != 0) begin
      {reaches, is_empty, common, dram} <= {next_reaches, next_is_empty, next_common, next_dram};
      axis <= axis - 1;
    end
    if (out_ready) out_valid <= 0;
    if (hands_on) begin
      {measuring, out_valid} <= 2'b01;
      command <= '{instruction: instruction, slot: 0, run: next_common.run, dram_run: next_dram.run};
      unit <= unit_of(opcode_of(instruction));
      footprint <= footprint_of();
    end

    if (takes_word) begin
      boxes_t own;
      own = boxes_of(pieces);
      measuring <= !unsupported;
      instruction <= pieces;
      boxes <= own;
      dram_box <= as_bits(own[Source].memory == MEMORY_DRAM ? own[Source] : own[Result]);
      {axis, reaches, is_empty, common, dram} <= {2'd3, $bits(reaches)'(0), 4'b0, Unjoined, Unjoined};
    end
    if (reset) {gathered, measuring, out_valid} <= '0;
  end
endmodule
