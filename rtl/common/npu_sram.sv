// A memory with one read port and one write port. Every SRAM of the core is one of these, so this
// is the one module to replace with a foundry's macros.
//
// `read_data` is there a cycle after `read`, and stays until the next. Where a read and a write
// meet in one word, the core uses only the grains that are not written.
module npu_sram
  import npu_types::*;
#(
    parameter int Words = 2,
    parameter int Width = 8,
    // The bits that each bit of `write` enables.
    parameter int Grain = Width
) (
    input logic clk,
    input logic read,
    input logic [index_bits(Words)-1:0] read_address,
    output logic [Width-1:0] read_data,
    input logic [Width/Grain-1:0] write,
    input logic [index_bits(Words)-1:0] write_address,
    input logic [Width-1:0] write_data
);
  logic [Width-1:0] words[Words];

  function automatic logic [Width-1:0] overwrite(logic [Width-1:0] word);
    for (int n = 0; n < Width / Grain; n++)
      if (write[n]) word[n*Grain+:Grain] = write_data[n*Grain+:Grain];
    return word;
  endfunction

  always_ff @(posedge clk) begin
    if (read) read_data <= words[read_address];
    if (|write) words[write_address] <= overwrite(words[write_address]);
  end
endmodule
