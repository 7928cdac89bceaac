// What a unit asks of its float lanes, and of the encoder after them.
package npu_operations;
  import npu_pkg::*;
  import npu_types::*;
  import npu_float::*;
  import npu_formats::*;

  // A total that several vectors add to: the taps of a pool, or the sets of the output stage.
  typedef struct packed {
    // Whether the last operand is the total so far, and whether the result is final.
    logic continues, ends;
    // There is a total for each stage of the pipeline.
    logic [$clog2(FloatStages)-1:0] turn;
  } chain_t;
  localparam chain_t Unchained = '{continues: 0, ends: 1, turn: 0};

  typedef struct packed {
    vector_op_t op;
    logic is_integer;
    format_t [2:0] formats;
    chain_t chain;
  } operation_t;

  // What happens to a result on its way to memory (U5, U6, U9).
  typedef struct packed {
    logic is_integer;
    float_t low, high;
    logic [1:0] function_register;
    format_t format;
  } encoding_t;

  function automatic encoding_t plain_encoding(logic is_integer, format_t format);
    return {is_integer, MinusInfinity, Infinity, 2'd0, format};
  endfunction

  // Whether a copy keeps even the bits of a NaN. It then runs as a copy of integers.
  function automatic logic moves_floats(format_t source, encoding_t encoding);
    format_t result = encoding.format;
    result.table_register = source.table_register;
    return source.kind == FORMAT_KIND_F32 && source == result &&
        encoding == plain_encoding(0, encoding.format);
  endfunction

  function automatic word_t identity(reduce_kind_t kind, logic is_integer);
    case (kind)
      REDUCE_KIND_MAX: return is_integer ? 32'h80000000 : MinusInfinity;
      REDUCE_KIND_MIN: return is_integer ? 32'h7fffffff : Infinity;
      default: return is_integer ? 0 : MinusZero;
    endcase
  endfunction
endpackage
