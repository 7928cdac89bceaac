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
  localparam int ProductBits = HasShifters ? NeuronBits + Reach - 1 : NeuronBits + CellWeightBits;
  typedef logic signed [ProductBits-1:0] product_t;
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

  // A shift cell negates by inverting, and leaves the 1 that completes it to the adder tree (N6).
  function automatic group_sum_t group_sum(int group);
    group_sum_t sum = '0;
    for (int n = 0; n < GroupSize; n++)
      if (group * GroupSize + n < Units) begin
        weight_t weight;
        neuron_t neuron, value;
        power_t power;
        product_t shifted;
        weight = weights[group*GroupSize+n];
        neuron = window[group*GroupSize+n];
        if (HasFixedWeights && !weights_are_power) {power, value} = {power_t'(neuron), neuron_t'(weight)};
        else {power, value} = {power_t'(weight), neuron};
        shifted = power.is_nonzero ? product_t'(value) << power.offset : '0;
        if (power.is_negative) shifted = ~shifted;
        if (!HasShifters) sum += group_sum_t'(weight) * group_sum_t'(neuron);
        else sum += group_sum_t'(shifted) + group_sum_t'(power.is_negative);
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
