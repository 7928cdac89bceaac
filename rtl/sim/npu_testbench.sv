// The core, and probes that show which instructions finish and what they have written.
module npu_testbench
  import npu_pkg::*;
  import npu_types::*;
(
    input logic clk, reset,
    output logic done,
    input logic psel, penable, pwrite,
    input logic [7:0] paddr,
    input logic [31:0] pwdata,
    output logic [31:0] prdata,
    input logic arready, rvalid, rid, rlast, awready, wready, bvalid,
    input bus_word_t rdata,
    output logic arvalid, arid, rready, awvalid, wvalid, wlast, bready,
    output axi_address_t araddr, awaddr,
    output logic [7:0] arlen, awlen,
    output bus_word_t wdata,
    output logic [BusBytes-1:0] wstrb,

    // For each unit: the index of the instruction that finished at the last edge, or -1.
    output int finished[UnitCount],
    output byte neurons[NeuronBuffer],
    output byte weights[WeightBuffer],
    output byte tables[TableBytes],
    output longint sums[AccumulatorRows*Lanes]
);
  npu_core core (
      .*, .pready(), .arsize(), .arburst(), .awsize(), .awburst(), .rresp(2'b0), .bresp(2'b0)
  );

  int decoded;
  int index_in_slot[QueueDepth];

  task automatic record(row_write_t write, int half);
    for (int n = 0; n < RowBytes; n++) begin
      int address;
      address = (2 * int'(write.request.pair) + half) * RowBytes + n;
      if (write.mask[n])
        case (write.request.memory)
          MEMORY_NEURON: neurons[address] = write.data[8*n+:8];
          MEMORY_WEIGHT: weights[address] = write.data[8*n+:8];
          default: tables[address] = write.data[8*n+:8];
        endcase
    end
  endtask

  initial begin
    for (int n = 0; n < NeuronBuffer; n++) neurons[n] = 0;
    for (int n = 0; n < WeightBuffer; n++) weights[n] = 0;
    for (int n = 0; n < TableBytes; n++) tables[n] = 0;
    for (int n = 0; n < AccumulatorRows * Lanes; n++) sums[n] = 0;
  end

  always @(posedge clk) begin
    for (int unit = 0; unit < UnitCount; unit++) finished[unit] = -1;
    if (reset) begin
      decoded = 0;
    end else begin
      for (int unit = 0; unit < UnitCount; unit++)
        if (core.finished_by[unit] != 0)
          for (int slot = 0; slot < QueueDepth; slot++)
            if (core.finished_by[unit][slot]) finished[unit] = index_in_slot[slot];
      if (core.queue.enters) begin
        index_in_slot[core.queue.slot] = decoded;
        decoded++;
      end

      for (int half = 0; half < 2; half++)
        for (int port = 0; port < $size(core.writes); port++)
          if (core.write_granted[port][half] || (port == core.LoadWrites && core.table_granted[half]))
            record(core.writes[port][half], half);
      if (core.accumulators.writing.valid)
        for (int lane = 0; lane < Lanes; lane++)
          sums[int'(core.accumulators.writing.row)*Lanes+lane] =
              longint'(signed'(core.accumulators.totals[lane]));
    end
  end
endmodule
