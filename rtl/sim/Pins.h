// The interface between the tools and a library that Verilator has built.
#pragma once

#include <array>
#include <cstdint>

namespace npu::rtl {

/// The widest that AXI allows.
using BusWord = std::array<uint8_t, 128>;

struct Inputs {
  bool reset, psel, penable, pwrite;
  uint8_t paddr;
  uint32_t pwdata;
  bool arready, rvalid, rid, rlast, awready, wready, bvalid;
  BusWord rdata;
};

struct Outputs {
  bool done;
  uint32_t prdata;
  bool arvalid, arid, rready, awvalid, wvalid, wlast, bready;
  uint64_t araddr, awaddr;
  uint8_t arlen, awlen;
  BusWord wdata;
  std::array<uint8_t, sizeof(BusWord) / 8> wstrb;
  /// For each unit: the index of the instruction that finishes, or -1.
  std::array<int32_t, 5> finished;
};

/// One core.
class Core {
public:
  virtual ~Core() = default;

  /// One clock cycle. The pins are as they were before its rising edge.
  virtual void tick(const Inputs &inputs, Outputs &outputs) = 0;
  /// All that has been written to a memory, by its code in an instruction.
  virtual const uint8_t *contentsOf(int memory) const = 0;
};

/// What the library exports as `npu_rtl_library`.
struct Library {
  /// `waveform` may be null. A `noise` of 0 starts the core as zeros.
  Core *(*create)(const char *waveform, int noise);
};

} // namespace npu::rtl
