// What loads and stores have in common (I4, I7).
package npu_transfers;
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_boxes::*;
  import npu_walks::*;

  // What stays the same through the beats of one transfer.
  typedef struct packed {
    memory_t source_memory, result_memory;
    format_t source_format, result_format;
    // Whether the source has one element for a whole run.
    logic broadcasts;
    slot_t slot;
  } transfer_t;

  typedef struct packed {
    transfer_t transfer;
    walk_t walk;
  } transfer_plan_t;

  // One beat of a transfer, on its way from the source to the result.
  typedef struct packed {
    transfer_t transfer;
    access_t source;
    write_t write;
    logic ends_row;
  } move_t;

  // Bits move `units` bytes a cycle between buffers, and a converter takes one element (T3).
  function automatic transfer_plan_t plan_of(command_t command);
    boxes_t boxes = moved_boxes(command.instruction);
    box_t source = boxes[Source], result = boxes[Result];
    logic is_plain = is_transfer(opcode_of(command.instruction));
    count_t bytes = source.memory == MEMORY_DRAM || result.memory == MEMORY_DRAM ?
        count_t'(TransferBytes) : count_t'(Units > 4 ? Units : 4);
    count_t width = source.format != result.format ? 1 : bytes >> source.format.bits[5:4];
    transfer_plan_t plan;
    plan.transfer = {source.memory, result.memory, source.format, result.format,
                     is_plain && command.run.broadcast[Source], command.slot};
    if (is_plain) plan.walk = walk_of(boxes, result.extents, command.run, width);
    else plan.walk = indexed_walk(boxes, source.memory == MEMORY_DRAM ? Source : Result, width);
    return plan;
  endfunction

  function automatic move_t move_of(transfer_t transfer, beat_t beat);
    length_t count = length_t'(beat.count);
    move_t move;
    move.transfer = transfer;
    move.source = {transfer.source_memory, beat.places[Source],
                   bits_of(transfer.source_format, transfer.broadcasts ? 1 : count)};
    move.write = {transfer.result_memory, beat.places[Result],
                  bits_of(transfer.result_format, count), beat.last, transfer.slot};
    move.ends_row = beat.ends_row;
    return move;
  endfunction

  function automatic int offset_in_word(burst_t burst);
    return int'(burst.address[11:0]) % BusBytes;
  endfunction

  function automatic logic [8:0] words_of(burst_t burst);
    return 9'((offset_in_word(burst) + int'(burst.bytes) + BusBytes - 1) / BusBytes);
  endfunction

  // The bytes that a burst has in one of its bus words.
  typedef struct packed {
    logic [$clog2(BusBytes):0] first, count;
    logic is_last;
  } word_part_t;

  function automatic word_part_t part_of_word(burst_t burst, logic [7:0] word);
    int first = word == 0 ? offset_in_word(burst) : 0;
    int reach = offset_in_word(burst) + int'(burst.bytes) - int'(word) * BusBytes;
    word_part_t part;
    part.is_last = reach <= BusBytes;
    part.first = $bits(part.first)'(first);
    part.count = $bits(part.count)'((part.is_last ? reach : BusBytes) - first);
    return part;
  endfunction
endpackage
