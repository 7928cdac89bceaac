// What the compiler tells its user about a result.
#include "npu/Driver/Summary.h"
#include "npu/Report/Report.h"
#include "npu/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Unicode.h"

using llvm::formatv;

namespace npu {

static std::string valueText(const HostArray &array) {
  constexpr size_t shown = 8;
  std::vector<double> values = array.values<double>();
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(
      llvm::ArrayRef(values).take_front(shown), os,
      [&](double value) { os << llvm::format("%.10g", value); });
  return values.size() > shown ? text + ", ..." : text;
}

static std::string ratioText(double db, size_t samples) {
  std::string ratio = formatv("{0:F1} dB against", db);
  return formatv("{0} float on {1:N} sample{2}",
                 db == INFINITY ? "equal to" : ratio, samples,
                 samples == 1 ? "" : "s");
}

static void printLine(llvm::StringRef label, const std::string &text,
                      llvm::raw_ostream &os) {
  os << formatv("{0,-13}{1}\n", label, asPrintable(text));
}

static std::string logitsText(double agreement, double divergence) {
  return formatv(
      "{0:P2} agreement on the highest, and a KL divergence of {1:F4}",
      agreement, divergence);
}

static void printAccuracy(const QuantizeResult &accuracy,
                          llvm::raw_ostream &os) {
  if (accuracy.layers.empty())
    return printLine("accuracy",
                     "that of float32, since there is no product to quantize",
                     os);
  printLine("accuracy",
            formatv("{0}, at {1:F2} passes a MAC",
                    ratioText(accuracy.db, accuracy.measuredSamples),
                    accuracy.passesPerMac),
            os);
  // A lone output that has no parts needs no naming.
  const OutputResult &first = accuracy.outputs.front();
  if (first.divergence)
    printLine("logits", logitsText(*first.topAgreement, *first.divergence), os);
  if (!accuracy.worst.empty() &&
      (accuracy.outputs.size() > 1 || first.parts.list.size() > 1 ||
       first.isStreamed))
    printLine("worst part", accuracy.worst, os);
}

static void printTest(const TestResult &test, llvm::raw_ostream &os) {
  std::string text = ratioText(test.db, test.samples);
  if (!test.worst.empty())
    text += ", in " + test.worst;
  printLine("test", text, os);
  if (test.divergence)
    printLine("test logits", logitsText(*test.agreement, *test.divergence), os);
  else if (test.agreement)
    printLine("agreement", formatv("{0:P2}", *test.agreement), os);
  if (test.top1)
    printLine(
        "top-1",
        formatv("{0:P2}, and {1:P2} in float", *test.top1, *test.floatTop1),
        os);
}

static void printAlternatives(llvm::ArrayRef<Alternative> alternatives,
                              llvm::raw_ostream &os) {
  std::vector<std::vector<std::string>> rows = tabulate(alternatives);
  auto widthOf = [](const std::string &text) {
    return std::max(llvm::sys::unicode::columnWidthUTF8(asPrintable(text)), 0);
  };
  std::vector<int> widths(rows[0].size());
  for (const std::vector<std::string> &row : rows)
    for (auto [width, text] : llvm::zip(widths, row))
      width = std::max(width, widthOf(text));
  os << "\n";
  for (auto [index, row] : llvm::enumerate(rows)) {
    (os << asPrintable(row[0])).indent(widths[0] - widthOf(row[0]));
    for (auto [width, text] : llvm::drop_begin(llvm::zip(widths, row)))
      os.indent(2 + width - widthOf(text)) << text;
    if (row.size() == 1)
      os << "  fails: " << asPrintable(alternatives[index - 1].failure);
    os << "\n";
  }
}

void printSummary(const Compilation &compilation, llvm::raw_ostream &os) {
  for (const FrozenInput &input : compilation.frozen)
    printLine("frozen",
              formatv("input '{0}' may only be {1}", input.name,
                      valueText(input.value)),
              os);
  if (compilation.accuracy)
    printAccuracy(*compilation.accuracy, os);
  if (!compilation.binary.empty() && compilation.binary[0].timingOnly)
    printLine("accuracy", "none: calibrated on random data, for timing only",
              os);
  if (const std::optional<TestResult> &other = compilation.otherSizes)
    printLine("other sizes",
              formatv("{0}, at worst in {1}",
                      ratioText(other->db, other->samples), other->worst),
              os);
  if (compilation.test)
    printTest(*compilation.test, os);
  if (!compilation.binary.empty())
    printSummary(compilation.statistics, os);
  if (!compilation.alternatives.empty())
    printAlternatives(compilation.alternatives, os);
}

void printLayerCosts(const Statistics &statistics, llvm::raw_ostream &os) {
  const char *row = "{0,12} {1,11} {2,10} {3,10}  {4,-8} {5}\n";
  os << formatv(row, "cycles", "utilization", "DRAM", "energy", "bound",
                "layer");
  for (const LayerStatistics &layer : statistics.layers)
    os << formatv(row, formatv("{0:N}", layer.cycles),
                  formatv("{0:P1}", layer.utilization),
                  bytesText(layer.dramBytes), energyText(layer.energy.total()),
                  nameOf(layer.bound), asPrintable(layer.name));
}

/// JSON has no infinity.
static llvm::json::Value toJson(double value) {
  if (std::isfinite(value))
    return value;
  return value > 0 ? "inf" : "-inf";
}

static llvm::json::Value toJson(const TestResult &test) {
  return llvm::json::Object{
      {"samples", test.samples},
      {"db", toJson(test.db)},
      {"worst", asUtf8(test.worst)},
      {"agreement", test.agreement},
      {"top1", test.top1},
      {"float_top1", test.floatTop1},
      {"divergence", test.divergence ? toJson(*test.divergence) : nullptr}};
}

static llvm::json::Value toJson(const Alternative &own) {
  llvm::json::Object row{{"settings", asUtf8(own.settings)}};
  if (!own.failure.empty()) {
    row["error"] = asUtf8(own.failure);
    return row;
  }
  const Statistics &statistics = own.statistics;
  row["cell"] = nameOf(statistics.target.cell);
  row["passes_per_mac"] = statistics.passesPerMac;
  row["cycles"] = statistics.cycles;
  row["energy_pj"] = statistics.energy.total();
  row["area_mm2"] = statistics.area.total();
  row["weight_bytes"] = statistics.weightBytes;
  if (own.db)
    row["db"] = toJson(*own.db);
  if (own.test)
    row["test"] = toJson(*own.test);
  return row;
}

void writeAccuracy(const Compilation &compilation, llvm::raw_ostream &os) {
  using llvm::json::Object;
  Object result;
  if (const std::optional<QuantizeResult> &accuracy = compilation.accuracy) {
    llvm::json::Array layers;
    for (const LayerResult &layer : accuracy->layers)
      layers.push_back(Object{{"name", asUtf8(layer.name)},
                              {"weights", layer.weights.str()},
                              {"activations", layer.activations.str()},
                              {"passes_per_mac", layer.passes},
                              {"alone_db", toJson(layer.aloneDb)},
                              {"accumulated_db", toJson(layer.accumulatedDb)}});
    llvm::json::Array outputs;
    for (const OutputResult &output : accuracy->outputs)
      if (output.isOutput)
        outputs.push_back(Object{{"name", asUtf8(output.name)},
                                 {"part", output.part},
                                 {"db", toJson(output.db)}});
    result = Object{{"db", toJson(accuracy->db)},
                    {"worst", asUtf8(accuracy->worst)},
                    {"passes_per_mac", accuracy->passesPerMac},
                    {"layers", std::move(layers)},
                    {"outputs", std::move(outputs)}};
    if (!accuracy->outputs.empty() && accuracy->outputs[0].divergence) {
      result["agreement"] = accuracy->outputs[0].topAgreement;
      result["divergence"] = toJson(*accuracy->outputs[0].divergence);
    }
  }
  if (compilation.test)
    result["test"] = toJson(*compilation.test);
  if (!compilation.alternatives.empty())
    result["against"] = llvm::json::Array(
        llvm::map_range(compilation.alternatives,
                        [](const Alternative &own) { return toJson(own); }));
  os << formatv("{0:2}\n", llvm::json::Value(std::move(result)));
}

void writeReport(llvm::StringRef title, const Compilation &compilation,
                 llvm::raw_ostream &os) {
  ReportInput input{title, compilation.binary[0], compilation.statistics[0]};
  if (const std::optional<QuantizeResult> &accuracy = compilation.accuracy) {
    input.accuracy = ReportAccuracy{accuracy->db, accuracy->worst, {}};
    // Of the products that share a source layer, the last gives its result.
    for (const LayerResult &layer : accuracy->layers)
      input.accuracy->layers[layer.name] = {layer.aloneDb, layer.accumulatedDb};
  }
  input.test = compilation.test;
  input.alternatives = compilation.alternatives;
  writeReport(input, os);
}

} // namespace npu
