// Verilator's model of the testbench, as a library for `npu-run --engine rtl`.
#include "Pins.h"
#include "Vnpu_testbench.h"

#if VM_TRACE
#include <verilated_fst_c.h>
#endif

#include <cstring>
#include <memory>

using namespace npu::rtl;

namespace {
class VerilatedCore final : public Core {
public:
  VerilatedCore([[maybe_unused]] const char *waveform, int noise) {
    constexpr int randomBits = 2;
    context.threads(1);
    context.randReset(noise != 0 ? randomBits : 0);
    context.randSeed(noise);
    context.traceEverOn(VM_TRACE != 0);
    top = std::make_unique<Vnpu_testbench>(&context);
#if VM_TRACE
    if (waveform) {
      top->trace(&trace, /*levels=*/99);
      trace.open(waveform);
    }
#endif
  }

  ~VerilatedCore() override { top->final(); }

  void tick(const Inputs &in, Outputs &out) override {
    top->reset = in.reset;
    top->psel = in.psel;
    top->penable = in.penable;
    top->pwrite = in.pwrite;
    top->paddr = in.paddr;
    top->pwdata = in.pwdata;
    top->arready = in.arready;
    top->rvalid = in.rvalid;
    top->rid = in.rid;
    top->rlast = in.rlast;
    std::memcpy(&top->rdata, in.rdata.data(), sizeof(top->rdata));
    top->awready = in.awready;
    top->wready = in.wready;
    top->bvalid = in.bvalid;
    setClock(false);

    out.done = top->done;
    out.prdata = top->prdata;
    out.arvalid = top->arvalid;
    out.arid = top->arid;
    out.araddr = top->araddr;
    out.arlen = top->arlen;
    out.rready = top->rready;
    out.awvalid = top->awvalid;
    out.awaddr = top->awaddr;
    out.awlen = top->awlen;
    out.wvalid = top->wvalid;
    out.wlast = top->wlast;
    std::memcpy(out.wdata.data(), &top->wdata, sizeof(top->wdata));
    std::memcpy(out.wstrb.data(), &top->wstrb, sizeof(top->wstrb));
    out.bready = top->bready;
    setClock(true);

    static_assert(sizeof(out.finished) == sizeof(top->finished));
    std::memcpy(out.finished.data(), &top->finished, sizeof(out.finished));
  }

  const uint8_t *contentsOf(int memory) const override {
    // Neurons have the code 3.
    const void *memories[] = {&top->neurons, &top->weights, &top->sums,
                              &top->tables};
    return static_cast<const uint8_t *>(memories[memory - 3]);
  }

private:
  void setClock(bool level) {
    top->clk = level;
    top->eval();
#if VM_TRACE
    if (trace.isOpen())
      trace.dump(context.time());
#endif
    context.timeInc(1);
  }

  VerilatedContext context;
  std::unique_ptr<Vnpu_testbench> top;
#if VM_TRACE
  VerilatedFstC trace;
#endif
};
} // namespace

extern "C" const Library npu_rtl_library = { // NOLINT(*-identifier-naming)
    [](const char *waveform, int noise) -> Core * {
      return new VerilatedCore(waveform, noise);
    }};
