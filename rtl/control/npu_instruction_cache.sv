// Fetches the program as far ahead of the decoder as it has room for (T1). A program has no
// branches, so the cache is a queue.
module npu_instruction_cache
  import npu_pkg::*;
  import npu_types::*;
(
    input logic clk,
    input logic reset,
    input logic start,
    // A multiple of 4 KiB.
    input axi_address_t program_address,
    input logic [31:0] program_bytes,
    output logic burst_valid,
    input logic burst_ready,
    output burst_t burst,
    input logic word_valid,
    input bus_word_t word,
    output logic out_valid,
    input logic out_ready,
    output logic [8*InstructionAlignment-1:0] piece,
    // Whether the decoder has had the whole program.
    output logic drained
);
  localparam int LineBytes = BusBytes > InstructionAlignment ? BusBytes : InstructionAlignment;
  localparam int WordsInLine = LineBytes / BusBytes, PiecesInLine = LineBytes / InstructionAlignment;
  // A fetch is a multiple of this, unless it ends the program or a 4 KiB page.
  localparam int Granule = (DramBurst + BusBytes - 1) / BusBytes * BusBytes;
  localparam int Lines = (InstructionCache > Granule + LineBytes ? InstructionCache :
                          Granule + 2 * LineBytes) / LineBytes;
  typedef logic [$clog2(Lines*LineBytes):0] room_t;
  typedef logic [8*LineBytes-1:0] line_t;

  // Bytes that are yet to be asked for, and yet to be decoded.
  logic [31:0] unfetched, undecoded;
  axi_address_t address;
  room_t room;
  line_t filling, filled, line;
  logic [index_bits(WordsInLine)-1:0] words;
  logic [index_bits(PiecesInLine)-1:0] pieces;
  logic ends_line, frees_line;

  always_comb begin
    int bytes;
    bytes = int'(room) < BurstBytes ? int'(room) - int'(room) % Granule : BurstBytes;
    if (bytes > 4096 - int'(address[11:0])) bytes = 4096 - int'(address[11:0]);
    if (unfetched < bytes) bytes = unfetched;
    burst_valid = bytes != 0;
    burst = '{address: address, bytes: $bits(burst.bytes)'(bytes), wanted: 1, last: 1, slot: 0};
  end

  assign filled = line_t'({word, filling} >> $bits(word));
  assign ends_line = int'(words) == WordsInLine - 1;
  assign frees_line = out_valid && out_ready &&
      (int'(pieces) == PiecesInLine - 1 || undecoded == InstructionAlignment);
  assign piece = line[pieces*$bits(piece)+:$bits(piece)];
  assign drained = undecoded == 0;

  npu_fifo #(.item_t(line_t), .Depth(Lines)) lines (
      .clk, .reset,
      .in_valid(word_valid && ends_line), .in_ready(), .in(filled),
      .out_valid, .out_ready(frees_line), .out(line)
  );

  always_ff @(posedge clk) begin
    room_t taken;
    taken = burst_valid && burst_ready ? room_t'(burst.bytes) : '0;
    room <= room - taken + (frees_line ? room_t'(LineBytes) : '0);
    unfetched <= unfetched - 32'(taken);
    address <= address + axi_address_t'(taken);
    if (word_valid) begin
      filling <= filled;
      words <= ends_line ? '0 : words + 1;
    end
    if (out_valid && out_ready) begin
      pieces <= frees_line ? '0 : pieces + 1;
      undecoded <= undecoded - InstructionAlignment;
    end
    if (start) begin
      address <= program_address;
      undecoded <= program_bytes & ~(InstructionAlignment - 1);
      unfetched <= (program_bytes + LineBytes - InstructionAlignment) & ~(LineBytes - 1);
    end
    if (reset) begin
      {unfetched, undecoded, words, pieces} <= '0;
      room <= room_t'(Lines * LineBytes);
    end
  end
endmodule
