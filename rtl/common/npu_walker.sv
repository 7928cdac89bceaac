// Expands a walk into its beats, one a cycle (I2). Each carries the tag that came with the walk.
module npu_walker
  import npu_pkg::*;
  import npu_types::*;
  import npu_walks::*;
#(
    parameter type tag_t = logic,
    // Whether any walk has more than one round.
    parameter logic HasRounds = 0
) (
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input walk_t in_walk,
    input tag_t in_tag,
    output logic out_valid,
    input logic out_ready,
    output beat_t beat,
    output tag_t out_tag
);
  // Level 0 to 3 are the outer axes, and the last is the run.
  localparam int Run = 4;

  typedef struct packed {
    count_t [Run:0] index;
    // For each level, where each operand's current pass through the levels inside it began.
    place_t [Run:0][3:0] places;
  } cursor_t;

  walk_t walk;
  cursor_t cursor, group_start;
  logic [Run:0] at_end;
  logic [31:0] round;
  logic [$clog2(FloatStages)-1:0] turn;
  logic first;

  function automatic cursor_t advanced();
    cursor_t next = cursor;
    int level = Run;
    place_t [3:0] places;
    for (int inner = Run; inner > 0; inner--) if (level == inner && at_end[inner]) level--;
    for (int n = 0; n < 4; n++)
      places[n] = cursor.places[level][n] +
          (level == Run ? walk.tracks[n].along : walk.tracks[n].steps[level]);
    for (int inner = 0; inner <= Run; inner++)
      if (inner >= level) begin
        next.places[inner] = places;
        next.index[inner] =
            inner > level ? '0 : cursor.index[inner] + (inner == Run ? walk.width : 1);
      end
    return next;
  endfunction

  function automatic cursor_t start_of(walk_t new_walk);
    cursor_t start = '0;
    for (int level = 0; level <= Run; level++)
      for (int n = 0; n < 4; n++) start.places[level][n] = new_walk.tracks[n].start;
    return start;
  endfunction

  always_comb begin
    for (int axis = 0; axis < 4; axis++) at_end[axis] = cursor.index[axis] + 1 == walk.extents[axis];
    at_end[Run] = walk.run - cursor.index[Run] <= walk.width;
    beat.places = cursor.places[Run];
    beat.count = at_end[Run] ? walk.run - cursor.index[Run] : walk.width;
    beat.column = cursor.index[3];
    beat.first = first;
    beat.ends_row = at_end[Run] && at_end[3];
    beat.turn = turn;
    beat.first_round = !HasRounds || round == 0;
    beat.last_round = !HasRounds || round + 1 == walk.rounds;
    beat.ends_round = &at_end || int'(turn) == FloatStages - 1;
    beat.last = &at_end && beat.last_round;
  end

  assign in_ready = !out_valid || (out_ready && beat.last);

  always_ff @(posedge clk) begin
    if (out_valid && out_ready) begin
      first <= 0;
      turn <= beat.ends_round ? '0 : turn + 1;
      if (turn == 0) group_start <= cursor;
      if (beat.ends_round) round <= beat.last_round ? '0 : round + 1;
      if (!beat.ends_round || beat.last_round) cursor <= advanced();
      else if (turn != 0) cursor <= group_start;
    end
    if (in_ready) out_valid <= in_valid;
    if (in_ready && in_valid) begin
      walk <= in_walk;
      out_tag <= in_tag;
      cursor <= start_of(in_walk);
      {first, round, turn} <= {1'b1, 32'b0, $bits(turn)'(0)};
    end
    if (reset) out_valid <= 0;
  end
endmodule
