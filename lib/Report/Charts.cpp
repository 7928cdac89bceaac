// The page's charts, as SVG.
#include "Html.h"
#include "Profile.h"

#include "npu/Machine/Network.h"

#include <map>

using namespace npu;
using namespace npu::report;
using llvm::formatv;
using llvm::raw_ostream;

/// The margin for labels, and the width of the plot beside it.
static constexpr int left = 130, width = 960;
static constexpr int sliceWidth = width / Profile::slices;

static void openSvg(raw_ostream &out, int height, llvm::StringRef label) {
  out << formatv(R"(<svg viewBox="0 0 {0} {1}" role="img" aria-label="{2}">)",
                 left + width + 30, height, label);
}

static void drawText(raw_ostream &out, double x, double y,
                     llvm::StringRef anchor, llvm::StringRef text) {
  out << formatv(R"(<text x="{0:F1}" y="{1:F1}" text-anchor="{2}">{3}</text>)",
                 x, y, anchor, escaped(text));
}

static void drawGridLine(raw_ostream &out, double x1, double y1, double x2,
                         double y2) {
  out << formatv(R"(<path class="grid" d="M{0:F1} {1:F1}L{2:F1} {3:F1}"/>)", x1,
                 y1, x2, y2);
}

static std::string countText(double count) {
  return count < 1 && count > 0 ? formatv("{0}", llvm::format("%g", count))
                                : withUnit(count, 1000, {"", "k", "M", "G"});
}

/// The first of 1, 2, 5, 10 and so on that covers a range in ten steps.
static int64_t tickStep(int64_t range) {
  int64_t step = 1;
  for (int round = 0; step * 10 < range; ++round)
    step = round % 3 == 1 ? step * 5 / 2 : step * 2;
  return step;
}

static void drawTimeAxis(raw_ostream &out, int64_t cycles, int bottom) {
  int64_t step = tickStep(cycles);
  for (int64_t cycle = 0; cycle < cycles; cycle += step) {
    double x =
        left + width * static_cast<double>(cycle) / static_cast<double>(cycles);
    drawGridLine(out, x, bottom, x, bottom + 4);
    drawText(out, x, bottom + 17, "middle",
             countText(static_cast<double>(cycle)));
  }
  drawText(out, left - 14, bottom + 17, "end", "cycle");
}

namespace {

/// A strip of a chart, filled as far up as its level.
struct Row {
  std::string label;
  llvm::StringRef colour;
  Profile profile;
  bool showsPeak = false;
};

} // namespace

static void drawRow(raw_ostream &out, const Row &row, int top, int height) {
  std::vector<double> means = row.profile.means();
  drawText(out, left - 8, top + height / 2.0 + 4, "end", row.label);
  if (row.showsPeak)
    drawText(out, left - 8, top + height / 2.0 + 19, "end",
             formatv("peak {0:P0}", *llvm::max_element(means)).str());
  out << formatv(R"(<rect class="well" x="{0}" y="{1}" width="{2}" )"
                 R"(height="{3}"/><path class="{4}" d="M{0} {5})",
                 left, top, width, height, row.colour, top + height);
  for (double mean : means)
    out << formatv("V{0:F1}h{1}", top + height * (1 - mean), sliceWidth);
  out << formatv("V{0}z\"/>\n", top + height);
}

static llvm::StringRef colourOf(Unit unit) {
  if (unit == Unit::Load || unit == Unit::Store)
    return "dram";
  return unit == Unit::Send || unit == Unit::Receive ? "link" : nameOf(unit);
}

/// A row for each unit that has work, and then for each link that has.
static std::vector<Row> busyRows(const Program &program,
                                 const Timeline &timeline) {
  const Target &target = program.target;
  std::map<std::pair<int64_t, size_t>, Row> rows;
  auto add = [&](std::pair<int64_t, size_t> place, const llvm::Twine &label,
                 llvm::StringRef colour, int64_t start, int64_t end) {
    auto row = rows.find(place);
    if (row == rows.end())
      row = rows.emplace(place,
                         Row{label.str(), colour, Profile(timeline.cycles)})
                .first;
    row->second.profile.add(start, end);
  };
  auto prefix = [&](int64_t device) {
    return target.devices > 1 ? "device " + std::to_string(device) + " " : "";
  };
  for (const Fetch &fetch : timeline.fetches)
    add({fetch.device, 0}, prefix(fetch.device) + "fetch", "latency",
        fetch.start, fetch.end);
  for (auto [instruction, timing] :
       llvm::zip(program.instructions, timeline.timings))
    if (Unit unit = timing.cost.unit; colourOf(unit) != "link")
      add({instruction.device, 1 + llvm::to_underlying(unit)},
          prefix(instruction.device) + nameOf(unit), colourOf(unit),
          timing.start, timing.end());
  Network network(target);
  for (const Hop &hop : timeline.hops) {
    const Channel &channel = network.getChannels()[hop.channel];
    add({target.devices, hop.channel},
        formatv("link {0} to {1}", channel.from, channel.to), "link", hop.start,
        hop.end);
  }
  auto ordered = llvm::make_second_range(rows);
  return {ordered.begin(), ordered.end()};
}

/// For each slice, the layer on the matrix unit, or else on any other.
static std::vector<std::optional<int64_t>>
layersBySlice(const Program &program, const Timeline &timeline) {
  std::vector<std::optional<int64_t>> layers(Profile::slices);
  auto sliceOf = [&](int64_t cycle) {
    return static_cast<size_t>(static_cast<double>(cycle) * Profile::slices /
                               static_cast<double>(timeline.cycles));
  };
  for (Unit unit : {Unit::Store, Unit::Load, Unit::Vector, Unit::Matrix})
    for (auto [instruction, timing] :
         llvm::zip(program.instructions, timeline.timings))
      if (timing.cost.unit == unit)
        std::fill(&layers[sliceOf(timing.start)],
                  &layers[sliceOf(timing.end() - 1)] + 1, instruction.layer);
  for (size_t slice = 1; slice < layers.size(); ++slice)
    if (!layers[slice])
      layers[slice] = layers[slice - 1];
  return layers;
}

/// Numbered as in the table of layers; the name shows on hover.
static void drawLayers(raw_ostream &out, const Program &program,
                       const Statistics &statistics) {
  drawText(out, left - 8, 14, "end", "layer");
  auto layers = layersBySlice(program, statistics.timeline);
  for (size_t first = 0, end = 0; first < layers.size(); first = end) {
    while (end < layers.size() && layers[end] == layers[first])
      ++end;
    if (!layers[first])
      continue;
    size_t x = left + first * sliceWidth, span = (end - first) * sliceWidth;
    std::string number = std::to_string(*layers[first] + 1);
    out << formatv(R"(<g><title>{0}: {1}</title><rect class="band" x="{2}" )"
                   R"(width="{3}" height="20"/>)",
                   number, escaped(statistics.layers[*layers[first]].name), x,
                   span - 1);
    if (span >= 8 * number.size() + 2)
      drawText(out, static_cast<double>(2 * x + span) / 2, 14, "middle",
               number);
    out << "</g>";
  }
}

static void drawRows(raw_ostream &out, const Program &program,
                     const Statistics &statistics, llvm::ArrayRef<Row> rows,
                     int rowHeight, llvm::StringRef label) {
  constexpr int gap = 4;
  int top = 20 + gap;
  openSvg(out, top + static_cast<int>(rows.size()) * (rowHeight + gap) + 22,
          label);
  drawLayers(out, program, statistics);
  for (const Row &row : rows) {
    drawRow(out, row, top, rowHeight);
    top += rowHeight + gap;
  }
  drawTimeAxis(out, statistics.cycles, top - gap);
  out << "</svg>\n";
}

void report::drawTimeline(const Program &program, const Statistics &statistics,
                          raw_ostream &out) {
  std::vector<Row> rows = busyRows(program, statistics.timeline);
  drawRows(out, program, statistics, rows, rows.size() > 8 ? 13 : 26,
           "How busy each unit is over time");
}

void report::drawBufferUse(const Program &program, const Statistics &statistics,
                           raw_ostream &out) {
  const Target &target = program.target;
  auto row = [&](Memory memory, llvm::StringRef colour, std::string label) {
    return Row{std::move(label), colour,
               occupancy(program, statistics.timeline, memory), true};
  };
  drawRows(
      out, program, statistics,
      {row(Memory::Neuron, "vector",
           "neuron, " + bytesText(target.neuronBuffer)),
       row(Memory::Weight, "dram", "weight, " + bytesText(target.weightBuffer)),
       row(Memory::Accumulator, "output", "accumulators")},
      56, "How full each buffer is over time");
}

namespace {

/// A logarithmic scale that covers some values, along a side of the plot.
struct LogAxis {
  double low, high;
  double from, to;

  LogAxis(llvm::ArrayRef<double> values, double from, double to)
      : low(std::floor(std::log10(*llvm::min_element(values) / 1.5))),
        high(std::log10(*llvm::max_element(values) * 1.5)), from(from), to(to) {
  }

  double operator()(double value) const {
    return std::lerp(from, to, (std::log10(value) - low) / (high - low));
  }
};

} // namespace

void report::drawRoofline(const Statistics &statistics, raw_ostream &out) {
  const Target &target = statistics.target;
  auto peak = static_cast<double>(target.units * target.lanes * target.devices);
  auto bandwidth = static_cast<double>(target.dramBytesPerCycle *
                                       (target.dramOf(target.devices - 1) + 1));
  // The ridge comes first, so that the axes take it in.
  std::vector<double> intensities = {peak / bandwidth}, rates = {peak};
  std::vector<const LayerStatistics *> shown;
  for (const LayerStatistics &layer : statistics.layers)
    if (layer.macs > 0 && layer.cycles > 0 && layer.dramBytes > 0) {
      shown.push_back(&layer);
      intensities.push_back(static_cast<double>(layer.macs) /
                            static_cast<double>(layer.dramBytes));
      rates.push_back(layer.utilization * peak);
    }

  constexpr int top = 10, bottom = 290;
  LogAxis x(intensities, left, left + width), y(rates, bottom, top);
  openSvg(out, bottom + 40, "Roofline");
  for (auto decade = static_cast<int>(x.low); decade <= x.high; ++decade) {
    double value = std::pow(10, decade);
    drawGridLine(out, x(value), top, x(value), bottom);
    drawText(out, x(value), bottom + 17, "middle", countText(value));
  }
  for (auto decade = static_cast<int>(y.low); decade <= y.high; ++decade) {
    double value = std::pow(10, decade);
    drawGridLine(out, left, y(value), left + width, y(value));
    drawText(out, left - 8, y(value) + 4, "end", countText(value));
  }
  drawText(out, left + width / 2.0, bottom + 35, "middle",
           "MACs for each byte of DRAM traffic");
  drawText(out, 0, (top + bottom) / 2.0 - 12, "start", "MACs a cycle");

  double foot = std::max(std::pow(10, x.low), std::pow(10, y.low) / bandwidth);
  out << formatv(R"(<path class="roof" d="M{0:F1} {1:F1}L{2:F1} {3:F1}H{4}"/>)",
                 x(foot), y(foot * bandwidth), x(peak / bandwidth), y(peak),
                 left + width);
  for (auto [layer, intensity, rate] : llvm::zip(
           shown, llvm::drop_begin(intensities), llvm::drop_begin(rates))) {
    double share = static_cast<double>(layer->cycles) /
                   static_cast<double>(statistics.cycles);
    out << formatv(R"(<circle class="{0}" cx="{1:F1}" cy="{2:F1}" r="{3:F1}">)"
                   "<title>{4}: {5:P1} utilization</title></circle>\n",
                   nameOf(layer->bound), x(intensity), y(rate),
                   3 + 14 * std::sqrt(share), escaped(layer->name),
                   layer->utilization);
  }
  out << "</svg>\n";
}

void report::drawTradeOffs(llvm::ArrayRef<Alternative> alternatives,
                           raw_ostream &out) {
  // An exact result has no place on the axis.
  auto isShown = [](const Alternative &own) {
    return own.db && std::isfinite(*own.db);
  };
  std::vector<double> cycles, dbs;
  for (const Alternative &own :
       llvm::make_filter_range(alternatives, isShown)) {
    cycles.push_back(static_cast<double>(own.statistics.cycles));
    dbs.push_back(*own.db);
    llvm::append_range(cycles, llvm::make_first_range(own.estimates));
    llvm::append_range(dbs, llvm::make_second_range(own.estimates));
  }
  constexpr int top = 10, bottom = 290;
  double first = 0.9 * *llvm::min_element(cycles),
         last = 1.1 * *llvm::max_element(cycles);
  double low = *llvm::min_element(dbs) - 2, high = *llvm::max_element(dbs) + 2;
  auto x = [&](double value) {
    return left + width * (value - first) / (last - first);
  };
  auto y = [&](double db) {
    return std::lerp(bottom, top, (db - low) / (high - low));
  };
  auto forEachTick = [](double from, double to, auto draw) {
    auto step = static_cast<double>(tickStep(std::llround(to - from)));
    for (int64_t n = std::llround(std::ceil(from / step));
         static_cast<double>(n) * step <= to; ++n)
      draw(static_cast<double>(n) * step);
  };

  openSvg(out, bottom + 40, "Accuracy against cycles");
  forEachTick(first, last, [&](double value) {
    drawGridLine(out, x(value), top, x(value), bottom);
    drawText(out, x(value), bottom + 17, "middle", countText(value));
  });
  forEachTick(low, high, [&](double db) {
    drawGridLine(out, left, y(db), left + width, y(db));
    drawText(out, left - 8, y(db) + 4, "end", formatv("{0:F0} dB", db).str());
  });
  drawText(out, left + width / 2.0, bottom + 35, "middle", "cycles");
  drawText(out, 0, (top + bottom) / 2.0 - 12, "start", "accuracy");
  int legend = bottom - 18 * llvm::count_if(alternatives, isShown);
  for (auto [index, own] : llvm::enumerate(alternatives)) {
    if (!isShown(own))
      continue;
    out << formatv(R"(<g class="{0}"><path class="estimate" d=")",
                   seriesColour(index));
    for (auto [n, point] : llvm::enumerate(own.estimates))
      out << formatv("{0}{1:F1} {2:F1}", n == 0 ? 'M' : 'L', x(point.first),
                     y(point.second));
    out << formatv(R"("/><circle cx="{0:F1}" cy="{1:F1}" r="7"><title>{2})"
                   R"(</title></circle><circle cx="{3}" cy="{4}" r="5"/>)",
                   x(static_cast<double>(own.statistics.cycles)), y(*own.db),
                   escaped(own.label()), left + width - 10, legend);
    drawText(out, left + width - 22, legend + 4, "end", own.label());
    out << "</g>\n";
    legend += 18;
  }
  out << "</svg>\n";
}
