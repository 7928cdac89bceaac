// Gathers the neurons of each window from the neuron buffer, pads them, and sends them to all
// slaves (U1). In depthwise mode it sends each slave its own channel of the new taps (U4).
module npu_master
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_products::*;
  import npu_windows::*;
(
    input logic clk,
    input logic reset,
    input table_write_t table_write,
    input logic in_valid,
    output logic in_ready,
    input block_t block,
    output row_request_t [Runs-1:0][1:0] requests,
    input logic [Runs-1:0][1:0] granted,
    input row_t [Runs-1:0][1:0] rows,
    output logic out_valid,
    input logic out_ready,
    output micro_operation_t operation,
    output neuron_t [Neurons-1:0] neurons,
    // For each slave, its channel of each run.
    output neuron_t [Lanes-1:0][Runs-1:0] channels
);
  typedef logic [Neurons-1:0] neuron_set_t;

  // The runs are read into one line, side by side.
  typedef struct packed {
    gather_cycle_t gather;
    // Each run's first element within the block, and its first bit in the line.
    cells_t [Runs-1:0] elements, counts;
    length_t [Runs-1:0] landings;
    // The neurons of the line that are not padding.
    neuron_set_t is_input;
  } read_t;

  gather_cycle_t gather;
  window_run_t [Runs-1:0] runs;
  access_t [Runs-1:0] accesses;
  read_t asked, read;
  row_t [Runs-1:0] data;
  logic has_gather, reader_ready, read_valid, has_four_taps;

  npu_window_walker window_walker (
      .clk, .reset, .table_write, .in_valid, .in_ready, .in_block(block),
      .out_valid(has_gather), .out_ready(reader_ready), .gather, .runs
  );

  // How many elements of a run come before the input's column `columns` on from the run's first.
  function automatic cells_t elements_before(window_run_t run, coordinate_t columns);
    logic [15:0] taps = columns < 0 ? 0 :
        columns > coordinate_t'(gather.taps_in_run) ? gather.taps_in_run : 16'(columns);
    int elements = int'(ExtentBits'(taps) * gather.instruction.channels) - int'(run.channel);
    return elements < 0 ? '0 : elements > int'(run.count) ? run.count : cells_t'(elements);
  endfunction

  // The neurons of a run that lie within the input. In depthwise mode that is all or none.
  function automatic neuron_set_t within_input(window_run_t run);
    matrix_t i = gather.instruction;
    cells_t low = elements_before(run, -run.x);
    cells_t high = elements_before(run, coordinate_t'(i.input_width) - run.x);
    if (run.y < 0 || run.y >= coordinate_t'(i.input_height) || low >= high) return '0;
    return ~(neuron_set_t'('1) << (i.depthwise ? cells_t'(i.lanes) : high)) & neuron_set_t'('1) << low;
  endfunction

  function automatic access_t access_of(window_run_t run);
    matrix_t i = gather.instruction;
    place_t address = place_t'(i.input_address) + place_t'(run.y) * place_t'(i.input_stride[0]) +
        place_t'(run.x) * place_t'(i.input_stride[1]);
    return '{
        memory: MEMORY_NEURON,
        place: (address << 3) + place_t'(run.channel) * place_t'(element_bits(i.input_format)),
        length: bits_of(i.input_format, i.depthwise ? length_t'(i.lanes) : length_t'(run.count))
    };
  endfunction

  // In depthwise mode the runs share out the line in halves or in quarters.
  always_comb begin
    cells_t start;
    neuron_set_t inputs;
    {asked, accesses, start, inputs} = '0;
    asked.gather = gather;
    for (int run = 0; run < Runs; run++)
      if (has_gather && runs[run].count != 0) begin
        if (!gather.instruction.depthwise) start = runs[run].element;
        else if (taps_per_cycle(gather.instruction.lanes) == 4) start = cells_t'(run * (Neurons / 4));
        else start = cells_t'(run * (Neurons / 2));
        inputs = within_input(runs[run]);
        asked.elements[run] = runs[run].element;
        asked.counts[run] = runs[run].count;
        asked.landings[run] = bits_of(gather.instruction.input_format, length_t'(start));
        asked.is_input |= inputs << start;
        if (inputs != 0) accesses[run] = access_of(runs[run]);
      end
  end

  npu_reader #(.Ports(Runs), .tag_t(read_t)) reader (
      .clk, .reset,
      .in_valid(has_gather), .in_ready(reader_ready),
      .accesses, .landings(asked.landings), .first(gather.first), .in_tag(asked),
      .requests, .granted, .rows,
      .out_valid(read_valid), .out_ready(!out_valid || out_ready), .data, .out_tag(read), .idle()
  );

  // What this pass takes of each element starts at the element's place.
  function automatic row_t joined_line();
    row_t line = data[0];
    for (int run = 1; run < Runs; run++)
      if (read.counts[run] != 0) begin
        row_t later;
        later = row_t'('1) << read.landings[run];
        line = line & ~later | data[run] & later;
      end
    return line >> read.gather.neurons.offset;
  endfunction

  function automatic neuron_t neuron_of(row_t line, int n);
    pass_t pass = read.gather.neurons;
    logic [15:0] bits = read.is_input[n] ? 16'(bits_at(line, bits_of(pass.format, length_t'(n)))) :
        read.gather.instruction.padding >> pass.offset;
    power_t power;
    if (!HasShifters || !is_power(pass.format))
      return neuron_t'(signed'({pass.is_signed && bits[7], bits[7:0]}));
    power = power_part(pass, bits);
    if (!read.is_input[n] || !power.is_nonzero) return '0;
    if (HasFixedWeights && !read.gather.operation.weights_are_power) return neuron_t'(power);
    return (power.is_negative ? -neuron_t'(1) : neuron_t'(1)) << power.offset;
  endfunction

  // Of the cell that has this element of the block.
  function automatic feed_t feed_of(cells_t element);
    for (int run = 0; run < Runs; run++)
      if (element >= read.elements[run] && element - read.elements[run] < read.counts[run])
        return read.gather.instruction.depthwise ? feed_t'(OWN_CHANNEL + 3'(run)) : BROADCAST;
    return read.gather.slide == 1 ? SLIDE_BY_ONE : read.gather.slide == 2 ? SLIDE_BY_TWO : KEEP;
  endfunction

  // Terms that lie side by side have the neurons repeated (U10).
  always_ff @(posedge clk) begin
    if (!out_valid || out_ready) begin
      out_valid <= read_valid;
      if (read_valid) begin
        row_t line;
        neuron_t gathered[Neurons];
        line = joined_line();
        for (int n = 0; n < Neurons; n++) gathered[n] = neuron_of(line, n);
        operation <= read.gather.operation;
        has_four_taps <= taps_per_cycle(read.gather.instruction.lanes) == 4;
        for (int n = 0; n < Neurons; n++) begin
          share_t share;
          share = share_of(n, read.gather.size, terms_side_by_side(read.gather.instruction));
          if (n < Units) operation.feeds[n] <= feed_of(share.element);
          if (read.gather.instruction.depthwise) neurons[n] <= gathered[n];
          else neurons[n] <= gathered[index_bits(Neurons)'(share.element)];
        end
      end
    end
    if (reset) out_valid <= 0;
  end

  always_comb
    for (int lane = 0; lane < Lanes; lane++) begin
      channels[lane] = {Runs{neurons[lane]}};
      if (lane < Neurons / 2) channels[lane][1] = neurons[Neurons/2+lane];
      if (lane < Neurons / 4) begin
        for (int run = 2; run < Runs; run++) channels[lane][run] = neurons[run*(Neurons/4)+lane];
        if (has_four_taps) channels[lane][1] = neurons[Neurons/4+lane];
      end
    end
endmodule
