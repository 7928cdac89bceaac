// The table of what each layer was given, and what it loses.
#include "npu/Transforms/Quantize.h"

#include "npu/Support/Text.h"

#include <cmath>

using namespace llvm;
using namespace npu;

static std::string decibelText(double db) {
  return db == INFINITY ? "exact" : formatv("{0:f1} dB", db).str();
}

std::string OutputResult::subject() const {
  return formatv("{0} '{1}'{2}{3}", isOutput ? "output" : "the input of node",
                 name, part, isStreamed ? " in a stream" : "");
}

void QuantizeResult::print(raw_ostream &os) const {
  constexpr const char *line =
      "{0,-10} {1,-11} {2,12} {3,6} {4,9} {5,11}  {6}\n";
  if (!layers.empty())
    os << formatv(line, "weights", "activations", "MACs", "passes", "alone",
                  "accumulated", "layer");
  for (const LayerResult &layer : layers)
    os << formatv(line, layer.weights.str(), layer.activations.str(),
                  layer.macs, formatv("{0:f2}", layer.passes),
                  decibelText(layer.aloneDb), decibelText(layer.accumulatedDb),
                  asPrintable(layer.name));
  for (const OutputResult &output : outputs) {
    os << asPrintable(output.subject()) << ": " << decibelText(output.db);
    if (output.gainDb && std::isfinite(*output.gainDb))
      os << ", " << decibelText(*output.gainDb) << " over a constant";
    if (output.agreement)
      os << formatv(", {0:p1} agreement", *output.agreement);
    if (output.divergence)
      os << formatv(", {0:p1} agreement, {1:f4} nats of divergence",
                    *output.topAgreement, *output.divergence);
    os << '\n';
  }
}
