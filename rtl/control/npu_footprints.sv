// What an instruction touches, as the dependency check sees it (I3).
package npu_footprints;
  import npu_pkg::*;
  import npu_boxes::*;

  // From its first byte to its last. It has no memory if it is empty.
  typedef struct packed {
    memory_t memory;
    address_t first, last;
  } interval_t;

  // The table registers, and then the function registers. Each counts as a whole.
  typedef logic [TableRegisters+FunctionRegisters-1:0] registers_t;

  typedef struct packed {
    logic is_matrix;
    // The last is written.
    interval_t [3:0] intervals;
    registers_t registers_read, registers_written;
  } footprint_t;

  function automatic logic overlap(interval_t a, interval_t b);
    return a.memory != MEMORY_NONE && a.memory == b.memory && a.first <= b.last && b.first <= a.last;
  endfunction

  function automatic registers_t registers_in(interval_t interval);
    localparam int FunctionBytes = $bits(npu_types::piecewise_t) / 8;
    registers_t registers;
    address_t first = 0;
    for (int n = 0; n < $bits(registers); n++) begin
      address_t bytes;
      bytes = n < TableRegisters ? address_t'(TableRegisterBytes) : address_t'(FunctionBytes);
      registers[n] = overlap(interval, {MEMORY_TABLE, first, first + bytes - address_t'(1)});
      first += bytes;
    end
    return registers;
  endfunction

  // The matrix unit keeps its own instructions in order at the accumulators.
  function automatic logic must_wait(footprint_t later, footprint_t earlier);
    localparam logic ReadsConflict = Dependency == DEPENDENCY_RULE_ANY_OVERLAP;
    logic conflicts =
        |(later.registers_written & (earlier.registers_read | earlier.registers_written)) ||
        |(later.registers_read & earlier.registers_written) ||
        (ReadsConflict && |(later.registers_read & earlier.registers_read));
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < 4; j++)
        if (i == Result && j == Result ? !(later.is_matrix && earlier.is_matrix) :
            i == Result || j == Result || ReadsConflict)
          conflicts |= overlap(later.intervals[i], earlier.intervals[j]);
    return conflicts;
  endfunction
endpackage
