// One output channel: `units` cells and their adder tree (U1).
//
// A cell has two weight registers, so that the next block loads while this one works, and one place
// of the window register. The four stages take in the neurons, add up the products in groups, add
// up the groups, and apply the pass's shift (N9).
module npu_slave
  import npu_pkg::*;
  import npu_types::*;
  import npu_products::*;
(
    input logic clk,
    input logic fills,
    input weight_t [Units-1:0] new_weights,

    // For the first stage.
    input logic gathers,
    input logic swaps,
    input feed_t [Units-1:0] feeds,
    input neuron_t [Units-1:0] broadcast,
    input neuron_t [Runs-1:0] own_channel,
    // For the second.
    input logic multiplies,
    input logic weights_are_power,
    // For the last. A slave that is not in use gives zero.
    input logic is_used,
    input logic [8:0] shift,
    output sum_t result
);
  localparam int GroupSize = 8, Groups = (Units + GroupSize - 1) / GroupSize;
  // A shift cell gives the adder tree one row, and a multiplier one for each digit of its weight.
  localparam int Digits = HasShifters ? 1 : CellWeightBits / 2 + 1;
  localparam int RowWidth = NeuronBits + (HasShifters ? Reach - 1 : 1);
  localparam int ProductBits = HasShifters ? RowWidth : NeuronBits + CellWeightBits;
  typedef logic signed [RowWidth-1:0] multiple_t;
  typedef struct packed {
    logic is_negated;
    multiple_t multiple;
  } tree_row_t;
  typedef logic signed [RowWidth+$clog2(GroupSize)-1:0] rows_sum_t;
  typedef logic signed [ProductBits+$clog2(GroupSize)-1:0] group_sum_t;
  typedef logic signed [ProductBits+$clog2(Units)-1:0] total_t;

  weight_t [Units-1:0] spare, weights;
  neuron_t [Units-1:0] window;
  group_sum_t [Groups-1:0] group_sums;
  total_t total;

  function automatic neuron_t next_neuron(int unit);
    case (feeds[unit])
      KEEP: return window[unit];
      BROADCAST: return broadcast[unit];
      SLIDE_BY_ONE: return window[(unit+1)%Units];
      SLIDE_BY_TWO: return window[(unit+2)%Units];
      default: return own_channel[feeds[unit][1:0]];
    endcase
  endfunction

  // N6. The fixed-point operand is shifted by the power.
  function automatic tree_row_t shift_cell(weight_t weight, neuron_t neuron);
    logic swaps_roles = HasFixedWeights && !weights_are_power;
    power_t power = swaps_roles ? power_t'(neuron) : power_t'(weight);
    neuron_t value = swaps_roles ? neuron_t'(weight) : neuron;
    multiple_t shifted = multiple_t'(value) << power.offset;
    return {power.is_negative, power.is_nonzero ? shifted : multiple_t'(0)};
  endfunction

  // N10. Booth's recoding takes two bits of the weight as one digit from -2 to 2. The last digit is
  // 1 for a part that is not signed and has its top bit set, and else 0.
  function automatic tree_row_t multiplier_cell(weight_t weight, neuron_t neuron, int digit);
    logic [2:0] bits = 3'({weight, 1'b0} >> (2 * digit));
    multiple_t once = multiple_t'(neuron), zero = '0;
    if (digit == Digits - 1) return {1'b0, bits[1:0] == 2'b01 ? once : zero};
    return {bits[2], bits[1] != bits[0] ? once : bits[2] != bits[1] ? once << 1 : zero};
  endfunction

  // A row is negated by inverting it and adding 1. Its sign bit is inverted once more, which makes
  // it positive and spares the tree its sign extension, and a constant takes that bias out again.
  function automatic group_sum_t group_sum(int group);
    localparam logic [RowWidth-1:0] Bias = RowWidth'(1) << (RowWidth - 1);
    group_sum_t sum = '0;
    for (int digit = 0; digit < Digits; digit++) begin
      rows_sum_t rows;
      rows = '0;
      for (int unit = group * GroupSize; unit < (group + 1) * GroupSize && unit < Units; unit++) begin
        tree_row_t row;
        logic [RowWidth-1:0] biased;
        if (HasShifters) row = shift_cell(weights[unit], window[unit]);
        else row = multiplier_cell(weights[unit], window[unit], digit);
        biased = row.multiple ^ {RowWidth{row.is_negated}} ^ Bias;
        rows += rows_sum_t'(biased) + rows_sum_t'(row.is_negated) - rows_sum_t'(Bias);
      end
      sum += group_sum_t'(rows) << (2 * digit);
    end
    return sum;
  endfunction

  function automatic total_t sum_of_groups();
    total_t sum = '0;
    for (int group = 0; group < Groups; group++) sum += total_t'(signed'(group_sums[group]));
    return sum;
  endfunction

  always_ff @(posedge clk) begin
    if (fills) spare <= new_weights;
    if (swaps) weights <= spare;
    if (gathers) for (int unit = 0; unit < Units; unit++) window[unit] <= next_neuron(unit);
    if (multiplies) for (int group = 0; group < Groups; group++) group_sums[group] <= group_sum(group);
    total <= sum_of_groups();
    // A multiplier's parts lie a multiple of 4 bits apart.
    result <= is_used ? sum_t'(total) << (HasShifters ? shift : shift & 9'b0_0001_1100) : '0;
  end
endmodule
