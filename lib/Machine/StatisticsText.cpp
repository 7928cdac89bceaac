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
    json.attribute("leakage", figures.energy.leakage);
  });
}

static void write(Json &json, const Area &area) {
  json.attribute("area_mm2", area.total());
  json.attributeObject("area_parts_mm2", [&] {
    json.attribute("array", area.array);
    json.attribute("accumulators", area.accumulators);
    json.attribute("buffers", area.buffers);
    json.attribute("output_stage", area.outputStage);
    json.attribute("vector_unit", area.vectorUnit);
    json.attribute("control", area.control);
  });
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

static void writeEntry(Json &json, const Statistics &statistics) {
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
}

static void write(Json &json, const EntryPoint &entry) {
  json.attribute("name", asUtf8(entry.name()));
  json.attributeObject("dims", [&] {
    for (const auto &[name, size] : entry.dims)
      json.attribute(asUtf8(name), size);
  });
  if (entry.cache)
    json.attribute("context", entry.cache->held);
}

static bool hasEntryPoints(llvm::ArrayRef<Statistics> entries) {
  return entries.size() > 1 || entries[0].entry != EntryPoint();
}

void npu::writeJson(llvm::ArrayRef<Statistics> entries, llvm::raw_ostream &out,
                    const RunFigures &run) {
  const Statistics &statistics = entries[run.shown];
  Json json(out, /*IndentSize=*/2);
  auto writeRtlCycles = [&](size_t entry) {
    if (std::optional<int64_t> cycles = run.rtlCyclesOf(entry))
      json.attribute("rtl_cycles", *cycles);
  };
  json.object([&] {
    json.attribute("notice", modelNotice);
    json.attribute("target", statistics.target.name);
    json.attribute("timing_only", statistics.timingOnly);
    if (run.top1)
      json.attribute("top1", *run.top1);
    json.attribute("cell", nameOf(statistics.target.cell));
    json.attribute("units", statistics.target.units);
    json.attribute("lanes", statistics.target.lanes);
    json.attribute("dram_bytes_per_cycle", statistics.target.dramBytesPerCycle);
    json.attribute("clock_mhz", statistics.target.clockMhz);
    write(json, statistics.area);
    json.attribute("state_bytes", statistics.stateBytes);
    writeRtlCycles(run.shown);
    writeEntry(json, statistics);
    if (!hasEntryPoints(entries))
      return;
    json.attribute("entry_point", asUtf8(statistics.entry.name()));
    json.attributeArray("entry_points", [&] {
      for (auto [index, own] : llvm::enumerate(entries))
        json.object([&] {
          write(json, own.entry);
          if (!run.runs.empty())
            json.attribute("runs", run.runs[index]);
          writeRtlCycles(index);
          writeEntry(json, own);
        });
    });
  });
  out << "\n";
}

static void printEntryPoints(llvm::ArrayRef<Statistics> entries,
                             llvm::ArrayRef<int64_t> runs,
                             llvm::raw_ostream &out) {
  const char *row = "{0,14} {1,11} {2,6}  {3}\n";
  out << formatv(row, "cycles", "utilization", runs.empty() ? "" : "runs",
                 "entry point");
  for (auto [index, own] : llvm::enumerate(entries))
    out << formatv(row, formatv("{0:N}", own.cycles),
                   formatv("{0:P1}", own.utilization),
                   runs.empty() ? "" : formatv("{0:N}", runs[index]).str(),
                   asPrintable(own.entry.name()));
}

void npu::printSummary(llvm::ArrayRef<Statistics> entries,
                       llvm::raw_ostream &out, const RunFigures &run) {
  const Statistics &statistics = entries[run.shown];
  const Target &target = statistics.target;
  auto line = [&](llvm::StringRef label, const auto &text) {
    out << formatv("{0,-13}", label) << text << "\n";
  };
  line("target",
       formatv("{0}, {1} x {2}{3}{4}", target.name, target.units, target.lanes,
               target.hasMultipliers()
                   ? formatv(" {0} multipliers", nameOf(target.cell)).str()
                   : "",
               target.devices == 1
                   ? ""
                   : formatv(", {0} devices", target.devices).str()));
  if (hasEntryPoints(entries))
    line("entry point", asPrintable(statistics.entry.name()));
  line("cycles", formatv("{0:N} ({1} at {2} MHz)", statistics.cycles,
                         timeText(statistics.seconds()), target.clockMhz));
  if (std::optional<int64_t> measured = run.rtlCyclesOf(run.shown))
    line("on the RTL",
         formatv(
             "{0:N} cycles, {1:F3} of the model's, and the same bits",
             *measured,
             static_cast<double>(*measured) /
                 static_cast<double>(std::max<int64_t>(statistics.cycles, 1))));
  if (statistics.intervalCycles != statistics.cycles)
    line("interval", formatv("{0:N} cycles between results when samples stream",
                             statistics.intervalCycles));
  line("utilization", formatv("{0:P1}, at {1:F2} passes a MAC",
                              statistics.utilization, statistics.passesPerMac));
  line("weights", bytesText(statistics.weightBytes));
  if (statistics.stateBytes > 0)
    line("state", bytesText(statistics.stateBytes));
  line("DRAM traffic", bytesText(statistics.dramBytes));
  line("energy", energyText(statistics.energy.total()));
  line("area", formatv("{0}, of which the array is {1}",
                       areaText(statistics.area.total()),
                       areaText(statistics.area.array)));
  if (entries.size() > 1)
    printEntryPoints(entries, run.runs, out);
  out << modelNotice << "\n";
}
