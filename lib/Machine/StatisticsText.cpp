// Statistics as JSON, and as a summary for the terminal.
#include "npu/Machine/Statistics.h"

#include "npu/Support/Text.h"

using namespace npu;
using llvm::formatv;
using Json = llvm::json::OStream;

static void write(Json &json, const Figures &figures) {
  json.attribute("cycles", figures.cycles);
  json.attribute("macs", figures.macs);
  json.attribute("utilization", figures.utilization);
  json.attribute("passes_per_mac", figures.passesPerMac);
  json.attribute("instructions", figures.instructions);
  json.attribute("weight_bytes", figures.weightBytes);
  json.attribute("dram_bytes", figures.dramBytes);
  json.attribute("energy_pj", figures.energy.total());
  json.attributeObject("energy_parts_pj", [&] {
    json.attribute("array", figures.energy.array);
    json.attribute("vector", figures.energy.vector);
    json.attribute("sram", figures.energy.sram);
    json.attribute("dram", figures.energy.dram);
  });
  json.attribute("int8_energy_pj", figures.int8Energy.total());
}

static void write(Json &json, const LayerStatistics &layer) {
  json.attribute("name", asUtf8(layer.name));
  json.attribute("bound", nameOf(layer.bound));
  write(json, static_cast<const Figures &>(layer));
}

static void write(Json &json, const DeviceStatistics &device) {
  json.attribute("instructions", device.instructions);
  json.attributeObject("busy_cycles", [&] {
    for (auto [unit, cycles] : llvm::zip(enumNames(Unit{}), device.busyCycles))
      json.attribute(unit, cycles);
    json.attribute("bus", device.busCycles);
  });
  json.attribute("dram_bytes", device.dramBytes);
  json.attribute("energy_pj", device.energy.total());
}

static void write(Json &json, const LinkStatistics &link) {
  json.attribute("from", link.from);
  json.attribute("to", link.to);
  json.attribute("messages", link.messages);
  json.attribute("bytes", link.bytes);
  json.attribute("busy_cycles", link.busyCycles);
}

static void writeList(Json &json, llvm::StringRef key, const auto &list) {
  json.attributeArray(key, [&] {
    for (const auto &item : list)
      json.object([&] { write(json, item); });
  });
}

void npu::writeJson(const Statistics &statistics, llvm::raw_ostream &out,
                    std::optional<double> top1) {
  Json json(out, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("notice", modelNotice);
    json.attribute("target", statistics.target.name);
    json.attribute("timing_only", statistics.timingOnly);
    if (top1)
      json.attribute("top1", *top1);
    json.attribute("units", statistics.target.units);
    json.attribute("lanes", statistics.target.lanes);
    json.attribute("dram_bytes_per_cycle", statistics.target.dramBytesPerCycle);
    json.attribute("clock_mhz", statistics.target.clockMhz);
    json.attribute("interval_cycles", statistics.intervalCycles);
    write(json, statistics);
    json.attributeObject("host", [&] {
      json.attribute("input_bytes", statistics.hostInput.bytes);
      json.attribute("input_cycles", statistics.hostInput.cycles);
      json.attribute("output_bytes", statistics.hostOutput.bytes);
      json.attribute("output_cycles", statistics.hostOutput.cycles);
    });
    writeList(json, "devices", statistics.devices);
    writeList(json, "links", statistics.links);
    writeList(json, "layers", statistics.layers);
  });
  out << "\n";
}

void npu::printSummary(const Statistics &statistics, llvm::raw_ostream &out) {
  const Target &target = statistics.target;
  auto line = [&](llvm::StringRef label, const auto &text) {
    out << formatv("{0,-13}", label) << text << "\n";
  };
  line("target",
       formatv("{0}, {1} x {2}{3}", target.name, target.units, target.lanes,
               target.devices == 1
                   ? ""
                   : formatv(", {0} devices", target.devices).str()));
  line("cycles", formatv("{0:N} ({1} at {2} MHz)", statistics.cycles,
                         timeText(statistics.seconds()), target.clockMhz));
  if (statistics.intervalCycles != statistics.cycles)
    line("interval", formatv("{0:N} cycles between results when samples stream",
                             statistics.intervalCycles));
  line("utilization", formatv("{0:P1}, at {1:F2} passes a MAC",
                              statistics.utilization, statistics.passesPerMac));
  line("weights", bytesText(statistics.weightBytes));
  line("DRAM traffic", bytesText(statistics.dramBytes));
  line("energy", formatv("{0} ({1} with int8 multipliers)",
                         energyText(statistics.energy.total()),
                         energyText(statistics.int8Energy.total())));
  out << modelNotice << "\n";
}
