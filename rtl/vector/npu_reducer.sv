// The staged reducer (U7), with its segments (U8).
//
// A vector passes the levels of the stages' trees, then the chain from stage to stage, and last the
// register that carries a total from vector to vector. All levels move on together. A filter then
// picks the total of each segment. The reducer works on one instruction at a time.
module npu_reducer
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_operations::*;
  import npu_vectors::*;
(
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input destination_t in_destination,
    input word_t [VectorLanes-1:0] values,
    // From the instruction's `ends`.
    input logic [VectorLanes-1:0] stated_ends,
    input word_t carry_in,
    output logic out_valid,
    input logic out_ready,
    output destination_t out_destination,
    output word_t [VectorLanes-1:0] results,
    output logic busy
);
  localparam int StageLanes = VectorLanes / Stages, TreeLevels = $clog2(StageLanes);
  localparam int Levels = TreeLevels + Stages, Last = Levels - 1;
  typedef logic [VectorLanes-1:0] lane_bits_t;
  typedef logic [ExtentBits:0] distance_t;

  typedef struct packed {
    word_t [VectorLanes-1:0] totals;
    // The segment register.
    lane_bits_t ends;
    logic last;
  } level_t;

  destination_t job;
  logic [Levels:0] valid;
  // The last is the filter's.
  level_t [Levels:0] levels;
  word_t carry, neutral;
  // Lanes from the next vector's first to the next end of a period.
  distance_t until_end;
  logic [1:0] cycle;
  logic is_open, is_filling, moves;

  // The lanes that an element and a period later mark, counted from `first`.
  function automatic lane_bits_t period_ends(distance_t first, logic [ExtentBits-1:0] period);
    lane_bits_t pattern = 1;
    for (int step = 1; step < VectorLanes; step++)
      if (int'(period) == step) for (int n = step; n < VectorLanes; n += step) pattern[n] = 1;
    return period == 0 ? '0 : pattern << first;
  endfunction

  assign neutral = identity(job.reduction.kind, job.encoding.is_integer);
  assign moves = (!valid[Levels] || out_ready) && (int'(cycle) == ReducerCycles - 1 ||
      job.encoding.is_integer || job.reduction.kind != REDUCE_KIND_SUM);
  assign in_ready = !busy || (is_open && moves);

  always_ff @(posedge clk) begin
    if (int'(cycle) != ReducerCycles - 1) cycle <= cycle + 1;
    if (moves || !busy) begin
      cycle <= 0;
      valid[0] <= in_valid && in_ready;
    end

    if (in_valid && in_ready) begin
      reduction_t own;
      distance_t first, next;
      lane_bits_t used, ends;
      own = in_destination.reduction;
      first = own.first ? distance_t'(own.low) + distance_t'(own.period) - 1 : until_end;
      used = ~(lane_bits_t'('1) << own.high) & lane_bits_t'('1) << own.low;
      ends = period_ends(first, own.period);
      next = first;
      for (int n = 0; n < VectorLanes; n++) begin
        if (ends[n]) next = distance_t'(n) + distance_t'(own.period);
        levels[0].totals[n] <= used[n] ? values[n] : identity(own.kind, in_destination.encoding.is_integer);
      end
      levels[0].ends <= (ends | (own.has_ends ? stated_ends : '0)) & used;
      levels[0].last <= in_destination.write.last;
      until_end <= next - distance_t'(VectorLanes);
      is_open <= !in_destination.write.last;
      if (own.first) job <= in_destination;
    end
    if (reset) valid[0] <= 0;
  end

  // The first lane of the right stretch that a lane starts at this level, and that stretch's lanes.
  // It has none if no node starts there.
  function automatic int right_lanes(int level, int lane);
    int offset = lane % StageLanes, size = 1 << level;
    if (level == Last) return lane == 0 ? VectorLanes : 0;
    if (level >= TreeLevels) return lane == (level - TreeLevels + 1) * StageLanes ? StageLanes : 0;
    if (offset % (2 * size) != size) return 0;
    return offset + size <= StageLanes ? size : StageLanes - offset;
  endfunction

  function automatic logic is_joined(int level, int lane);
    for (int first = 0; first <= lane; first++)
      if (lane < first + right_lanes(level, first)) return 1;
    return 0;
  endfunction

  for (genvar level = 0; level < Levels; level++) begin : by_level
    word_t [VectorLanes-1:0] joined;

    for (genvar lane = 0; lane < VectorLanes; lane++) begin : by_lane
      localparam int Width = right_lanes(level, lane), Left = lane > 0 ? lane - 1 : 0;

      if (Width > 0) begin : joins
        npu_reducer_node #(.Width(Width)) node (
            .clk, .valid(valid[level]), .kind(job.reduction.kind), .is_integer(job.encoding.is_integer),
            .left(level == Last ? carry : levels[level].totals[Left]),
            .left_ends(level != Last && levels[level].ends[Left]),
            .right(levels[level].totals[lane+:Width]), .right_ends(levels[level].ends[lane+:Width]),
            .joined(joined[lane+:Width])
        );
      end else if (!is_joined(level, lane)) begin : passes
        assign joined[lane] = levels[level].totals[lane];
      end
    end

    always_ff @(posedge clk) begin
      if (level == Last && out_ready) valid[level+1] <= 0;
      if (moves) valid[level+1] <= valid[level];
      if (moves && valid[level]) levels[level+1] <= {joined, levels[level].ends, levels[level].last};
      if (reset) valid[level+1] <= 0;
    end
  end

  // The filter. After the last vector come the unfinished segment, and the identity for the rest.
  logic [ExtentBits-1:0] written;
  lanes_t count;

  always_comb begin
    results = {VectorLanes{neutral}};
    count = '0;
    if (is_filling) begin
      results[0] = carry;
      count = lanes_t'(VectorLanes);
    end else if (valid[Levels]) begin
      for (int n = 0; n < VectorLanes; n++)
        if (levels[Levels].ends[n]) begin
          results[index_bits(VectorLanes)'(count)] = levels[Levels].totals[n];
          count++;
        end
    end
    out_destination = job;
    out_destination.write.last = is_filling && ExtentBits'(count) >= job.reduction.results - written;
    if (ExtentBits'(count) > job.reduction.results - written)
      count = lanes_t'(job.reduction.results - written);
    out_destination.write.access.place +=
        place_t'(written) * place_t'(element_bits(job.encoding.format));
    out_destination.write.access.length = bits_of(job.encoding.format, length_t'(count));
  end

  assign out_valid = valid[Levels] || is_filling;

  always_ff @(posedge clk) begin
    if (moves && valid[Last])
      carry <= levels[Last].ends[VectorLanes-1] ? neutral : by_level[Last].joined[VectorLanes-1];
    if (out_valid && out_ready) begin
      written <= written + ExtentBits'(count);
      if (is_filling) carry <= neutral;
      else is_filling <= levels[Levels].last;
      if (out_destination.write.last) {busy, is_filling} <= '0;
    end
    if (in_valid && !busy) {busy, written, carry} <= {1'b1, ExtentBits'(0), carry_in};
    if (reset) {busy, is_filling} <= '0;
  end
endmodule
