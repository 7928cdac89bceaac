// The matrix unit (U1 to U4): a master and `lanes` slaves.
//
// Each weight block goes to the weight port and to the master, which run side by side. They meet at
// the slaves: the master's first micro-operation waits until the block is loaded, and then frees
// the spare registers for the next. From there on nothing stalls.
module npu_matrix_unit
  import npu_pkg::*;
  import npu_types::*;
  import npu_products::*;
(
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    // The master's ports, and then those for weights.
    output row_request_t [Runs+WeightPorts-1:0][1:0] requests,
    input logic [Runs+WeightPorts-1:0][1:0] granted,
    input row_t [Runs+WeightPorts-1:0][1:0] rows,
    output update_t update,
    // A cycle after their update.
    output sum_t [Lanes-1:0] results
);
  block_t block, next_block;
  logic has_block, port_ready, has_room, has_next_block, master_ready;

  npu_weight_blocks weight_blocks (
      .clk, .reset, .table_write, .in_valid, .in_ready, .command,
      .out_valid(has_block), .out_ready(port_ready && has_room), .block
  );

  // The weight port runs ahead of the master.
  npu_skid_buffer #(.item_t(block_t)) loading (
      .clk, .reset, .in_valid(has_block && port_ready), .in_ready(has_room), .in(block),
      .out_valid(has_next_block), .out_ready(master_ready), .out(next_block)
  );

  logic [Lanes-1:0] fills;
  weight_t [WeightPorts-1:0][Units-1:0] weights;
  neuron_t [Neurons-1:0] neurons;
  neuron_t [Lanes-1:0][Runs-1:0] channels;
  logic is_loaded, has_operation, may_gather, gathers;
  micro_operation_t operation;
  // In the slaves' later stages.
  micro_operation_t [SlaveStages-1:1] later;

  assign may_gather = !operation.swaps || is_loaded;
  assign gathers = has_operation && may_gather;
  assign update = later[SlaveStages-1].update;

  npu_weight_port weight_port (
      .clk, .reset, .in_valid(has_block && has_room), .in_ready(port_ready), .in_block(block),
      .requests(requests[Runs+:WeightPorts]), .granted(granted[Runs+:WeightPorts]),
      .rows(rows[Runs+:WeightPorts]),
      .fills, .weights, .is_full(is_loaded), .swaps(gathers && operation.swaps)
  );

  npu_master master (
      .clk, .reset, .table_write,
      .in_valid(has_next_block), .in_ready(master_ready), .block(next_block),
      .requests(requests[0+:Runs]), .granted(granted[0+:Runs]), .rows(rows[0+:Runs]),
      .out_valid(has_operation), .out_ready(may_gather), .operation, .neurons, .channels
  );

  for (genvar lane = 0; lane < Lanes; lane++) begin : slaves
    npu_slave slave (
        .clk, .fills(fills[lane]), .new_weights(weights[lane%WeightPorts]),
        .gathers, .swaps(gathers && operation.swaps), .feeds(operation.feeds),
        .broadcast(neurons[Units-1:0]), .own_channel(channels[lane]),
        .multiplies(later[1].update.valid), .weights_are_power(later[1].weights_are_power),
        .is_used(int'(later[SlaveStages-1].lanes) > lane), .shift(later[SlaveStages-1].shift),
        .result(results[lane])
    );
  end

  always_ff @(posedge clk) begin
    later <= {later[SlaveStages-2:1], operation};
    if (!gathers) later[1].update.valid <= 0;
    if (reset) for (int stage = 1; stage < SlaveStages; stage++) later[stage].update.valid <= 0;
  end
endmodule
