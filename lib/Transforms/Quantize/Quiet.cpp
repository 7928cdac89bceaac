// Runs both models on held-out samples with one input scaled down.
#include "Quiet.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// The input's root mean square in each held sample that is not zeros.
static std::vector<double> levelsOf(const Study &study, BlockArgument input) {
  std::vector<double> levels;
  for (const Inputs &sample : study.inputs) {
    const Tensor *tensor = &sample[input.getArgNumber()];
    if (double power = differenceOf(tensor, tensor).meanSignal(); power > 0)
      levels.push_back(std::sqrt(power));
  }
  return levels;
}

/// The worst ratio of a whole tensor of floats.
static double ratioAt(const Study &study, const Attempt &attempt,
                      BlockArgument input, float gain) {
  constexpr double affordableWork = 2e9, fewest = 2, most = 16;
  std::vector<Inputs> samples = study.inputs.take_back(
      std::min(study.job.measured.size(),
               static_cast<size_t>(std::clamp(affordableWork / study.job.work(),
                                              fewest, most))));
  for (Inputs &sample : samples) {
    Tensor &tensor = sample[input.getArgNumber()];
    Floats values = tensor.toFloats();
    for (float &value : values)
      value *= gain;
    tensor = Tensor::fromFloats(tensor.shape, values, tensor.format);
  }
  Walk reference = study.run(samples), quantized = study.run(samples, &attempt);
  double db = INFINITY;
  for (const Criterion &criterion : study.profile.criteria)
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

float quantizer::findLeastLevel(const Study &study, const Attempt &attempt,
                                BlockArgument input, const Port &port) {
  // Each input takes a few runs, and later ones are mostly masks and caches.
  constexpr unsigned mostInputs = 4;
  if (!study.profile.states.empty() || !hasLevel(port) ||
      input.getArgNumber() >= mostInputs)
    return 0;
  std::vector<double> levels = levelsOf(study, input);
  if (levels.empty())
    return 0;
  // 18 dB with the default goal.
  double leastDb = std::min(Goal::defaultDb, attempt.result.db) - 7;
  double louderDb = attempt.result.db;
  for (float gain : {0.1F, 0.01F, 0.001F}) {
    double db = ratioAt(study, attempt, input, gain);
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
