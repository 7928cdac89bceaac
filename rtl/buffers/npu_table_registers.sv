// Takes the loads that write the table registers (N2) and the function registers (U9), a row a
// cycle. It holds the functions. Each unit that needs tables has its own copy, an npu_coding_table.
module npu_table_registers
  import npu_pkg::*;
  import npu_types::*;
(
    input logic clk,
    input row_write_t [1:0] writes,
    output logic [1:0] granted,
    output table_write_t table_write,
    output piecewise_t [FunctionRegisters-1:0] functions
);
  localparam int FirstByte = TableRegisters * TableRegisterBytes;

  logic [$bits(functions)/8-1:0][7:0] bytes;
  logic [1:0] asks;

  always_comb begin
    for (int half = 0; half < 2; half++)
      asks[half] = writes[half].request.valid && writes[half].request.memory == MEMORY_TABLE;
    granted = {asks[1] && !asks[0], asks[0]};
    table_write.valid = |asks;
    table_write.row = $bits(table_write.row)'({writes[granted[1]].request.pair, granted[1]});
    table_write.mask = writes[granted[1]].mask;
    table_write.data = writes[granted[1]].data;
  end

  assign functions = bytes;

  always_ff @(posedge clk)
    if (table_write.valid)
      for (int n = 0; n < $bits(functions) / 8; n++)
        if (int'(table_write.row) == (FirstByte + n) / RowBytes && table_write.mask[n%RowBytes])
          bytes[n] <= table_write.data[8*(n%RowBytes)+:8];
endmodule
