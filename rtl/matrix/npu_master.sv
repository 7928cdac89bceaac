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
  // A run, and which of its elements lie within the input: from `low` up to `high`.
  typedef struct packed {cells_t element, count, low, high;} padded_run_t;

  typedef struct packed {
    gather_cycle_t gather;
    padded_run_t [Runs-1:0] runs;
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

  function automatic padded_run_t pad(window_run_t run);
    padded_run_t padded = {run.element, run.count, elements_before(run, -run.x), cells_t'(0)};
    if (run.y >= 0 && run.y < coordinate_t'(gather.instruction.input_height))
      padded.high = elements_before(run, coordinate_t'(gather.instruction.input_width) - run.x);
    return padded;
  endfunction

  function automatic access_t access_of(window_run_t run, padded_run_t padded);
    matrix_t i = gather.instruction;
    place_t address = place_t'(i.input_address) + place_t'(run.y) * place_t'(i.input_stride[0]) +
        place_t'(run.x) * place_t'(i.input_stride[1]);
    length_t count = i.depthwise ? length_t'(i.lanes) : length_t'(run.count);
    return '{
        memory: MEMORY_NEURON,
        place: (address << 3) + place_t'(run.channel) * place_t'(element_bits(i.input_format)),
        length: padded.low < padded.high ? bits_of(i.input_format, count) : '0
    };
  endfunction

  always_comb begin
    {asked, accesses} = {gather, $bits(asked.runs)'(0), $bits(accesses)'(0)};
    for (int run = 0; run < Runs; run++)
      if (has_gather && runs[run].count != 0) begin
        asked.runs[run] = pad(runs[run]);
        accesses[run] = access_of(runs[run], asked.runs[run]);
      end
  end

  npu_reader #(.Ports(Runs), .tag_t(read_t)) reader (
      .clk, .reset,
      .in_valid(has_gather), .in_ready(reader_ready), .accesses, .first(gather.first), .in_tag(asked),
      .requests, .granted, .rows,
      .out_valid(read_valid), .out_ready(!out_valid || out_ready), .data, .out_tag(read), .idle()
  );

  // The run that has a cell's element, if any, and the element's index in it.
  typedef struct packed {
    logic found;
    logic [1:0] run;
    cells_t index;
  } source_t;

  function automatic source_t source_of(int unit);
    share_t share = share_of(unit, read.gather.size, terms_side_by_side(read.gather.instruction));
    source_t source = '0;
    for (int run = 0; run < Runs; run++)
      if (read.runs[run].count != 0 && share.element >= read.runs[run].element) begin
        source.run = 2'(run);
        source.index = share.element - read.runs[run].element;
        source.found = source.index < read.runs[run].count;
      end
    return source;
  endfunction

  // In depthwise mode the runs share out the neurons in halves or in quarters.
  function automatic source_t depthwise_source(int n);
    int taps = taps_per_cycle(read.gather.instruction.lanes);
    localparam int Quarter = Neurons >= 4 ? Neurons / 4 : 1, Half = Neurons >= 2 ? Neurons / 2 : 1;
    if (taps == 4) return {1'b1, 2'(n / Quarter), cells_t'(n % Quarter)};
    if (taps == 2) return {1'b1, 2'(n / Half), cells_t'(n % Half)};
    return {1'b1, 2'd0, cells_t'(n)};
  endfunction

  function automatic neuron_t neuron_of(source_t source);
    pass_t pass = read.gather.neurons;
    padded_run_t run = read.runs[source.run];
    cells_t index = read.gather.instruction.depthwise ? '0 : source.index;
    logic is_padding = index < run.low || index >= run.high;
    logic [15:0] bits = is_padding ? read.gather.instruction.padding >> pass.offset :
        16'(bits_at(data[source.run],
                    bits_of(pass.format, length_t'(source.index)) + length_t'(pass.offset)));
    power_t power;
    if (!HasShifters || !is_power(pass.format))
      return neuron_t'(signed'({pass.is_signed && bits[7], bits[7:0]}));
    power = power_part(pass, bits);
    if (is_padding || !power.is_nonzero) return '0;
    if (HasFixedWeights && !read.gather.operation.weights_are_power) return neuron_t'(power);
    return (power.is_negative ? -neuron_t'(1) : neuron_t'(1)) << power.offset;
  endfunction

  function automatic feed_t feed_of(source_t source);
    if (!read.gather.instruction.depthwise) return source.found ? BROADCAST : KEEP;
    if (source.found) return feed_t'(OWN_CHANNEL + 3'(source.run));
    return read.gather.slide == 1 ? SLIDE_BY_ONE : read.gather.slide == 2 ? SLIDE_BY_TWO : KEEP;
  endfunction

  always_ff @(posedge clk) begin
    if (!out_valid || out_ready) begin
      out_valid <= read_valid;
      if (read_valid) begin
        operation <= read.gather.operation;
        has_four_taps <= taps_per_cycle(read.gather.instruction.lanes) == 4;
        for (int n = 0; n < Neurons; n++) begin
          source_t source;
          source = source_of(n);
          if (n < Units) operation.feeds[n] <= feed_of(source);
          neurons[n] <= neuron_of(read.gather.instruction.depthwise ? depthwise_source(n) : source);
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
