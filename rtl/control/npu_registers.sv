// The registers that a host starts the core with, behind an APB port. docs/rtl.md has their map.
module npu_registers
  import npu_types::*;
(
    input logic clk,
    input logic reset,
    input logic psel,
    input logic penable,
    input logic pwrite,
    input logic [7:0] paddr,
    input logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic start,
    output axi_address_t program_address,
    output logic [31:0] program_bytes,
    output axi_address_t dram_base,
    // Whether every instruction has finished.
    input logic drained,
    input logic unsupported,
    input logic bus_error,
    output logic done
);
  localparam logic [7:0] Control = 8'h00, ProgramBytes = 8'h04, ProgramLow = 8'h08;
  localparam logic [7:0] ProgramHigh = 8'h0c, BaseLow = 8'h10, BaseHigh = 8'h14;
  localparam logic [7:0] CyclesLow = 8'h18, CyclesHigh = 8'h1c;
  localparam int HighBits = AxiAddressBits - 32;

  logic busy, writes;
  logic [1:0] faults;
  logic [63:0] cycles;

  // A run keeps the settings that it started with.
  assign writes = psel && penable && pwrite && !busy;
  assign start = writes && paddr == Control && pwdata[0];

  always_comb
    case (paddr)
      Control: prdata = 32'({faults, done, busy});
      ProgramBytes: prdata = program_bytes;
      ProgramLow: prdata = program_address[31:0];
      ProgramHigh: prdata = 32'(program_address[32+:HighBits]);
      BaseLow: prdata = dram_base[31:0];
      BaseHigh: prdata = 32'(dram_base[32+:HighBits]);
      CyclesLow: prdata = cycles[31:0];
      CyclesHigh: prdata = cycles[63:32];
      default: prdata = '0;
    endcase

  always_ff @(posedge clk) begin
    if (writes)
      case (paddr)
        Control: done <= 0;
        ProgramBytes: program_bytes <= pwdata;
        ProgramLow: program_address[31:0] <= pwdata;
        ProgramHigh: program_address[32+:HighBits] <= pwdata[HighBits-1:0];
        BaseLow: dram_base[31:0] <= pwdata;
        BaseHigh: dram_base[32+:HighBits] <= pwdata[HighBits-1:0];
        default: ;
      endcase
    faults <= faults | {bus_error, unsupported};
    if (busy && drained) {busy, done} <= 2'b01;
    else if (busy) cycles <= cycles + 1;
    if (start) {busy, faults, cycles} <= {1'b1, 2'b0, 64'b0};
    if (reset) {busy, done, faults, cycles, program_address, program_bytes, dram_base} <= '0;
  end
endmodule
