// One unit's copy of the table registers (N2). It reads a page of one term's table at a time.
module npu_coding_table
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
#(
    // Of a page. A table that has fewer is repeated.
    parameter int Codes = 8
) (
    input logic clk,
    input table_write_t table_write,
    input logic read,
    input format_t format,
    input page_t page,
    // From the next cycle, until the next read.
    output table_entry_t [Codes-1:0] exponents
);
  localparam int Rows = TableRegisters * TableRegisterBytes / RowBytes;
  localparam int OffsetBits = $clog2(RowBytes);
  typedef logic [index_bits(Rows)-1:0] index_t;

  int address;
  logic [OffsetBits-1:0] offset, codes;
  table_entry_t [RowBytes-1:0] row;

  assign address = int'(format.table_register) * TableRegisterBytes +
      (int'(page.term) << format.code_bits) + int'(page.index) * Codes;

  npu_sram #(.Words(Rows), .Width(RowBits), .Grain(8)) sram (
      .clk,
      .read, .read_address(index_t'(address >> OffsetBits)), .read_data(row),
      .write(table_write.valid && int'(table_write.row) < Rows ? table_write.mask : '0),
      .write_address(index_t'(table_write.row)), .write_data(table_write.data)
  );

  always_ff @(posedge clk)
    if (read) {offset, codes} <= {OffsetBits'(address), ~({OffsetBits{1'b1}} << format.code_bits)};

  always_comb begin
    table_entry_t [Codes-1:0] aligned;
    aligned = row[int'(offset)/Codes*Codes+:Codes];
    for (int code = 0; code < Codes; code++)
      exponents[code] = aligned[$clog2(Codes)'(offset|OffsetBits'(code)&codes)];
  end
endmodule
