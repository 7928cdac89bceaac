// What the master reads in one cycle: up to four runs of one position's window (U1, T4, T5).
package npu_windows;
  import npu_pkg::*;
  import npu_types::*;
  import npu_products::*;

  // A row or a column of the input. Those outside it are padding.
  typedef logic signed [34:0] coordinate_t;

  // Elements of a weight block that are contiguous in the neuron buffer. In depthwise mode it is
  // one tap, and has a neuron for each slave.
  typedef struct packed {
    coordinate_t y, x;
    logic [ExtentBits-1:0] channel;
    // The first element within the block. An unused run has a count of 0.
    cells_t element, count;
  } window_run_t;

  // All of a gather cycle but its runs.
  typedef struct packed {
    matrix_t instruction;
    logic [15:0] taps_in_run;
    cells_t size;
    pass_t neurons;
    // Whether it is the first of its instruction.
    logic first;
    // By how many taps the window register slides before it takes the new ones.
    logic [1:0] slide;
    // Its feeds are yet to be filled in.
    micro_operation_t operation;
  } gather_cycle_t;

  // In depthwise mode, the taps whose neurons fit among those that the master sends out.
  function automatic int taps_per_cycle(logic [15:0] lanes);
    return int'(lanes) <= Neurons / 4 ? 4 : int'(lanes) <= Neurons / 2 ? 2 : 1;
  endfunction
endpackage
