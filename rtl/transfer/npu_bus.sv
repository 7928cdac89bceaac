// Gives the DRAM bus to one transfer at a time, to its end (T3). A fetch goes first, and of a load
// and a store the one that has waited longer.
module npu_bus
  import npu_types::*;
(
    input logic clk,
    input logic reset,
    // By Fetch, Load and Store.
    input logic [2:0] in_valid,
    output logic [2:0] in_ready,
    input burst_t [2:0] bursts,
    output logic read_valid,
    input logic read_ready,
    output logic write_valid,
    input logic write_ready,
    output burst_t burst,
    output logic is_fetch
);
  localparam logic [1:0] Fetch = 0, Load = 1, Store = 2;

  logic [1:0] owner, chosen;
  logic is_free, in_transfer, store_is_older;

  always_comb
    if (in_transfer) chosen = owner;
    else if (in_valid[Fetch]) chosen = Fetch;
    else chosen = in_valid[Store] && (store_is_older || !in_valid[Load]) ? Store : Load;

  assign is_free = (!read_valid || read_ready) && (!write_valid || write_ready);
  assign in_ready = 3'(is_free) << chosen;
  assign is_fetch = owner == Fetch;

  always_ff @(posedge clk) begin
    if (in_valid[Load] != in_valid[Store]) store_is_older <= in_valid[Store];
    if (is_free) begin
      read_valid <= in_valid[chosen] && chosen != Store;
      write_valid <= in_valid[chosen] && chosen == Store;
    end
    if (is_free && in_valid[chosen]) begin
      {owner, burst, in_transfer} <= {chosen, bursts[chosen], !bursts[chosen].last};
      if (chosen != Fetch) store_is_older <= chosen == Load;
    end
    if (reset) {read_valid, write_valid, in_transfer, store_is_older} <= '0;
  end
endmodule
