// Expands `vector`, `pool`, `reduce` and `gather` into micro-operations (I2, T7), each with the
// reads that it needs.
module npu_vector_sequencer
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
  import npu_formats::*;
  import npu_operations::*;
  import npu_boxes::*;
  import npu_walks::*;
  import npu_vectors::*;
(
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input command_t command,
    output row_request_t [1:0] index_requests,
    input logic [1:0] index_granted,
    input row_t [1:0] index_rows,
    output logic out_valid,
    input logic out_ready,
    output vector_step_t step,
    output access_t [2:0] accesses,
    output logic first
);
  // A pool's walk has two more tracks, which count the rows and the columns of its input.
  localparam int Y = 1, X = 2;
  localparam int Ends = 1, Carry = 2;

  // What stays the same through an instruction.
  typedef struct packed {
    instruction_t instruction;
    logic transposes;
    memory_t [2:0] memories;
    vector_step_t step;
  } job_t;

  typedef struct packed {
    job_t job;
    walk_t walk;
  } plan_t;

  // Each row of a square must start on a byte.
  function automatic logic transposes(vector_t i, boxes_t boxes);
    return i.transpose && i.op == VECTOR_OP_COPY &&
        boxes[Source].steps[2] == place_t'(element_bits(i.a_format)) &&
        boxes[Result].steps[3] == place_t'(element_bits(i.result_format)) &&
        3'(bits_of(i.result_format, length_t'(VectorLanes))) == 0;
  endfunction

  // A plain operation on the boxes, along their common run.
  function automatic plan_t plan_for(boxes_t boxes, vector_op_t op, run_t run);
    plan_t plan = '0;
    logic is_integer = op < VECTOR_OP_FLOOR;
    plan.walk = walk_of(boxes, boxes[Result].extents, run, count_t'(VectorLanes));
    for (int n = 0; n < 3; n++) begin
      logic is_used;
      is_used = boxes[n].memory != MEMORY_NONE;
      is_integer &= !is_used || boxes[n].format.kind == FORMAT_KIND_I32;
      plan.job.memories[n] = boxes[n].memory;
      plan.job.step.operands[n] =
          {!has_addresses(boxes[n].memory), run.broadcast[n], word_t'(boxes[n].place >> 3)};
      plan.job.step.operation.formats[n] = is_used ? boxes[n].format : Float32;
    end
    plan.job.step.operation.op = op;
    plan.job.step.operation.is_integer = is_integer;
    plan.job.step.operation.chain = Unchained;
    plan.job.step.destination.encoding = plain_encoding(is_integer, boxes[Result].format);
    plan.job.step.destination.write.access.memory = boxes[Result].memory;
    return plan;
  endfunction

  // A beat of a transposition is a square: its run lies along the third axis.
  function automatic plan_t plan_vector(vector_t i, run_t run);
    boxes_t boxes = vector_boxes(i);
    encoding_t encoding = {1'b0, i.low, i.high, i.function_register, i.result_format};
    plan_t plan;
    if (i.op == VECTOR_OP_COPY && moves_floats(i.a_format, encoding))
      {boxes[Source].format, encoding.format} = {Int32, Int32};
    plan = plan_for(boxes, i.op, run);
    encoding.is_integer = plan.job.step.operation.is_integer;
    plan.job.step.destination.encoding = encoding;
    if (transposes(i, boxes)) begin
      plan.job.transposes = 1;
      plan.job.step.operands[Source].is_broadcast = 0;
      plan.walk.run = count_t'(i.extent[2]);
      plan.walk.extents = {count_t'((int'(i.extent[3]) + VectorLanes - 1) / VectorLanes),
                           count_t'(1), boxes[Result].extents[1:0]};
      for (int n = 0; n < 4; n++) begin
        plan.walk.tracks[n].along = boxes[n].steps[2] * place_t'(VectorLanes);
        plan.walk.tracks[n].steps[3] = boxes[n].steps[3] * place_t'(VectorLanes);
      end
    end
    return plan;
  endfunction

  // The second operand is a sum's scale. Else it is the total, as the third is for a sum.
  function automatic plan_t plan_pool(pool_t i);
    boxes_t boxes = pool_boxes(i);
    logic is_sum = i.kind == REDUCE_KIND_SUM;
    plan_t plan = plan_for(boxes, is_sum ? VECTOR_OP_MUL_ADD :
        i.kind == REDUCE_KIND_MAX ? VECTOR_OP_MAX : VECTOR_OP_MIN, innermost_run(boxes[Result]));
    plan.job.step.operation.is_integer = 0;
    plan.job.step.operands[1].immediate = is_sum ? i.scale : identity(i.kind, 0);
    plan.job.step.operands[2].immediate = identity(i.kind, 0);
    plan.job.step.destination.encoding = {1'b0, i.low, i.high, 2'd0, i.result_format};
    plan.walk.rounds = 32'(i.kernel_height) * 32'(i.kernel_width);
    plan.walk.tracks[Source].steps = '0;
    plan.walk.tracks[Y].start = -place_t'(i.pad_top);
    plan.walk.tracks[Y].steps[1] = place_t'(i.stride_y);
    plan.walk.tracks[X].start = -place_t'(i.pad_left);
    plan.walk.tracks[X].steps[2] = place_t'(i.stride_x);
    return plan;
  endfunction

  // The walk starts `first_lane` elements early, so that each lands in its lane (U7).
  function automatic plan_t plan_reduce(reduce_t i);
    boxes_t boxes = reduce_boxes(i);
    run_t run = {count_t'(i.first_lane) + count_t'(i.count), 4'b1111, 4'b1100};
    plan_t plan;
    boxes[Ends].memory = MEMORY_NONE;
    plan = plan_for(boxes, VECTOR_OP_COPY, run);
    if (i.carry_memory == MEMORY_NONE)
      plan.job.step.operands[Carry].immediate = identity(i.kind, plan.job.step.operation.is_integer);
    plan.job.memories[Ends] = i.ends_memory;
    plan.job.step.destination.reduction = '{
        valid: 1, kind: i.kind, period: i.period, results: i.results, first: 0,
        low: lanes_t'(i.first_lane), high: 0, has_ends: i.ends_memory != MEMORY_NONE
    };
    plan.walk.tracks[Source].start -= place_t'(bits_of(i.input_format, length_t'(i.first_lane)));
    plan.walk.tracks[Ends].start -= place_t'(i.first_lane);
    plan.walk.tracks[Ends].along = place_t'(VectorLanes);
    return plan;
  endfunction

  function automatic plan_t plan_gather(instruction_t instruction);
    boxes_t boxes = moving_bits(rows_boxes(rows_of(instruction)));
    walk_t walk = indexed_walk(boxes, Source, count_t'(VectorLanes));
    plan_t plan;
    boxes[Indices].memory = MEMORY_NONE;
    plan = plan_for(boxes, VECTOR_OP_COPY, InnermostAxis);
    plan.walk = walk;
    return plan;
  endfunction

  plan_t plan;
  job_t walked_job, job;
  beat_t walked_beat, beat;
  place_t row_offset;
  logic walker_valid, indexer_ready, picks, ends_beat;

  always_comb begin
    plan = '0;
    if (in_valid && in_ready) begin
      case (opcode_of(command.instruction))
        OPCODE_POOL: plan = plan_pool(pool_t'(command.instruction));
        OPCODE_REDUCE: plan = plan_reduce(reduce_t'(command.instruction));
        OPCODE_GATHER: plan = plan_gather(command.instruction);
        default: plan = plan_vector(vector_t'(command.instruction), command.run);
      endcase
      plan.job.instruction = command.instruction;
      plan.job.step.destination.write.slot = command.slot;
    end
  end

  npu_walker #(.tag_t(job_t), .HasRounds(1)) walker (
      .clk, .reset, .in_valid, .in_ready, .in_walk(plan.walk), .in_tag(plan.job),
      .out_valid(walker_valid), .out_ready(indexer_ready), .beat(walked_beat), .out_tag(walked_job)
  );

  npu_indexer #(.tag_t(job_t)) indexer (
      .clk, .reset,
      .in_valid(walker_valid), .in_ready(indexer_ready),
      .in_beat(walked_beat), .indexing(indexing_of(walked_job.instruction)), .in_tag(walked_job),
      .requests(index_requests), .granted(index_granted), .rows(index_rows),
      .out_valid, .out_ready(out_ready && ends_beat),
      .out_beat(beat), .offset(row_offset), .picks, .out_tag(job)
  );

  // The tap of a pool that this round takes: its column, and its offsets in the input.
  logic [15:0] tap_column;
  logic [31:0] tap_y, tap_x;
  // The micro-operations that a square has had: first its columns, and then its rows.
  logic [$bits(lanes_t):0] lines;
  pool_t pool;
  vector_t vector;

  assign pool = pool_t'(job.instruction);
  assign vector = vector_t'(job.instruction);

  always_comb begin
    length_t count, written;
    place_t y, x;
    int columns;
    {count, written} = {2{length_t'(beat.count)}};
    y = beat.places[Y] + place_t'(tap_y);
    x = beat.places[X] + place_t'(tap_x);
    columns = int'(vector.extent[3]) - int'(beat.column) * VectorLanes;
    if (columns > VectorLanes) columns = VectorLanes;

    step = job.step;
    step.destination.write.access.place = beat.places[Result];
    step.destination.write.last = beat.last;
    first = beat.first && lines == 0;
    ends_beat = 1;
    for (int n = 0; n < 3; n++)
      accesses[n] = {job.memories[n], beat.places[n], step.operands[n].is_immediate ? length_t'(0) :
          bits_of(step.operation.formats[n], step.operands[n].is_broadcast ? 1 : count)};

    case (opcode_of(job.instruction))
      OPCODE_POOL: begin
        step.operation.chain = {!beat.first_round, beat.last_round, beat.turn};
        accesses[Source].place +=
            y * step_of(32'(pool.input_stride[0])) + x * step_of(32'(pool.input_stride[1]));
        // Padding leaves the total as it is.
        if (y >= place_t'(pool.input_height) || x >= place_t'(pool.input_width)) begin
          accesses[Source].length = 0;
          step.operation.formats[Source] = Float32;
          step.operands[Source] = {2'b10, identity(pool.kind, 0)};
          if (pool.kind == REDUCE_KIND_SUM) step.operands[1].immediate = One;
        end
      end
      OPCODE_REDUCE: begin
        step.destination.reduction.first = beat.first;
        step.destination.reduction.high = lanes_t'(count);
        if (!beat.first) step.destination.reduction.low = 0;
        if (step.destination.reduction.has_ends) accesses[Ends].length = count;
      end
      OPCODE_GATHER: begin
        accesses[Source].place += row_offset;
        if (!picks) written = 0;
      end
      default:
      if (job.transposes && int'(lines) < columns) begin
        step.transposing = FILL_TRANSPOSER;
        step.line = lanes_t'(lines);
        accesses[Source].place += place_t'(step.line) * (is_power(vector.a_format) ?
            place_t'(element_bits(vector.a_format)) : step_of(32'(vector.a_stride[3])));
        ends_beat = 0;
      end else if (job.transposes) begin
        step.transposing = DRAIN_TRANSPOSER;
        step.line = lanes_t'(int'(lines) - columns);
        accesses[Source].length = 0;
        step.destination.write.access.place +=
            place_t'(step.line) * step_of(32'(vector.result_stride[2]));
        written = length_t'(columns);
        ends_beat = length_t'(step.line) + 1 == count;
        step.destination.write.last &= ends_beat;
      end
    endcase
    step.destination.write.access.length = bits_of(step.destination.encoding.format, written);
  end

  always_ff @(posedge clk) begin
    if (out_valid && out_ready) begin
      lines <= ends_beat ? '0 : lines + 1;
      if (beat.ends_round)
        if (beat.last_round) {tap_column, tap_y, tap_x} <= '0;
        else if (tap_column + 1 == pool.kernel_width)
          {tap_column, tap_y, tap_x} <= {16'd0, tap_y + 32'(pool.dilation_y), 32'd0};
        else {tap_column, tap_x} <= {tap_column + 16'd1, tap_x + 32'(pool.dilation_x)};
    end
    if (reset) {lines, tap_column, tap_y, tap_x} <= '0;
  end
endmodule
