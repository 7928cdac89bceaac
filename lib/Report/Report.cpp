// The page's text and tables.
#include "npu/Report/Report.h"

#include "Html.h"
#include "npu/Machine/Box.h"

#include <set>

using namespace npu;
using namespace npu::report;
using llvm::formatv;
using llvm::raw_ostream;
using llvm::StringRef;

static constexpr const char *head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { --ink: #1c2430; --faint: #5b6675; --page: #fff; --well: #f2f4f7; --line: #d9dee5; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --faint: #9aa5b4; --page: #14181f; --well: #1e242e; --line: #37404e; }
}
body { font: 14px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page);
       max-width: 1120px; margin: 28px auto; padding: 0 20px; }
h1 { font-size: 24px; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 17px; margin: 30px 0 0; }
p { color: var(--faint); margin: 2px 0 10px; }
.notice { color: var(--ink); border-left: 4px solid #e69f00; padding: 6px 10px; background: var(--well); }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 10px; }
.tiles div { background: var(--well); border-radius: 6px; padding: 10px 12px; color: var(--faint); font-size: 12px; }
.tiles b { display: block; font-size: 21px; color: var(--ink); }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 8px; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--line); }
th { color: var(--faint); font-weight: 500; white-space: normal; vertical-align: bottom; }
.name { text-align: left; max-width: 280px; overflow: hidden; text-overflow: ellipsis; }
td[style] { background: linear-gradient(to left, #2f7fd140 var(--share), transparent 0); width: 90px; min-width: 90px; }
i { display: inline-block; width: 9px; height: 9px; border-radius: 50%; margin-left: 6px; background: var(--hue); }
svg { width: 100%; font-size: 12px; }
svg text { fill: var(--faint); }
path, circle { fill: var(--hue); }
circle { fill-opacity: .6; stroke: var(--hue); }
.well { fill: var(--well); }
.band { fill: var(--line); }
.grid { stroke: var(--line); }
.roof { fill: none; stroke: var(--ink); stroke-width: 1.5; }
.estimate { fill: none; stroke: var(--hue); stroke-width: 1.5; stroke-dasharray: 5 3; }
.failure { text-align: left; white-space: normal; }
.matrix { --hue: #2f7fd1; } .output { --hue: #56b4e9; } .vector { --hue: #009e73; }
.dram { --hue: #e69f00; } .copy { --hue: #d55e00; } .link { --hue: #cc79a7; }
.latency { --hue: #8a94a3; } .hidden { --hue: var(--line); }
</style>
)";

static void writeHeadline(const ReportInput &input, raw_ostream &out) {
  const Statistics &s = input.statistics;
  const Target &target = s.target;
  out << formatv("<title>{0} on {1}</title>\n<h1>{0} on {1}</h1>\n",
                 escaped(input.title), escaped(target.name))
      << formatv("<p>{0} {1} of {2} &times; {3} {7} at {4} MHz, with {5} "
                 "bytes of DRAM a cycle. {6}</p>\n",
                 target.devices, target.devices == 1 ? "array" : "arrays",
                 target.units, target.lanes, target.clockMhz,
                 target.dramBytesPerCycle, modelNotice,
                 target.hasMultipliers()
                     ? nameOf(target.cell).str() + " multipliers"
                     : "shifters");
  if (s.timingOnly)
    out << R"(<p class="notice">Calibrated on random data: time and energy )"
           "hold, but the outputs mean nothing.</p>\n";

  auto tile = [&](StringRef label, const auto &figure, const auto &note) {
    out << "<div>" << label << "<b>" << figure << "</b>" << note << "</div>\n";
  };
  out << R"(<div class="tiles">)";
  tile("Cycles", formatv("{0:N}", s.cycles), timeText(s.seconds()));
  if (s.intervalCycles != s.cycles)
    tile("Interval", formatv("{0:N}", s.intervalCycles),
         "cycles, when streaming");
  tile("Utilization", formatv("{0:P1}", s.utilization),
       formatv("{0:F2} passes a MAC", s.passesPerMac));
  if (const std::optional<TestResult> &test = input.test) {
    tile("On test data", decibelText(test->db),
         formatv("{0:N} samples; {1}", test->samples, escaped(test->worst)));
    if (test->agreement)
      tile("Agreement", formatv("{0:P1}", *test->agreement), "with float");
    if (test->top1)
      tile("Top-1", formatv("{0:P1}", *test->top1),
           formatv("{0:P1} in float", *test->floatTop1));
  }
  if (input.accuracy)
    tile("Signal to noise", decibelText(input.accuracy->db),
         "at worst, in " + escaped(input.accuracy->worst));
  tile("Weights", bytesText(s.weightBytes), formatv("{0:N} MACs", s.macs));
  tile("DRAM traffic", bytesText(s.dramBytes),
       formatv("{0:N} instructions", s.instructions));
  tile("Energy", energyText(s.energy.total()),
       energyText(s.energy.array) + " in the array");
  tile("Area", areaText(s.area.total()), areaText(s.area.array) + " of array");
  out << "</div>\n";
}

namespace {

/// The formats that a layer's matrix instructions read.
struct LayerFormats {
  std::set<std::string> weights, neurons;
};

} // namespace

static std::vector<LayerFormats> findFormats(const ReportInput &input) {
  std::vector<LayerFormats> layers(input.statistics.layers.size());
  // Terms with their own scales have their own instructions, and meet in the
  // output stage. These are the products that last wrote each row there.
  std::map<std::pair<int64_t, int64_t>, const Instruction *> writers;
  for (const Instruction &instruction : input.program.instructions) {
    if (const auto *matrix = std::get_if<Matrix>(&instruction.body))
      writers[{instruction.device, matrix->accumulators.address}] =
          &instruction;
    const auto *output = std::get_if<Output>(&instruction.body);
    auto writer =
        output
            ? writers.find({instruction.device, output->accumulators.address})
            : writers.end();
    if (writer == writers.end())
      continue;
    Matrix matrix = std::get<Matrix>(writer->second->body);
    Format weights = withAnyTables(matrix.weights.format);
    weights = weights.withTerms(weights.terms() * output->sets());
    LayerFormats &formats = layers[writer->second->layer];
    formats.weights.insert(weights.str());
    formats.neurons.insert(withAnyTables(matrix.input.format).str());
  }
  return layers;
}

static void writeLayerError(const ReportAccuracy &accuracy, StringRef name,
                            raw_ostream &out) {
  auto found = accuracy.layers.find(name);
  if (found == accuracy.layers.end())
    out << "<td><td>";
  else
    out << "<td>" << decibelText(found->second.alone) << "<td>"
        << decibelText(found->second.accumulated);
}

static void writeLayers(const ReportInput &input, raw_ostream &out) {
  writeHeading(out, "Layers",
               "Layers overlap in time, so each cycle counts for the layer on "
               "the foremost unit at work, the matrix unit first. A layer is "
               "bound by what it keeps busiest, and hidden if others cover it. "
               "SNR is the ratio of signal to noise against float: on exact "
               "inputs, and after the layers before.");
  std::vector<StringRef> columns = {"", "layer", "weights", "neurons",
                                    "passes"};
  if (input.accuracy)
    llvm::append_values(columns, "SNR alone", "SNR so far");
  llvm::append_values(columns, "cycles", "utilization", "DRAM", "energy",
                      "bound");
  const auto &layers = input.statistics.layers;
  int64_t longest =
      std::ranges::max_element(layers, {}, &LayerStatistics::cycles)->cycles;
  writeTable(out, columns, 1, [&] {
    for (auto [index, layer, formats] :
         llvm::enumerate(layers, findFormats(input))) {
      auto ifProduct = [&](const std::string &text) {
        return layer.macs > 0 ? text : "";
      };
      out << formatv("\n"
                     R"(<tr><td>{0}<td class="name" title="{1}">{1})"
                     "<td>{2}<td>{3}<td>{4}",
                     index + 1, escaped(layer.name),
                     llvm::join(formats.weights, ", "),
                     llvm::join(formats.neurons, ", "),
                     ifProduct(formatv("{0:F2}", layer.passesPerMac)));
      if (input.accuracy)
        writeLayerError(*input.accuracy, layer.name, out);
      out << formatv(R"(<td style="--share: {0:P0}">{1:N}<td>{2}<td>{3}<td>{4})"
                     R"(<td>{5}<i class="{5}"></i>)",
                     share(layer.cycles, longest), layer.cycles,
                     ifProduct(formatv("{0:P1}", layer.utilization)),
                     bytesText(layer.dramBytes),
                     energyText(layer.energy.total()), nameOf(layer.bound));
    }
  });
}

/// One row of figures, and one of their shares.
static void writeParts(raw_ostream &out, llvm::ArrayRef<StringRef> names,
                       llvm::ArrayRef<double> parts,
                       std::string (*toText)(double)) {
  double total = llvm::sum_of(parts);
  writeTable(out, names, names.size(), [&] {
    out << "<tr>";
    for (double part : parts)
      out << formatv(R"(<td style="--share: {0:P0}">{1} ({0:P0}))",
                     total > 0 ? part / total : 0, toText(part));
  });
}

static void writeEnergyAndArea(const Statistics &s, raw_ostream &out) {
  const EnergyTable &table = s.target.energy;
  writeHeading(out, "Energy",
               formatv("Events are counted by the target's table, in which 64 "
                       "bits of DRAM cost {0:F0} pJ, and a square millimetre "
                       "leaks {1:F0} mW. Clocks, control and links are not "
                       "counted.",
                       table.dram, table.leakage)
                   .str());
  const Energy &e = s.energy;
  writeParts(out,
             {"matrix unit", "output stage and vector unit",
              "buffers and accumulators", "DRAM", "leakage"},
             {e.array, e.vector, e.sram, e.dram, e.leakage}, energyText);
  writeHeading(out, "Area",
               "By the target's table, without wires, pads or the interface to "
               "DRAM.");
  const Area &a = s.area;
  writeParts(out,
             {"array", "accumulators", "buffers", "output stage", "vector unit",
              "control"},
             {a.array, a.accumulators, a.buffers, a.outputStage, a.vectorUnit,
              a.control},
             areaText);
}

static void writeSystem(const Statistics &s, raw_ostream &out) {
  writeHeading(
      out, "Devices",
      formatv("The share of all cycles in which each part is busy. Apart from "
              "every figure on this page, the host writes {0} in {1:N} cycles "
              "and reads {2} in {3:N}.",
              bytesText(s.hostInput.bytes), s.hostInput.cycles,
              bytesText(s.hostOutput.bytes), s.hostOutput.cycles)
          .str());
  std::vector<StringRef> columns = {""};
  llvm::append_range(columns, enumNames(Unit{}));
  llvm::append_values(columns, "DRAM bus", "DRAM traffic", "energy");
  writeTable(out, columns, 0, [&] {
    for (auto [index, device] : llvm::enumerate(s.devices)) {
      out << R"(<tr><td class="name">device )" << index;
      for (int64_t busy : device.busyCycles)
        out << formatv("<td>{0:P1}", share(busy, s.cycles));
      out << formatv(
          "<td>{0:P1}<td>{1}<td>{2}\n", share(device.busCycles, s.cycles),
          bytesText(device.dramBytes), energyText(device.energy.total()));
    }
  });
  if (s.links.empty())
    return;
  writeHeading(out, "Links", "Each direction that carries a message.");
  writeTable(out, {"", "messages", "bytes", "busy"}, 0, [&] {
    for (const LinkStatistics &link : s.links)
      out << formatv(R"(<tr><td class="name">{0} to {1}<td>{2:N}<td>{3})"
                     "<td>{4:P1}\n",
                     link.from, link.to, link.messages, bytesText(link.bytes),
                     share(link.busyCycles, s.cycles));
  });
}

void npu::writeReport(const ReportInput &input, raw_ostream &out) {
  const Statistics &statistics = input.statistics;
  out << head;
  writeHeadline(input, out);
  if (!input.alternatives.empty())
    writeAlternatives(input.alternatives, out);
  writeHeading(out, "Timeline",
               "A full strip is a unit that never waits. Layers have their "
               "numbers from the table; point at one for its name.");
  drawTimeline(input.program, statistics, out);
  writeHeading(out, "Buffers",
               "The share of each memory that holds data between its write and "
               "its last read.");
  drawBufferUse(input.program, statistics, out);
  writeLayers(input, out);
  if (statistics.macs > 0) {
    writeHeading(
        out, "Roofline",
        "A circle for each layer: its size shows its cycles, and its "
        "colour its bound. Extra passes keep a layer under the roof, "
        "and loading during other layers can lift it above the slope.");
    drawRoofline(statistics, out);
  }
  writeEnergyAndArea(statistics, out);
  writeSystem(statistics, out);
  out << "</html>\n";
}
