// The shape of each operand in its memory. The dependency check and the units all start from it.
package npu_boxes;
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;

  // Axis 0 is the outermost. A row of accumulators counts as a byte.
  typedef struct packed {
    memory_t memory;
    // For an immediate, its value where the byte address would be.
    place_t place;
    format_t format;
    count_t [3:0] extents;
    // Bits between neighbours along each axis.
    place_t [3:0] steps;
  } box_t;

  // An instruction reads up to three boxes, and writes the last.
  typedef box_t [3:0] boxes_t;
  localparam int Source = 0, Indices = 1, Result = 3;

  typedef logic [DramAddressBits-1:0] address_t;
  typedef logic [3:0][31:0] strides_t;

  function automatic opcode_t opcode_of(instruction_t instruction);
    return opcode_t'(instruction[$bits(opcode_t)-1:0]);
  endfunction

  function automatic logic has_addresses(memory_t memory);
    return memory != MEMORY_NONE && memory != MEMORY_IMMEDIATE;
  endfunction

  function automatic logic is_transfer(opcode_t opcode);
    return opcode == OPCODE_LOAD || opcode == OPCODE_STORE;
  endfunction

  function automatic logic is_indexed(opcode_t opcode);
    return opcode inside {OPCODE_GATHER, OPCODE_LOAD_ROWS, OPCODE_STORE_ROWS};
  endfunction

  function automatic place_t step_of(logic [31:0] stride);
    return place_t'({stride, 3'b0});
  endfunction

  function automatic box_t packed_run(memory_t memory, address_t address, format_t format,
                                      count_t length);
    box_t box = '0;
    box.memory = memory;
    box.place = {address, 3'b0};
    box.format = format;
    box.extents = {length, {3{count_t'(1)}}};
    if (has_addresses(memory)) box.steps[3] = place_t'(element_bits(format));
    return box;
  endfunction

  // Rows and columns of such runs.
  function automatic box_t grid(box_t box, count_t rows, count_t columns, logic [31:0] row_stride,
                                logic [31:0] column_stride);
    box.extents[2:1] = {columns, rows};
    box.steps[2:1] = {step_of(column_stride), step_of(row_stride)};
    return box;
  endfunction

  function automatic box_t strided(memory_t memory, address_t address, format_t format,
                                   logic [3:0][ExtentBits-1:0] extents, strides_t strides);
    box_t box = packed_run(memory, address, format, '0);
    for (int axis = 0; axis < 4; axis++) begin
      box.extents[axis] = count_t'(extents[axis]);
      if (has_addresses(memory) && (axis < 3 || !is_power(format)))
        box.steps[axis] = step_of(strides[axis]);
    end
    return box;
  endfunction

  function automatic strides_t widen(logic [3:0][27:0] strides);
    return {32'(strides[3]), 32'(strides[2]), 32'(strides[1]), 32'(strides[0])};
  endfunction

  // The same bytes as integers, which are moved and never converted.
  function automatic box_t as_bits(box_t box);
    if (is_power(box.format)) begin
      box.extents[3] = (box.extents[3] * count_t'(element_bits(box.format)) + 7) >> 3;
      box.steps[3] = 8;
      box.format = Byte;
    end else if (box.format.kind == FORMAT_KIND_F32) begin
      box.format = Int32;
    end
    return box;
  endfunction

  function automatic boxes_t transfer_boxes(load_t i);
    boxes_t boxes = '0;
    boxes[Source] = strided(i.source_memory, i.source_address, i.source_format, i.extent,
                            i.source_stride);
    boxes[Result] = strided(i.result_memory, i.result_address, i.result_format, i.extent,
                            i.result_stride);
    return boxes;
  endfunction

  function automatic boxes_t matrix_boxes(matrix_t i);
    boxes_t boxes = '0;
    boxes[0] = grid(packed_run(i.input_memory, address_t'(i.input_address), i.input_format,
                               i.depthwise ? count_t'(i.lanes) : count_t'(i.channels)),
                    count_t'(i.input_height), count_t'(i.input_width),
                    32'(i.input_stride[0]), 32'(i.input_stride[1]));
    boxes[1] = grid(packed_run(i.weights_memory, address_t'(i.weights_address), i.weights_format,
                               count_t'(i.depth)),
                    1, count_t'(i.lanes), 0, 32'(i.weights_stride[0]));
    boxes[Result] = grid(packed_run(MEMORY_ACCUMULATOR, address_t'(i.accumulators_address), Byte, 1),
                         count_t'(i.height), count_t'(i.width), 32'(i.width), 1);
    return boxes;
  endfunction

  function automatic boxes_t output_boxes(output_t i);
    boxes_t boxes = '0;
    boxes[0] = grid(packed_run(MEMORY_ACCUMULATOR, address_t'(i.accumulators_address), Byte, 1),
                    count_t'(i.height), count_t'(i.width), 32'(i.width), 1);
    boxes[0].extents[0] = count_t'(i.extra_sets) + 1;
    boxes[0].steps[0] = step_of(32'(i.set_pitch));
    boxes[1] = packed_run(i.scales_memory, address_t'(i.scales_address), Float32,
                          (count_t'(i.extra_sets) + 2) * count_t'(i.lanes));
    boxes[Result] = grid(packed_run(i.result_memory, address_t'(i.result_address), i.result_format,
                                    count_t'(i.lanes)),
                         count_t'(i.height), count_t'(i.width),
                         32'(i.result_stride[0]), 32'(i.result_stride[1]));
    return boxes;
  endfunction

  function automatic boxes_t vector_boxes(vector_t i);
    return {
      strided(i.result_memory, address_t'(i.result_address), i.result_format, i.extent,
              widen(i.result_stride)),
      strided(i.c_memory, address_t'(i.c_address), i.c_format, i.extent, widen(i.c_stride)),
      strided(i.b_memory, address_t'(i.b_address), i.b_format, i.extent, widen(i.b_stride)),
      strided(i.a_memory, address_t'(i.a_address), i.a_format, i.extent, widen(i.a_stride))
    };
  endfunction

  function automatic boxes_t pool_boxes(pool_t i);
    boxes_t boxes = '0;
    boxes[Source] = grid(packed_run(i.input_memory, address_t'(i.input_address), i.input_format,
                                    count_t'(i.channels)),
                         count_t'(i.input_height), count_t'(i.input_width),
                         32'(i.input_stride[0]), 32'(i.input_stride[1]));
    boxes[Result] = grid(packed_run(i.result_memory, address_t'(i.result_address), i.result_format,
                                    count_t'(i.channels)),
                         count_t'(i.height), count_t'(i.width),
                         32'(i.result_stride[0]), 32'(i.result_stride[1]));
    return boxes;
  endfunction

  function automatic boxes_t reduce_boxes(reduce_t i);
    return {
      packed_run(i.result_memory, address_t'(i.result_address), i.result_format,
                 count_t'(i.results)),
      packed_run(i.carry_memory, address_t'(i.carry_address), i.carry_format, 1),
      packed_run(i.ends_memory, address_t'(i.ends_address), Byte, (count_t'(i.count) + 7) >> 3),
      packed_run(i.input_memory, address_t'(i.input_address), i.input_format, count_t'(i.count))
    };
  endfunction

  // The three instructions that pick rows differ only in the widths of their fields.
  function automatic load_rows_t rows_of(instruction_t instruction);
    gather_t i = gather_t'(instruction);
    load_rows_t rows = load_rows_t'(instruction);
    if (i.opcode == OPCODE_GATHER) begin
      rows.source_address = address_t'(i.source_address);
      rows.source_format = i.source_format;
      rows.source_stride = {32'(i.source_stride[1]), 32'(i.source_stride[0])};
      rows.indices_memory = i.indices_memory;
      rows.indices_address = i.indices_address;
      rows.result_memory = i.result_memory;
      rows.result_address = address_t'(i.result_address);
      rows.result_format = i.result_format;
      rows.result_stride = {32'(i.result_stride[1]), 32'(i.result_stride[0])};
    end
    return rows;
  endfunction

  function automatic boxes_t rows_boxes(load_rows_t i);
    logic stores = i.opcode == OPCODE_STORE_ROWS;
    boxes_t boxes = '0;
    boxes[Source] = grid(packed_run(i.source_memory, i.source_address, i.source_format,
                                    count_t'(i.inner)),
                         count_t'(i.outer), stores ? count_t'(i.count) : count_t'(i.rows),
                         i.source_stride[0], i.source_stride[1]);
    boxes[Indices] = grid(packed_run(i.indices_memory, address_t'(i.indices_address), Int32, 1),
                          1, count_t'(i.count), 0, 4);
    boxes[Result] = grid(packed_run(i.result_memory, i.result_address, i.result_format,
                                    count_t'(i.inner)),
                         count_t'(i.outer), stores ? count_t'(i.rows) : count_t'(i.count),
                         i.result_stride[0], i.result_stride[1]);
    return boxes;
  endfunction

  // For an instruction that moves bits and does not convert them (I4, I7).
  function automatic boxes_t moving_bits(boxes_t boxes);
    if (boxes[Source].format == boxes[Result].format) begin
      boxes[Source] = as_bits(boxes[Source]);
      boxes[Result] = as_bits(boxes[Result]);
    end
    return boxes;
  endfunction

  // Of a load or a store, with or without indices.
  function automatic boxes_t moved_boxes(instruction_t instruction);
    boxes_t boxes;
    if (is_transfer(opcode_of(instruction))) boxes = transfer_boxes(load_t'(instruction));
    else boxes = rows_boxes(rows_of(instruction));
    return moving_bits(boxes);
  endfunction

  function automatic boxes_t boxes_of(instruction_t instruction);
    case (opcode_of(instruction))
      OPCODE_MATRIX: return matrix_boxes(matrix_t'(instruction));
      OPCODE_OUTPUT: return output_boxes(output_t'(instruction));
      OPCODE_VECTOR: return vector_boxes(vector_t'(instruction));
      OPCODE_POOL: return pool_boxes(pool_t'(instruction));
      OPCODE_REDUCE: return reduce_boxes(reduce_t'(instruction));
      default: return moved_boxes(instruction);
    endcase
  endfunction
endpackage
