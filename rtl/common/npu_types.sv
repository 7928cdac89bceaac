// The sizes that follow from the target's, and the types that the parts exchange.
package npu_types;
  import npu_pkg::*;

  // The bits of an index into so many things.
  function automatic int index_bits(int things);
    return things > 1 ? $clog2(things) : 1;
  endfunction

  // One element, unpacked: a float32, an integer, or a byte for each term of power data.
  typedef logic [31:0] word_t;
  typedef logic [29:0] count_t;
  // The address of a bit, since power data is packed (N1).
  typedef logic [DramAddressBits+2:0] place_t;

  // An instruction's place in the queue, and a set of those.
  typedef logic [index_bits(QueueDepth)-1:0] slot_t;
  typedef logic [QueueDepth-1:0] slots_t;

  // A buffer is made of rows. One access moves up to a row's bits, from any place, and so it
  // touches at most one even row and one odd one. Those two are the halves of a pair.
  localparam int RowBits = 8 * RowBytes;
  localparam int LargerBuffer = NeuronBuffer > WeightBuffer ? NeuronBuffer : WeightBuffer;
  localparam int PairBits = $clog2(LargerBuffer / RowBytes + TableBytes / RowBytes + Banks) + 1;
  typedef logic [RowBits-1:0] row_t;
  typedef logic [PairBits-1:0] pair_t;
  // Bits or elements of one access.
  typedef logic [$clog2(RowBits):0] length_t;

  typedef struct packed {
    memory_t memory;
    place_t place;
    length_t length;
  } access_t;

  typedef struct packed {
    logic valid;
    memory_t memory;
    pair_t pair;
  } row_request_t;

  typedef struct packed {
    row_request_t request;
    logic [RowBytes-1:0] mask;
    row_t data;
  } row_write_t;

  // Where one vector of results goes, and whether that finishes its instruction.
  typedef struct packed {
    access_t access;
    logic last;
    slot_t slot;
  } write_t;

  // The row that an access needs in one half, if any.
  function automatic row_request_t row_of(access_t access, logic half);
    logic [PairBits:0] first = (PairBits + 1)'(access.place >> $clog2(RowBits));
    int reach = int'(access.place[$clog2(RowBits)-1:0]) + int'(access.length);
    return '{
        valid: access.length != 0 && (first[0] == half || reach > RowBits),
        memory: access.memory,
        pair: first[PairBits:1] + pair_t'(first[0] && !half)
    };
  endfunction

  function automatic slots_t only(logic valid, slot_t slot);
    return slots_t'(valid) << slot;
  endfunction

  // A write to one row of the table and function registers.
  typedef struct packed {
    logic valid;
    logic [index_bits(TableBytes/RowBytes+1)-1:0] row;
    logic [RowBytes-1:0] mask;
    row_t data;
  } table_write_t;

  // A function register (U9).
  typedef struct packed {
    word_t [Segments-1:0] intercepts, slopes;
    logic signed [15:0] first, point;
  } piecewise_t;

  // Which axes of a box lie end to end, and so make one run (T3, T7).
  typedef struct packed {
    count_t length;
    logic [3:0] axes;
    // The operands that have one element for the whole run.
    logic [3:0] broadcast;
  } run_t;

  // An instruction as the decoder hands it to its unit.
  typedef struct packed {
    instruction_t instruction;
    slot_t slot;
    // The run that all its operands share, and that of its operand in DRAM.
    run_t run, dram_run;
  } command_t;

  // T2. Pooling, reductions and gathers run on the vector unit.
  typedef enum logic [2:0] {
    UNIT_LOAD,
    UNIT_STORE,
    UNIT_MATRIX,
    UNIT_OUTPUT,
    UNIT_VECTOR
  } unit_t;
  localparam int UnitCount = 5;

  typedef logic [index_bits(AccumulatorRows)-1:0] accumulator_row_t;
  typedef logic signed [AccumulatorBits-1:0] sum_t;

  localparam int AxiAddressBits = 40;
  typedef logic [AxiAddressBits-1:0] axi_address_t;
  typedef logic [8*BusBytes-1:0] bus_word_t;

  // Bytes of DRAM that one AXI burst moves.
  typedef struct packed {
    axi_address_t address;
    logic [$clog2(BurstBytes):0] bytes;
    // Clear for a row that no index picks: it takes its time, and moves nothing (I7).
    logic wanted;
    // Whether it ends a transfer, which frees the bus (T3).
    logic last;
    slot_t slot;
  } burst_t;

  // A transfer passes two bus words at a time, so that it catches up after a bank conflict.
  localparam int TransferBytes = BusBytes > 2 ? 2 * BusBytes : 4;
endpackage
