// Notices samples that are unlike the calibration data.
#include "Watch.h"

#include "npu/Machine/Dependencies.h"

#include "llvm/Support/FormatVariadic.h"

using namespace npu;
using llvm::formatv;

/// Of all values, and of one sample's. A few values prove nothing of a sample.
static constexpr double alarmingShare = 0.01, outlierShare = 0.1;
static constexpr int64_t outlierValues = 16;

static double shareOf(Saturation counts) {
  return static_cast<double>(counts.saturated) /
         static_cast<double>(std::max<int64_t>(counts.all, 1));
}

void Watch::Record::add(size_t sample, Saturation counts) {
  total += counts;
  if (!outlier && counts.saturated >= outlierValues &&
      shareOf(counts) > outlierShare)
    outlier = {sample, counts};
  if (!firstNan && counts.nans > 0)
    firstNan = sample;
}

void Watch::add(size_t sample, const Inference &inference) {
  for (auto [record, counts] : llvm::zip(inputs, inference.inputs))
    record.add(sample, counts);
  for (auto [layer, counts] : inference.layers)
    layers[layer].add(sample, counts);
}

std::string Watch::Record::describe(const std::string &values,
                                    const std::string &place) const {
  const char *text =
      "{0}{1:P1} of {2} saturate{3}, far beyond the range of the "
      "calibration data; scale and normalise the inputs as that "
      "was, or calibrate on data like this";
  if (shareOf(total) > alarmingShare)
    return formatv(text, "", shareOf(total), values, place);
  if (outlier)
    return formatv(text, formatv("sample {0}: ", outlier->first),
                   shareOf(outlier->second), values, place);
  return "";
}

static std::string inLayer(const Program &program, int64_t layer) {
  if (program.layers.empty())
    return "";
  return " in layer '" + program.layers[layer].name + "'";
}

static std::string inFirstReader(const Program &program, const Binding &input) {
  const Target &target = program.target;
  for (const Instruction &instruction : program.instructions)
    for (const Access &access : accessesOf(instruction.body))
      if (access.memory == Memory::Dram &&
          target.dramOf(instruction.device) == target.dramOf(input.device) &&
          access.begin < input.address + input.bytes() &&
          input.address < access.end)
        return inLayer(program, instruction.layer);
  return "";
}

static bool hasProducts(const Program &program) {
  return llvm::any_of(program.instructions, [](const Instruction &instruction) {
    return std::holds_alternative<Matrix>(instruction.body);
  });
}

std::vector<std::string> Watch::warnings() const {
  std::vector<std::string> texts;
  for (auto [record, binding] : llvm::zip(inputs, program.inputs)) {
    std::string input = "input '" + binding.port.name + "'";
    if (record.total.saturated > 0)
      texts.push_back(record.describe("the values of " + input,
                                      inFirstReader(program, binding)));
    // A program with no products may well keep to float32, and to its NaNs.
    if (record.firstNan && hasProducts(program))
      texts.push_back(formatv("sample {0}: {1} holds NaN, which the machine "
                              "turns into zero (N5); repair the sample",
                              *record.firstNan, input));
  }
  llvm::erase(texts, "");
  // What saturates first is the cause of the rest.
  for (const auto &[layer, record] : layers)
    if (std::string text =
            record.describe("the values", inLayer(program, layer));
        !text.empty() && texts.empty())
      texts.push_back(text);
  return texts;
}
