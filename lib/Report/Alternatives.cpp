// The table that compares settings, and its section of the page.
#include "npu/Report/Alternative.h"

#include "Html.h"

#include "llvm/ADT/MapVector.h"

using namespace npu;
using namespace npu::report;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::raw_ostream;
using llvm::StringRef;

namespace {
struct Column {
  const char *head;
  std::function<std::string(const Alternative &)> text;
};
} // namespace

static std::vector<Column> columnsFor(ArrayRef<Alternative> alternatives) {
  const Statistics &base = alternatives[0].statistics;
  // A figure, and after the first row its ratio to that row's.
  auto compared = [&base](auto figure, auto toText) {
    return [=, &base](const Alternative &row) -> std::string {
      auto own = figure(row.statistics);
      if (row.settings.empty() || figure(base) == 0)
        return toText(own);
      return formatv("{0} ({1:F2}x)", toText(own),
                     static_cast<double>(own) /
                         static_cast<double>(figure(base)));
    };
  };
  std::vector<Column> columns = {
      {"cell",
       [](auto &row) { return nameOf(row.statistics.target.cell).str(); }},
      {"accuracy",
       [](auto &row) { return row.db ? decibelText(*row.db) : ""; }},
      {"on test",
       [](auto &row) { return row.test ? decibelText(row.test->db) : ""; }},
      {"top-1",
       [](auto &row) {
         return row.test && row.test->top1
                    ? formatv("{0:P2}", *row.test->top1).str()
                    : "";
       }},
      {"passes",
       [](auto &row) {
         return formatv("{0:F2}", row.statistics.passesPerMac).str();
       }},
      {"cycles", compared([](auto &s) { return s.cycles; },
                          [](int64_t cycles) {
                            return formatv("{0:N}", cycles).str();
                          })}};
  if (llvm::any_of(alternatives, [&](const Alternative &row) {
        return row.failure.empty() &&
               row.statistics.target.clockMhz != base.target.clockMhz;
      }))
    columns.push_back(
        {"time", compared([](auto &s) { return s.seconds(); }, timeText)});
  columns.push_back(
      {"energy",
       compared([](auto &s) { return s.energy.total(); }, energyText)});
  columns.push_back(
      {"area", compared([](auto &s) { return s.area.total(); }, areaText)});
  return columns;
}

std::vector<std::vector<std::string>>
npu::tabulate(ArrayRef<Alternative> alternatives) {
  std::vector<Column> columns = columnsFor(alternatives);
  llvm::erase_if(columns, [&](const Column &column) {
    return llvm::all_of(alternatives, [&](const Alternative &row) {
      return column.text(row).empty();
    });
  });
  std::vector<std::vector<std::string>> rows = {{"settings"}};
  for (const Column &column : columns)
    rows[0].emplace_back(column.head);
  for (const Alternative &alternative : alternatives) {
    rows.push_back({alternative.label()});
    if (alternative.failure.empty())
      for (const Column &column : columns)
        rows.back().push_back(column.text(alternative));
  }
  return rows;
}

static void writeTotals(ArrayRef<Alternative> alternatives, raw_ostream &out) {
  std::vector<std::vector<std::string>> rows = tabulate(alternatives);
  writeTable(out, llvm::to_vector_of<StringRef>(rows[0]), 0, [&] {
    for (auto [index, own, row] :
         llvm::enumerate(alternatives, llvm::drop_begin(rows))) {
      out << formatv(
          "\n"
          R"(<tr><td class="name" title="{0}">{0}<i class="{1}"></i>)",
          escaped(row[0]), seriesColour(index));
      for (const std::string &text : llvm::drop_begin(row))
        out << "<td>" << text;
      if (!own.failure.empty())
        out << formatv(R"(<td class="failure" colspan="{0}">{1})",
                       rows[0].size() - 1, escaped(own.failure));
    }
  });
}

/// Layers match by their names, since other settings may order them otherwise.
static void writeLayers(ArrayRef<const Alternative *> compiled,
                        raw_ostream &out) {
  llvm::MapVector<StringRef, std::vector<const LayerStatistics *>> layers;
  int64_t longest = 1;
  for (auto [index, own] : llvm::enumerate(compiled))
    for (const LayerStatistics &layer : own->statistics.layers) {
      layers[layer.name].resize(compiled.size());
      layers[layer.name][index] = &layer;
      longest = std::max(longest, layer.cycles);
    }
  out << R"(<div class="scroll"><table><tr><th class="name" rowspan="2">layer)";
  for (const Alternative *own : compiled)
    out << R"(<th colspan="3">)" << escaped(own->label());
  out << "<tr>";
  for (size_t n = 0; n < compiled.size(); ++n)
    out << "<th>passes<th>cycles<th>energy";
  for (const auto &[name, each] : layers) {
    out << formatv("\n"
                   R"(<tr><td class="name" title="{0}">{0})",
                   escaped(name));
    for (const LayerStatistics *layer : each)
      if (layer)
        out << formatv(
            R"(<td>{0}<td style="--share: {1:P0}">{2:N}<td>{3})",
            layer->macs > 0 ? formatv("{0:F2}", layer->passesPerMac).str() : "",
            share(layer->cycles, longest), layer->cycles,
            energyText(layer->energy.total()));
      else
        out << "<td><td><td>";
  }
  out << "</table></div>\n";
}

void report::writeAlternatives(ArrayRef<Alternative> alternatives,
                               raw_ostream &out) {
  writeHeading(out, "Against other settings",
               "Each row is the same model, compiled anew from the same data. "
               "Its goal is the same too, unless the row names another.");
  writeTotals(alternatives, out);
  if (llvm::any_of(alternatives, [](const Alternative &own) {
        return own.db && std::isfinite(*own.db);
      })) {
    writeHeading(out, "Accuracy against cycles",
                 "A dot is what was measured. Its line is what the planner "
                 "expects of other goals, and may be some decibels out.");
    drawTradeOffs(alternatives, out);
  }
  llvm::SmallVector<const Alternative *> compiled;
  for (const Alternative &own : alternatives)
    if (own.failure.empty())
      compiled.push_back(&own);
  writeHeading(out, "Layers under each setting",
               "A layer's energy includes what the whole chip leaks during its "
               "cycles.");
  writeLayers(compiled, out);
}
