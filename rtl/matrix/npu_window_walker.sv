// Takes a weight block over the data block (U3): for each pass of the neurons, each position, and
// each cycle that the position's window takes to gather.
module npu_window_walker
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
    input block_t in_block,
    output logic out_valid,
    input logic out_ready,
    output gather_cycle_t gather,
    output window_run_t [Runs-1:0] runs
);
  // How far a position's gather has come.
  typedef struct packed {
    tap_t tap;
    cells_t element;
  } cursor_t;

  typedef struct packed {
    tap_t tap;
    cells_t element, count;
  } cut_t;

  block_t block;
  matrix_t i;
  cursor_t cursor, after;
  logic [15:0] row, column;
  // Of the window's first tap.
  coordinate_t y, x;
  accumulator_row_t position;
  pass_t neurons;
  logic [1:0] slide;
  logic busy, is_first_cycle, is_first_pass, has_pass, is_last_pass;
  logic ends_window, ends_row, ends_pass, steps, advances;
  cut_t [Runs-1:0] cuts;

  // The second stage, which turns taps into coordinates.
  gather_cycle_t cut_gather;
  cut_t [Runs-1:0] held_cuts;
  coordinate_t held_y, held_x;
  logic has_cuts;

  assign i = block.instruction;

  npu_passes passes (
      .clk, .table_write, .start(in_valid && in_ready && in_block.first),
      .format(in_block.instruction.input_format),
      .valid(has_pass), .next(steps && ends_pass), .skip_term(1'b0),
      .pass(neurons), .ends_term(), .last(is_last_pass)
  );

  // After a slide, only the last taps of each kernel row are new (U4).
  always_comb begin
    slide = !i.depthwise || column == 0 ? 0 : i.stride_x == i.dilation_x ? 1 :
        17'(i.stride_x) == {i.dilation_x, 1'b0} ? 2 : 0;
    after = cursor;
    cuts = '0;
    for (int run = 0; run < Runs; run++) begin
      logic [ExtentBits-1:0] left, count;
      left = ExtentBits'(block.size) - ExtentBits'(after.element);
      count = i.depthwise ? ExtentBits'(i.kernel_width) - ExtentBits'(after.tap.column) :
          block.filter.run_length - after.tap.channel;
      if (count > left) count = left;
      if (left != 0 && (!i.depthwise || run < taps_per_cycle(i.lanes))) begin
        if (slide != 0 && count > ExtentBits'(slide)) begin
          after.tap.column += 16'(count) - 16'(slide);
          after.element += cells_t'(count) - cells_t'(slide);
        end
        if (i.depthwise) count = 1;
        cuts[run] = {after, cells_t'(count)};
        after = {advance(block.filter, after.tap, count), after.element + cells_t'(count)};
      end
    end
  end

  assign ends_window = after.element == block.size;
  assign ends_row = ends_window && column + 1 == i.width;
  assign ends_pass = ends_row && row + 1 == i.height;
  assign advances = !out_valid || out_ready;
  assign steps = busy && has_pass && advances;
  assign in_ready = !busy || (steps && ends_pass && is_last_pass);

  function automatic gather_cycle_t gather_now();
    gather_cycle_t now = '0;
    now.instruction = i;
    now.taps_in_run = block.filter.taps_in_run;
    now.size = block.size;
    now.neurons = neurons;
    now.first = block.first && is_first_cycle;
    now.slide = cursor.element == 0 ? slide : 0;
    now.operation.swaps = is_first_cycle;
    now.operation.weights_are_power = is_power(i.weights_format);
    now.operation.lanes = block.is_void ? '0 : cells_t'(i.lanes);
    now.operation.shift = 9'(block.weights.shift) + 9'(neurons.shift);
    now.operation.update = '{
        valid: ends_window,
        row: accumulator_row_t'(i.accumulators_address) + position,
        accumulates: i.accumulate || !block.first || !is_first_pass,
        last: block.last && ends_pass && is_last_pass,
        slot: block.slot
    };
    return now;
  endfunction

  always_ff @(posedge clk) begin
    if (steps) begin
      is_first_cycle <= 0;
      cursor <= ends_window ? {block.tap, cells_t'(0)} : after;
      if (ends_window) begin
        position <= ends_pass ? '0 : position + 1;
        column <= ends_row ? '0 : column + 1;
        x <= ends_row ? -coordinate_t'(i.pad_left) : x + coordinate_t'(i.stride_x);
      end
      if (ends_row) begin
        row <= ends_pass ? '0 : row + 1;
        y <= ends_pass ? -coordinate_t'(i.pad_top) : y + coordinate_t'(i.stride_y);
      end
      if (ends_pass) is_first_pass <= 0;
      {cut_gather, held_cuts, held_y, held_x} <= {gather_now(), cuts, y, x};
    end

    if (in_ready) busy <= in_valid;
    if (in_ready && in_valid) begin
      block <= in_block;
      cursor <= {in_block.tap, cells_t'(0)};
      {row, column, position} <= '0;
      {is_first_cycle, is_first_pass} <= '1;
      y <= -coordinate_t'(in_block.instruction.pad_top);
      x <= -coordinate_t'(in_block.instruction.pad_left);
    end

    if (advances) {has_cuts, out_valid} <= {steps, has_cuts};
    if (advances && has_cuts) begin
      gather <= cut_gather;
      for (int run = 0; run < Runs; run++)
        runs[run] <= '{
            y: held_y + coordinate_t'(held_cuts[run].tap.row) *
                coordinate_t'(cut_gather.instruction.dilation_y),
            x: held_x + coordinate_t'(held_cuts[run].tap.column) *
                coordinate_t'(cut_gather.instruction.dilation_x),
            channel: held_cuts[run].tap.channel,
            element: held_cuts[run].element,
            count: held_cuts[run].count
        };
    end
    if (reset) {busy, has_cuts, out_valid} <= '0;
  end
endmodule
