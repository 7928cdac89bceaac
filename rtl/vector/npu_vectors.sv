// What the parts of the vector unit exchange (U6 to U8).
package npu_vectors;
  import npu_pkg::*;
  import npu_types::*;
  import npu_operations::*;

  // A number of lanes.
  typedef logic [$clog2(VectorLanes):0] lanes_t;

  // Where one operand of a vector comes from. An immediate is the same in all lanes.
  typedef struct packed {
    logic is_immediate, is_broadcast;
    word_t immediate;
  } operand_t;

  typedef enum logic [1:0] {
    PAST_TRANSPOSER,
    FILL_TRANSPOSER,
    DRAIN_TRANSPOSER
  } transposing_t;

  // What the reducer needs to know of a vector.
  typedef struct packed {
    logic valid;
    reduce_kind_t kind;
    logic [ExtentBits-1:0] period, results;
    logic first;
    // The lanes that hold elements: from `low` up to `high`.
    lanes_t low, high;
    logic has_ends;
  } reduction_t;

  // What is left to do with a vector once the lanes have it.
  typedef struct packed {
    reduction_t reduction;
    encoding_t encoding;
    write_t write;
  } destination_t;

  // One micro-operation (I2).
  typedef struct packed {
    operand_t [2:0] operands;
    transposing_t transposing;
    // The column that it fills, or the row that it drains.
    lanes_t line;
    operation_t operation;
    destination_t destination;
  } vector_step_t;
endpackage
