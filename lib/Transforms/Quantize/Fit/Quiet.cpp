// Runs both models on held-out samples with one input scaled down.
#include "Fit/Quiet.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// The input's root mean square in each held sample that is not zeros.
static std::vector<double> levelsOf(const Evaluator &evaluator,
                                    BlockArgument input) {
  std::vector<double> levels;
  for (const Inputs &sample : evaluator.inputs) {
    const Tensor *tensor = &sample[input.getArgNumber()];
    if (double power = differenceOf(tensor, tensor).meanSignal(); power > 0)
      levels.push_back(std::sqrt(power));
  }
  return levels;
}

/// The worst ratio of a whole tensor of floats.
static double ratioAt(const Evaluator &evaluator, const FittedModel &fitted,
                      BlockArgument input, float gain) {
  // A small share of the time that fitting takes.
  constexpr double affordableWork = 2e9, fewest = 2, most = 16;
  std::vector<Inputs> samples = evaluator.inputs.take_back(
      std::min(evaluator.context.measured.size(),
               static_cast<size_t>(std::clamp(
                   affordableWork / evaluator.context.work(), fewest, most))));
  for (Inputs &sample : samples) {
    Tensor &tensor = sample[input.getArgNumber()];
    Floats values = tensor.toFloats();
    for (float &value : values)
      value *= gain;
    tensor = Tensor::fromFloats(tensor.shape, values, tensor.format);
  }
  TensorBatch reference = evaluator.run(samples),
              quantized = evaluator.run(samples, &fitted);
  double db = INFINITY;
  for (const Criterion &criterion : evaluator.profile.criteria)
    if (criterion.kind != Criterion::Kind::Discrete &&
        criterion.selected == Selected::No)
      db = std::min(db, differenceOf(reference.of(criterion.value),
                                     quantized.of(criterion.value))
                            .db());
  return db;
}

/// Floats, and the narrow integers of pixels and sound. Wide ones are indices.
static bool hasLevel(const Port &port) {
  return isFloat(port.type) ||
         (port.type != HostType::Bool && byteWidth(port.type) <= 2);
}

float quantizer::findLeastLevel(const Evaluator &evaluator,
                                const FittedModel &fitted, BlockArgument input,
                                const Port &port) {
  // Each input takes a few runs, and later ones are mostly masks and caches.
  constexpr unsigned mostInputs = 4;
  if (!evaluator.profile.states.empty() || !hasLevel(port) || stateOf(input) ||
      input.getArgNumber() >= mostInputs)
    return 0;
  std::vector<double> levels = levelsOf(evaluator, input);
  if (levels.empty())
    return 0;
  // 18 dB with the default goal.
  double leastDb = std::min(Goal::defaultDb, fitted.result.db) - 7;
  double louderDb = fitted.result.db;
  for (float gain : {0.1F, 0.01F, 0.001F}) {
    double db = ratioAt(evaluator, fitted, input, gain);
    if (!(db < leastDb)) {
      louderDb = db;
      continue;
    }
    // Between this gain and the last, the ratio is taken to rise evenly, and at
    // least as fast as the input does.
    double slope = std::isfinite(louderDb - db) ? louderDb - db : 20;
    double crossing =
        gain * std::pow(10, std::min((leastDb - db) / slope, 1.0));
    double usual = llvm::sum_of(levels) / static_cast<double>(levels.size());
    // What calibration saw, or nearly, is never refused.
    return static_cast<float>(
        std::min(crossing * usual, *llvm::min_element(levels) / 2));
  }
  return 0;
}
