// How a unit steps through the boxes of an instruction (I2): along a run, a vector at a time, and
// then along four outer axes. npu_walker takes those steps.
package npu_walks;
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_boxes::*;

  // How one operand's place moves.
  typedef struct packed {
    place_t start;
    // From one vector of the run to the next.
    place_t along;
    place_t [3:0] steps;
  } track_t;

  typedef struct packed {
    // Elements of the run, and of a whole vector.
    count_t run, width;
    count_t [3:0] extents;
    // Each vector is visited this often: once for each tap of a pool, or set of accumulators.
    logic [31:0] rounds;
    track_t [3:0] tracks;
  } walk_t;

  // One step of a walk.
  typedef struct packed {
    place_t [3:0] places;
    count_t count;
    // Its index along the innermost outer axis.
    count_t column;
    logic first, last;
    // Whether it ends a packed run.
    logic ends_row;
    // Vectors that have several rounds take turns in groups, to fill the float pipeline.
    logic [$clog2(FloatStages)-1:0] turn;
    logic first_round, last_round, ends_round;
  } beat_t;

  localparam run_t InnermostAxis = '{length: 0, axes: 4'b1000, broadcast: 0};

  function automatic run_t innermost_run(box_t box);
    run_t run = InnermostAxis;
    run.length = box.extents[3];
    return run;
  endfunction

  function automatic walk_t walk_of(boxes_t boxes, count_t [3:0] extents, run_t run, count_t width);
    walk_t walk;
    walk.run = run.length;
    walk.width = width;
    walk.rounds = 1;
    for (int n = 0; n < 4; n++) begin
      walk.extents[n] = run.axes[n] ? 1 : extents[n];
      walk.tracks[n].start = boxes[n].place;
      walk.tracks[n].steps = boxes[n].steps;
      walk.tracks[n].along = run.broadcast[n] || !has_addresses(boxes[n].memory) ? '0 :
          place_t'(width) * place_t'(element_bits(boxes[n].format));
    end
    return walk;
  endfunction

  // Through the rows that indices pick of one box. The indexer adds each row's offset.
  function automatic walk_t indexed_walk(boxes_t boxes, int picked, count_t width);
    box_t other = picked == Source ? boxes[Result] : boxes[Source];
    walk_t walk = walk_of(boxes, other.extents, innermost_run(other), width);
    walk.tracks[Indices].along = '0;
    walk.tracks[picked].steps[2] = '0;
    return walk;
  endfunction

  // What the indexer needs to turn an index into a row (I7). With no memory, there are no indices.
  typedef struct packed {
    memory_t memory;
    logic [31:0] first;
    logic [ExtentBits-1:0] rows;
    logic [31:0] stride;
  } indexing_t;

  function automatic indexing_t indexing_of(instruction_t instruction);
    load_rows_t i = rows_of(instruction);
    return '{
        memory: is_indexed(i.opcode) ? i.indices_memory : MEMORY_NONE,
        first: i.first,
        rows: i.rows,
        stride: i.opcode == OPCODE_STORE_ROWS ? i.result_stride[1] : i.source_stride[1]
    };
  endfunction
endpackage
