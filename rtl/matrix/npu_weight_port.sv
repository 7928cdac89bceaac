// Reads one pass of a weight block into the slaves' spare registers, while they work on the block
// before. It fills WeightPorts slaves a cycle (T4).
module npu_weight_port
  import npu_pkg::*;
  import npu_types::*;
  import npu_formats::*;
  import npu_products::*;
(
    input logic clk,
    input logic reset,
    input logic in_valid,
    output logic in_ready,
    input block_t in_block,
    output row_request_t [WeightPorts-1:0][1:0] requests,
    input logic [WeightPorts-1:0][1:0] granted,
    input row_t [WeightPorts-1:0][1:0] rows,
    // Slave n takes its weights from port n % WeightPorts.
    output logic [Lanes-1:0] fills,
    output weight_t [WeightPorts-1:0][Units-1:0] weights,
    // Whether the spare registers hold a whole block, and whether the slaves take it now.
    output logic is_full,
    input logic swaps
);
  typedef struct packed {
    // The first of the slaves that it fills.
    cells_t slave;
    logic last;
  } group_t;

  typedef struct packed {
    group_t group;
    pass_t pass;
    logic [5:0] element_bits;
    cells_t size;
    logic [2:0] terms_side_by_side;
  } read_t;

  block_t block;
  cells_t slave;
  place_t place, stride;
  access_t [WeightPorts-1:0] accesses;
  read_t asked, read;
  row_t [WeightPorts-1:0] data;
  group_t filling;
  logic busy, reader_ready, read_valid, has_weights, may_fill;

  function automatic place_t start_of(block_t own);
    return place_t'({own.instruction.weights_address, 3'b0}) +
        place_t'(own.start) * place_t'(element_bits(own.instruction.weights_format));
  endfunction

  // Terms that lie side by side are read as if each were an element, and then sorted by term.
  function automatic weight_t [Units-1:0] weights_in(row_t row);
    row_t line = row >> read.pass.offset;
    length_t step = read.terms_side_by_side > 1 ? length_t'(read.pass.format.bits) :
        length_t'(read.element_bits);
    weight_t parts[Units];
    weight_t [Units-1:0] sorted;
    for (int n = 0; n < Units; n++) begin
      logic [15:0] bits;
      bits = 16'(bits_at(line, length_t'(n) * step));
      if (HasShifters && (!HasFixedWeights || is_power(read.pass.format)))
        parts[n] = weight_t'(power_part(read.pass, bits));
      else parts[n] = weight_t'({read.pass.is_signed && bits[CellWeightBits-1], bits[CellWeightBits-1:0]});
    end
    for (int unit = 0; unit < Units; unit++) begin
      share_t share;
      cells_t part;
      share = share_of(unit, read.size, read.terms_side_by_side);
      part = share.element * cells_t'(read.terms_side_by_side) + cells_t'(share.term);
      sorted[unit] = share.is_used ? parts[index_bits(Units)'(part)] : '0;
    end
    return sorted;
  endfunction

  always_comb begin
    stride = place_t'({block.instruction.weights_stride[0], 3'b0});
    asked.group = {slave, int'(slave) + WeightPorts >= int'(block.instruction.lanes)};
    asked.pass = block.weights;
    asked.element_bits = element_bits(block.instruction.weights_format);
    asked.size = block.size;
    asked.terms_side_by_side = terms_side_by_side(block.instruction);
    for (int port = 0; port < WeightPorts; port++)
      accesses[port] = '{
          memory: MEMORY_WEIGHT,
          place: place + place_t'(port) * stride,
          length: int'(slave) + port < int'(block.instruction.lanes) ?
              bits_of(block.instruction.weights_format, length_t'(block.size)) : '0
      };
  end

  npu_reader #(.Ports(WeightPorts), .tag_t(read_t)) reader (
      .clk, .reset,
      .in_valid(busy), .in_ready(reader_ready),
      .accesses, .landings('0), .first(block.first && slave == 0), .in_tag(asked),
      .requests, .granted, .rows,
      .out_valid(read_valid), .out_ready(!has_weights || may_fill), .data, .out_tag(read), .idle()
  );

  assign in_ready = !busy || (reader_ready && asked.group.last);
  assign may_fill = !is_full || swaps;

  always_comb
    for (int n = 0; n < Lanes; n++)
      fills[n] = has_weights && may_fill && int'(filling.slave) == n - n % WeightPorts;

  always_ff @(posedge clk) begin
    if (busy && reader_ready) begin
      slave <= slave + cells_t'(WeightPorts);
      place <= place + place_t'(WeightPorts) * stride;
    end
    if (in_ready) busy <= in_valid;
    if (in_ready && in_valid) {block, slave, place} <= {in_block, cells_t'(0), start_of(in_block)};

    if (!has_weights || may_fill) begin
      has_weights <= read_valid;
      if (read_valid) begin
        filling <= read.group;
        for (int port = 0; port < WeightPorts; port++) weights[port] <= weights_in(data[port]);
      end
    end
    if (may_fill) is_full <= has_weights && filling.last;
    if (reset) {busy, has_weights, is_full} <= '0;
  end
endmodule
