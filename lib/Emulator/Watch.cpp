// Adds up the harm of saturation, by the cumulative sum test (CUSUM).
#include "npu/Emulator/Watch.h"

#include "npu/Support/Error.h"

#include "llvm/Support/Format.h"

#include <cmath>

using namespace npu;
using llvm::Error;
using llvm::formatv;

/// The default goal is 25 dB. One sample is void at about 3 dB, and many are at
/// about 20. A run is void if it has under 17 dB on average.
static constexpr double voidHarm = 150, allowedHarm = 3, voidMeanHarm = 6;
/// The harm beyond that allowance which samples in a row may add up to. It is
/// also the most that one adds, since a softmax may have hidden its error.
static constexpr double mostBacklog = 50;
/// Sound samples earn up to this much, so that a long run survives the few poor
/// ones that chance puts close together.
static constexpr double mostCredit = 100;
/// So many quiet samples at the start of a session may be a pause.
static constexpr size_t longestPause = 16;

static auto number(double value) { return llvm::format("%.3g", value); }

static std::map<LayerFormat, float> layerHarmsOf(const Program &program) {
  std::map<llvm::StringRef, int64_t> layers;
  for (auto [index, layer] : llvm::enumerate(program.layers))
    layers[layer.name] = static_cast<int64_t>(index);
  std::map<LayerFormat, float> harms;
  for (const Tolerance &tolerance : program.tolerances)
    if (auto layer = layers.find(tolerance.name);
        !tolerance.isInput && layer != layers.end())
      harms[{layer->second, tolerance.high}] = tolerance.harms.front();
  return harms;
}

Watch::Watch(llvm::ArrayRef<Program> binary)
    : binary(binary),
      losesNans(llvm::any_of(binary[0].instructions,
                             [](const Instruction &instruction) {
                               return std::holds_alternative<Matrix>(
                                   instruction.body);
                             })),
      levels(binary[0].inputs.size()) {
  llvm::append_range(layerHarms, llvm::map_range(binary, layerHarmsOf));
}

static std::string describe(const Port &port, const Tolerance &tolerance,
                            const InputExcess::Channel &worst) {
  Shape indices = stridesOf(port.shape);
  for (auto [index, size] : llvm::zip(indices, port.shape))
    index = size == 1 ? 0 : worst.index / index % size;
  std::string value = formatv("{0} at [{1}]", number(worst.farthest),
                              llvm::iterator_range(indices));
  if (tolerance.high == 0)
    return formatv("input '{0}' is {1}, but was zeros in every calibration "
                   "sample",
                   port.name, value);
  return formatv("input '{0}' saturates: it is {1}, and the program holds {2} "
                 "to {3}",
                 port.name, value, number(tolerance.low),
                 number(tolerance.high));
}

static std::string describe(const Program &program, int64_t layer) {
  if (program.layers.empty())
    return "results saturate";
  return formatv("the results of layer '{0}' saturate",
                 program.layers[layer].name);
}

Watch::Finding Watch::weigh(const Inference &inference) const {
  // What saturates first is the cause of the rest, unless it is far the lesser.
  constexpr double laterCause = 10;
  const Program &program = binary[inference.entry];
  const std::map<LayerFormat, float> &known = layerHarms[inference.entry];
  Finding finding;
  double toBeat = 0;
  auto add = [&](double harm, auto cause) {
    finding.harm += harm;
    if (harm > toBeat)
      std::tie(toBeat, finding.cause) = std::pair(laterCause * harm, cause());
  };
  for (auto [input, excess] : llvm::zip(program.inputs, inference.inputs)) {
    const Tolerance *tolerance = program.toleranceOf(input);
    if (excess.hasNan && losesNans)
      return {INFINITY,
              formatv("input '{0}' holds NaN, which the machine turns "
                      "into zero (N5)",
                      input.port.name)};
    if (!tolerance || excess.channels.empty())
      continue;
    std::vector<double> harms;
    for (auto [harm, channel] : llvm::zip(tolerance->harms, excess.channels))
      harms.push_back(harm * channel.squares);
    add(llvm::sum_of(harms), [&] {
      return describe(
          input.port, *tolerance,
          excess.channels[llvm::max_element(harms) - harms.begin()]);
    });
  }
  for (const auto &[format, excess] : inference.layers)
    if (auto found = known.find(format); found != known.end())
      add(found->second * excess.squares,
          [&] { return describe(program, format.layer); });
  return finding;
}

/// A program that was written by hand, or calibrated on random data, has no
/// tolerances. It can tell only that much saturates, and not the harm.
std::string Watch::findUnweighed(const Inference &inference) const {
  constexpr double alarmingShare = 0.01;
  const Program &program = binary[inference.entry];
  for (auto [input, excess] : llvm::zip(program.inputs, inference.inputs))
    if (double share = static_cast<double>(excess.saturated) /
                       static_cast<double>(elementCount(input.port.shape));
        share > alarmingShare)
      return formatv("{0:P1} of the values of input '{1}' saturate", share,
                     input.port.name);
  for (const auto &[format, excess] : inference.layers)
    if (excess.squares >
        alarmingShare * excess.count * std::pow(format.high, 2))
      return describe(program, format.layer);
  return "";
}

Error Watch::complain(const llvm::Twine &message) {
  if (!isAllowed)
    return makeError(
        "{0}. Scale and normalise the inputs as the calibration data was, or "
        "calibrate on data like this; --allow-saturation gives the machine's "
        "bits all the same",
        message.str());
  if (!std::exchange(hasWarned, true))
    warnings.push_back(message.str());
  return Error::success();
}

Error Watch::add(const Inference &inference) {
  Finding finding = weigh(inference);
  std::scoped_lock lock(mutex);
  ++samples;
  for (auto [level, excess] : llvm::zip(levels, inference.inputs))
    level.add(excess.level);
  if (binary[0].tolerances.empty() && !hasWarned && finding.harm == 0)
    if (std::string text = findUnweighed(inference); !text.empty()) {
      warnings.push_back(text + "; scale and normalise the inputs to suit");
      hasWarned = true;
    }
  // One such sample says nothing of the others.
  if (finding.harm > voidHarm)
    return complain(finding.cause + ", which makes the outputs void");

  totalHarm += finding.harm;
  backlog = std::max(
      backlog + std::min(finding.harm, mostBacklog) - allowedHarm, -mostCredit);
  if (finding.harm > worst.harm)
    worst = finding;
  if (backlog <= mostBacklog)
    return Error::success();
  // The next sample passes only if it is sound.
  backlog = mostBacklog;
  return complain(finding.cause +
                  "; so did earlier samples, and the outputs are void");
}

void Watch::Level::add(double level) {
  count += level > 0 ? 1 : 0;
  highest = std::max(highest, level);
  squares += std::pow(level, 2);
  fourthPowers += std::pow(level, 4);
}

double Watch::Level::typical() const {
  // However long the pauses, it stays near the loudest sample.
  return std::max(std::sqrt(fourthPowers / squares), highest / 2);
}

Error Watch::checkLevels(size_t leastSamples) {
  for (auto [input, level] : llvm::zip(binary[0].inputs, levels))
    if (const Tolerance *tolerance = binary[0].toleranceOf(input);
        tolerance && level.count >= leastSamples &&
        level.typical() < tolerance->leastLevel)
      return complain(formatv(
          "input '{0}' is far smaller than the calibration data: its root mean "
          "square is about {1}, and under {2} the outputs are mostly "
          "rounding noise",
          tolerance->name, number(level.typical()),
          number(tolerance->leastLevel)));
  return Error::success();
}

Error Watch::finish() {
  std::scoped_lock lock(mutex);
  if (totalHarm > voidMeanHarm * static_cast<double>(samples))
    return complain(worst.cause + ", which makes the outputs void");
  return checkLevels(1);
}

Error Watch::checkSoFar() {
  std::scoped_lock lock(mutex);
  return checkLevels(longestPause + 1);
}

std::vector<std::string> Watch::takeWarnings() {
  std::scoped_lock lock(mutex);
  return std::exchange(warnings, {});
}
