// The neuron buffer and the weight buffer, as banks of SRAM behind a crossbar (T2).
//
// A bank reads one row and writes one in a cycle. Of the ports that want different rows of one
// bank, the lowest gets it, and the others ask again. Each port has a request for an even row and
// one for an odd row, which never meet: those lie in different banks.
module npu_buffers
  import npu_pkg::*;
  import npu_types::*;
#(
    parameter int ReadPorts = 2,
    parameter int WritePorts = 2
) (
    input logic clk,
    input row_request_t [ReadPorts-1:0][1:0] reads,
    output logic [ReadPorts-1:0][1:0] read_granted,
    // From the cycle after a grant until the next.
    output row_t [ReadPorts-1:0][1:0] rows,
    input row_write_t [WritePorts-1:0][1:0] writes,
    output logic [WritePorts-1:0][1:0] write_granted
);
  // For one half of the rows: its banks in each buffer, and in both.
  localparam int Ways = Banks / 2, WayBits = $clog2(Ways);
  typedef logic [WayBits:0] bank_t;

  // The upper bits of the address are folded in, so that no stride keeps meeting one bank.
  function automatic bank_t bank_of(row_request_t request);
    logic [WayBits-1:0] way = '0;
    for (int low = 0; low < PairBits; low += WayBits) way ^= WayBits'(request.pair >> low);
    return {request.memory == MEMORY_WEIGHT, way};
  endfunction

  for (genvar half = 0; half < 2; half++) begin : halves
    bank_t read_banks[ReadPorts];
    logic [2*Ways-1:0] is_read, is_written;
    pair_t read_pairs[2*Ways];
    logic [index_bits(WritePorts)-1:0] writers[2*Ways];
    row_t outputs[2*Ways];

    always_comb begin
      is_read = '0;
      for (int bank = 0; bank < 2 * Ways; bank++) read_pairs[bank] = '0;
      for (int port = ReadPorts - 1; port >= 0; port--) begin
        read_banks[port] = '0;
        if (reads[port][half].valid) begin
          read_banks[port] = bank_of(reads[port][half]);
          is_read[read_banks[port]] = 1;
          read_pairs[read_banks[port]] = reads[port][half].pair;
        end
      end
    end

    always_comb begin
      is_written = '0;
      for (int bank = 0; bank < 2 * Ways; bank++) writers[bank] = '0;
      for (int port = 0; port < WritePorts; port++) begin
        bank_t bank;
        bank = bank_of(writes[port][half].request);
        write_granted[port][half] = writes[port][half].request.valid && !is_written[bank] &&
            writes[port][half].request.memory != MEMORY_TABLE;
        if (write_granted[port][half]) begin
          is_written[bank] = 1;
          writers[bank] = $bits(writers[0])'(port);
        end
      end
    end

    for (genvar bank = 0; bank < 2 * Ways; bank++) begin : banks
      localparam int Bytes = bank < Ways ? NeuronBuffer : WeightBuffer;
      localparam int Words = (Bytes + Banks * RowBytes - 1) / (Banks * RowBytes);
      localparam int AddressBits = index_bits(Words);

      npu_sram #(.Words(Words), .Width(RowBits), .Grain(8)) sram (
          .clk,
          .read(is_read[bank]),
          .read_address(AddressBits'(read_pairs[bank] >> WayBits)),
          .read_data(outputs[bank]),
          .write(is_written[bank] ? writes[writers[bank]][half].mask : '0),
          .write_address(AddressBits'(writes[writers[bank]][half].request.pair >> WayBits)),
          .write_data(writes[writers[bank]][half].data)
      );
    end

    for (genvar port = 0; port < ReadPorts; port++) begin : ports
      logic was_granted;
      bank_t granted_bank;
      row_t held;

      assign read_granted[port][half] =
          reads[port][half].valid && read_pairs[read_banks[port]] == reads[port][half].pair;
      assign rows[port][half] = was_granted ? outputs[granted_bank] : held;

      always_ff @(posedge clk) begin
        was_granted <= read_granted[port][half];
        granted_bank <= read_banks[port];
        if (was_granted) held <= outputs[granted_bank];
      end
    end
  end
endmodule
