// What the parts of the matrix unit exchange (U1 to U4, N6 to N10).
package npu_products;
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;

  localparam logic HasShifters = Cell == CELL_SHIFT;
  localparam logic HasFixedWeights = !HasShifters || PowerOperand == POWER_OPERAND_EITHER;
  // Of a fixed-point weight, in one pass.
  localparam int CellWeightBits = Cell == CELL_INT4 ? 4 : 8;
  // The exponents that a cell can shift by (N9). Any more would leave the accumulator.
  localparam int Reach = ExponentSpan < AccumulatorBits ? ExponentSpan : AccumulatorBits;
  // A gather reads at most so many contiguous runs in a cycle (T4).
  localparam int Runs = 4;
  // The neurons that the master sends out in a cycle.
  localparam int Neurons = Units > Lanes ? Units : Lanes;

  // A power term within one span: zero, or 2^offset with a sign.
  typedef struct packed {
    logic is_negative, is_nonzero;
    logic [index_bits(Reach)-1:0] offset;
  } power_t;

  // What a cell holds of each operand: a power_t, or an integer with a bit more than its part has,
  // since only a highest part is signed. Where both are powers, the neuron comes as an integer.
  localparam int WeightBits = !HasFixedWeights ? $bits(power_t) : CellWeightBits + 1;
  localparam int NeuronBits = HasShifters && Reach > 8 ? Reach + 1 : 9;
  typedef logic signed [WeightBits-1:0] weight_t;
  typedef logic signed [NeuronBits-1:0] neuron_t;

  // What one pass takes of each element of an operand (N7).
  typedef struct packed {
    format_t format;
    // Its first bit within the element.
    logic [4:0] offset;
    // For fixed point.
    logic is_signed;
    // For power data: the page of codes that it looks up, and what each of them means.
    logic [1:0] page;
    power_t [MatrixCodes-1:0] powers;
    // The weight of its parts in the operand's unit, applied once after the adder tree.
    logic [7:0] shift;
  } pass_t;

  function automatic power_t power_part(pass_t pass, logic [15:0] bits);
    logic [7:0] term = unpack_term(pass.format, bits);
    power_t power = pass.powers[term[$clog2(MatrixCodes)-1:0]];
    power.is_negative = term[7];
    power.is_nonzero &= term[6:$clog2(MatrixCodes)] == pass.page;
    return power;
  endfunction

  // An element of a filter, which is flattened by row, column and channel (U2).
  typedef struct packed {
    logic [15:0] row, column;
    logic [ExtentBits-1:0] channel;
  } tap_t;

  // How a filter falls into runs that are contiguous in the neuron buffer. Where the taps of a
  // kernel row lie end to end they make one run, as if the kernel had one column of more channels.
  typedef struct packed {
    logic [15:0] runs_in_row, taps_in_run;
    logic [ExtentBits-1:0] run_length;
  } filter_t;

  // `count` elements on, which must not pass the end of the run.
  function automatic tap_t advance(filter_t filter, tap_t tap, logic [ExtentBits-1:0] count);
    if (count != filter.run_length - tap.channel) return {tap.row, tap.column, tap.channel + count};
    if (tap.column + 1 != filter.runs_in_row) return {tap.row, tap.column + 16'd1, ExtentBits'(0)};
    return {tap.row + 16'd1, 16'd0, ExtentBits'(0)};
  endfunction

  // A number of cells in a slave, or of neurons.
  typedef logic [$clog2(Neurons):0] cells_t;

  // One pass of one weight block, to be loaded and then taken over the data block.
  typedef struct packed {
    matrix_t instruction;
    slot_t slot;
    filter_t filter;
    // Its first element, as a tap and among the instruction's weights.
    tap_t tap;
    logic [ExtentBits-1:0] start;
    cells_t size;
    pass_t weights;
    logic first, last;
    // Whether all of the instruction is masked out. One pass still clears its accumulators.
    logic is_void;
  } block_t;

  // The element and the term that a cell has. Terms that lie side by side (U10) each have a
  // stretch of `size` cells.
  typedef struct packed {
    logic is_used;
    logic [1:0] term;
    cells_t element;
  } share_t;

  function automatic share_t share_of(int unit, cells_t size, logic [2:0] terms_side_by_side);
    share_t share = {1'b0, 2'd0, cells_t'(unit)};
    for (int term = 1; term < 4; term++)
      if (term < int'(terms_side_by_side) && share.element >= size) begin
        share.element -= size;
        share.term++;
      end
    share.is_used = share.element < size;
    return share;
  endfunction

  function automatic logic [2:0] terms_side_by_side(matrix_t instruction);
    return instruction.side_by_side ? instruction.weights_format.terms : 1;
  endfunction

  // Where a cell's next neuron comes from. The last three are for depthwise mode (U4).
  typedef enum logic [2:0] {
    KEEP,
    BROADCAST,
    SLIDE_BY_ONE,
    SLIDE_BY_TWO,
    // And the three codes after it, for the other runs.
    OWN_CHANNEL
  } feed_t;

  // One addition to a row of accumulators.
  typedef struct packed {
    logic valid;
    accumulator_row_t row;
    // If not, the row starts from zero.
    logic accumulates;
    logic last;
    slot_t slot;
  } update_t;

  // One micro-operation, which the master sends to all slaves (I2).
  typedef struct packed {
    // Whether it starts on the next weight block.
    logic swaps;
    logic weights_are_power;
    feed_t [Units-1:0] feeds;
    // The slaves in use.
    cells_t lanes;
    logic [8:0] shift;
    // Valid once the whole window is gathered.
    update_t update;
  } micro_operation_t;

  // The cycles from a micro-operation to its slaves' results.
  localparam int SlaveStages = 4;
endpackage
