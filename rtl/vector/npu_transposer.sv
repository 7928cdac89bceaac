// A square of registers that is written a column at a time, and read a row at a time (U6, T7).
module npu_transposer
  import npu_pkg::*;
  import npu_types::*;
  import npu_vectors::*;
(
    input logic clk,
    input logic fills,
    // The column to write, or the row to read.
    input lanes_t line,
    input word_t [VectorLanes-1:0] column,
    output word_t [VectorLanes-1:0] row
);
  for (genvar n = 0; n < VectorLanes; n++) begin : columns
    word_t [VectorLanes-1:0] words;

    always_ff @(posedge clk) if (fills && line == n) words <= column;

    assign row[n] = words[index_bits(VectorLanes)'(line)];
  end
endmodule
