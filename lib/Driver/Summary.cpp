// What the compiler tells its user about a result.
#include "npu/Driver/Summary.h"
#include "npu/Report/Report.h"
#include "npu/Support/Text.h"

#include "llvm/ADT/StringExtras.h"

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

static std::string accuracyText(const QuantizeResult &accuracy) {
  if (accuracy.layers.empty())
    return "that of float32, since there is no product to quantize";
  std::string ratio = formatv("{0:F1} dB against", accuracy.db);
  return formatv(
      "{0} float on {1} sample{2}, at {3:F2} passes a MAC",
      accuracy.db == INFINITY ? "equal to" : ratio, accuracy.measuredSamples,
      accuracy.measuredSamples == 1 ? "" : "s", accuracy.passesPerMac);
}

void printSummary(const Compilation &compilation, llvm::raw_ostream &os) {
  for (const FrozenInput &input : compilation.frozen)
    os << formatv(
        "{0,-13}input '{1}' decides a branch or a shape, and may only "
        "be {2}\n",
        "frozen", asPrintable(input.name), valueText(input.value));
  if (compilation.accuracy)
    os << formatv("{0,-13}{1}\n", "accuracy",
                  accuracyText(*compilation.accuracy));
  if (compilation.binary && compilation.binary->program.timingOnly)
    os << formatv("{0,-13}none: calibrated on random data, for timing only\n",
                  "accuracy");
  if (compilation.binary)
    printSummary(compilation.binary->statistics, os);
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
static llvm::json::Value decibels(double value) {
  if (std::isfinite(value))
    return value;
  return value > 0 ? "inf" : "-inf";
}

void writeAccuracy(const Compilation &compilation, llvm::raw_ostream &os) {
  using llvm::json::Object;
  Object result;
  if (const std::optional<QuantizeResult> &accuracy = compilation.accuracy) {
    llvm::json::Array layers;
    for (const LayerResult &layer : accuracy->layers)
      layers.push_back(
          Object{{"name", asUtf8(layer.name)},
                 {"weights", layer.weights.str()},
                 {"activations", layer.activations.str()},
                 {"passes_per_mac", layer.passes},
                 {"alone_db", decibels(layer.aloneDb)},
                 {"accumulated_db", decibels(layer.accumulatedDb)}});
    llvm::json::Array outputs;
    for (const OutputResult &output : accuracy->outputs)
      outputs.push_back(
          Object{{"name", asUtf8(output.name)}, {"db", decibels(output.db)}});
    result = Object{{"db", decibels(accuracy->db)},
                    {"passes_per_mac", accuracy->passesPerMac},
                    {"layers", std::move(layers)},
                    {"outputs", std::move(outputs)}};
  }
  os << formatv("{0:2}\n", llvm::json::Value(std::move(result)));
}

void writeReport(llvm::StringRef title, const Compilation &compilation,
                 llvm::raw_ostream &os) {
  ReportInput input{title, compilation.binary->program,
                    compilation.binary->statistics};
  if (const std::optional<QuantizeResult> &accuracy = compilation.accuracy) {
    input.accuracy = ReportAccuracy{accuracy->db, {}};
    // Of the products that share a source layer, the last gives its result.
    for (const LayerResult &layer : accuracy->layers)
      input.accuracy->layers[layer.name] = {layer.aloneDb, layer.accumulatedDb};
  }
  writeReport(input, os);
}

} // namespace npu
