// One device of docs/machine.md. docs/rtl.md describes its ports and its registers.
module npu_core
  import npu_pkg::*;
  import npu_types::*;
(
    input logic clk,
    // Synchronous.
    input logic reset,
    // From the end of a run until the next write to the control register.
    output logic done,

    // The registers, on APB.
    input logic psel,
    input logic penable,
    input logic pwrite,
    input logic [7:0] paddr,
    input logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic pready,

    // DRAM, on AXI4. Fetches read with the ID 0, and loads with 1.
    output logic arvalid,
    input logic arready,
    output logic arid,
    output logic [AxiAddressBits-1:0] araddr,
    output logic [7:0] arlen,
    output logic [2:0] arsize,
    output logic [1:0] arburst,
    input logic rvalid,
    output logic rready,
    input logic rid,
    input logic [8*BusBytes-1:0] rdata,
    input logic [1:0] rresp,
    input logic rlast,
    output logic awvalid,
    input logic awready,
    output logic [AxiAddressBits-1:0] awaddr,
    output logic [7:0] awlen,
    output logic [2:0] awsize,
    output logic [1:0] awburst,
    output logic wvalid,
    input logic wready,
    output logic [8*BusBytes-1:0] wdata,
    output logic [BusBytes-1:0] wstrb,
    output logic wlast,
    input logic bvalid,
    output logic bready,
    input logic [1:0] bresp
);
  // The first buffer port of each unit. Where two want one bank, the lower port has it (T2).
  localparam int MatrixPorts = npu_products::Runs + WeightPorts;
  localparam int MatrixPort = 0, OutputPort = MatrixPorts, VectorPort = OutputPort + 1;
  localparam int StorePort = VectorPort + 4, LoadPort = StorePort + 2, ReadPorts = LoadPort + 2;
  localparam int OutputWrites = 0, VectorWrites = 1, LoadWrites = 2, WritePorts = 3;
  // On the DRAM bus.
  localparam int Fetches = 0, Loads = 1, Stores = 2;

  // Control.
  axi_address_t program_address, dram_base;
  logic [31:0] program_bytes;
  logic [8*InstructionAlignment-1:0] piece;
  command_t decoded;
  unit_t decoded_unit;
  npu_footprints::footprint_t footprint;
  command_t [UnitCount-1:0] commands;
  logic [UnitCount-1:0] may_start, unit_ready;
  slots_t [UnitCount-1:0] finished_by;
  slots_t finished;
  logic start, unsupported, cache_drained, decoder_idle, queue_idle;
  logic has_piece, decoder_ready, has_decoded, queue_ready;
  logic [2:0] burst_valid, burst_ready;
  burst_t [2:0] bursts;

  assign pready = 1;

  always_comb begin
    finished = '0;
    for (int unit = 0; unit < UnitCount; unit++) finished |= finished_by[unit];
  end

  npu_registers registers (
      .clk, .reset, .psel, .penable, .pwrite, .paddr, .pwdata, .prdata,
      .start, .program_address, .program_bytes, .dram_base,
      .drained(cache_drained && decoder_idle && queue_idle), .unsupported,
      .bus_error((rvalid && rresp[1]) || (bvalid && bresp[1])), .done
  );

  npu_instruction_cache instruction_cache (
      .clk, .reset, .start, .program_address, .program_bytes,
      .burst_valid(burst_valid[Fetches]), .burst_ready(burst_ready[Fetches]), .burst(bursts[Fetches]),
      .word_valid(rvalid && !rid), .word(rdata),
      .out_valid(has_piece), .out_ready(decoder_ready), .piece, .drained(cache_drained)
  );

  npu_decoder decoder (
      .clk, .reset, .in_valid(has_piece), .in_ready(decoder_ready), .piece,
      .out_valid(has_decoded), .out_ready(queue_ready),
      .command(decoded), .unit(decoded_unit), .footprint, .unsupported, .idle(decoder_idle)
  );

  npu_queue queue (
      .clk, .reset, .in_valid(has_decoded), .in_ready(queue_ready),
      .command(decoded), .unit(decoded_unit), .footprint,
      .out_valid(may_start), .out_ready(unit_ready), .commands, .finished, .idle(queue_idle)
  );

  // Memories.
  row_request_t [ReadPorts-1:0][1:0] reads;
  logic [ReadPorts-1:0][1:0] read_granted;
  row_t [ReadPorts-1:0][1:0] rows;
  row_write_t [WritePorts-1:0][1:0] writes;
  logic [WritePorts-1:0][1:0] write_granted;
  logic [1:0] table_granted;
  table_write_t table_write;
  piecewise_t [FunctionRegisters-1:0] functions;

  npu_buffers #(.ReadPorts(ReadPorts), .WritePorts(WritePorts)) buffers (
      .clk, .reads, .read_granted, .rows, .writes, .write_granted
  );

  npu_table_registers table_registers (
      .clk, .writes(writes[LoadWrites]), .granted(table_granted), .table_write, .functions
  );

  // DRAM.
  burst_t burst;
  logic is_fetch, load_takes_word;

  npu_bus bus (
      .clk, .reset, .in_valid(burst_valid), .in_ready(burst_ready), .bursts,
      .read_valid(arvalid), .read_ready(arready), .write_valid(awvalid), .write_ready(awready),
      .burst, .is_fetch
  );

  assign arid = !is_fetch;
  assign {araddr, awaddr} = {2{burst.address}};
  assign {arlen, awlen} = {2{8'(npu_transfers::words_of(burst)) - 8'd1}};
  assign {arsize, awsize} = {2{3'($clog2(BusBytes))}};
  // INCR.
  assign {arburst, awburst} = {2{2'b01}};
  assign rready = !rid || load_takes_word;

  npu_load load (
      .clk, .reset, .dram_base, .table_write,
      .in_valid(may_start[UNIT_LOAD]), .in_ready(unit_ready[UNIT_LOAD]),
      .command(commands[UNIT_LOAD]), .finished(finished_by[UNIT_LOAD]),
      .burst_valid(burst_valid[Loads]), .burst_ready(burst_ready[Loads]), .burst(bursts[Loads]),
      .word_valid(rvalid && rid), .word_ready(load_takes_word), .word(rdata),
      .requests(reads[LoadPort+:2]), .granted(read_granted[LoadPort+:2]), .rows(rows[LoadPort+:2]),
      .writes(writes[LoadWrites]), .write_granted(write_granted[LoadWrites] | table_granted)
  );

  npu_store store (
      .clk, .reset, .dram_base, .table_write,
      .in_valid(may_start[UNIT_STORE]), .in_ready(unit_ready[UNIT_STORE]),
      .command(commands[UNIT_STORE]), .finished(finished_by[UNIT_STORE]),
      .burst_valid(burst_valid[Stores]), .burst_ready(burst_ready[Stores]), .burst(bursts[Stores]),
      .word_valid(wvalid), .word_ready(wready), .word(wdata), .strobes(wstrb), .ends_burst(wlast),
      .answer_valid(bvalid), .answer_ready(bready),
      .requests(reads[StorePort+:2]), .granted(read_granted[StorePort+:2]), .rows(rows[StorePort+:2])
  );

  // Compute.
  npu_products::update_t update;
  sum_t [Lanes-1:0] products, drained;
  accumulator_row_t drained_row;
  logic drains, drain_granted;

  npu_matrix_unit matrix_unit (
      .clk, .reset, .table_write,
      .in_valid(may_start[UNIT_MATRIX]), .in_ready(unit_ready[UNIT_MATRIX]),
      .command(commands[UNIT_MATRIX]),
      .requests(reads[MatrixPort+:MatrixPorts]), .granted(read_granted[MatrixPort+:MatrixPorts]),
      .rows(rows[MatrixPort+:MatrixPorts]), .update, .results(products)
  );

  npu_accumulators accumulators (
      .clk, .reset, .update, .results(products), .finished(finished_by[UNIT_MATRIX]),
      .drains, .drained_row, .drain_granted, .drained
  );

  npu_output_stage output_stage (
      .clk, .reset, .table_write, .functions,
      .in_valid(may_start[UNIT_OUTPUT]), .in_ready(unit_ready[UNIT_OUTPUT]),
      .command(commands[UNIT_OUTPUT]), .finished(finished_by[UNIT_OUTPUT]),
      .drains, .drained_row, .drain_granted, .drained,
      .requests(reads[OutputPort]), .granted(read_granted[OutputPort]), .rows(rows[OutputPort]),
      .writes(writes[OutputWrites]), .write_granted(write_granted[OutputWrites])
  );

  npu_vector_unit vector_unit (
      .clk, .reset, .table_write, .functions,
      .in_valid(may_start[UNIT_VECTOR]), .in_ready(unit_ready[UNIT_VECTOR]),
      .command(commands[UNIT_VECTOR]), .finished(finished_by[UNIT_VECTOR]),
      .requests(reads[VectorPort+:4]), .granted(read_granted[VectorPort+:4]), .rows(rows[VectorPort+:4]),
      .writes(writes[VectorWrites]), .write_granted(write_granted[VectorWrites])
  );
endmodule
