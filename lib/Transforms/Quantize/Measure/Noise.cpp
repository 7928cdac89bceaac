// A few held-out samples may all be ones whose errors the postprocessing hides.
// So their errors before it are also added to every other sample, and to
// samples that are made less sure.
#include "Measure/Noise.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

void Noise::raiseTo(const Noise &other) {
  if (other.power > power)
    std::tie(power, isStreamed) = std::pair(other.power, other.isStreamed);
  disagreement = std::max(disagreement, other.disagreement);
}

namespace {
/// Moves the held-out samples' errors at the postprocessing's inputs to other
/// samples.
class Transplanter {
public:
  Transplanter(const Evaluator &evaluator, const TensorBatch &reference,
               const TensorBatch &quantized, Picks picks);

  /// What the criteria in the postprocessing lose, in all samples with scaled
  /// logits.
  Differences measure(float logitScale) const;
  /// The same where each sample keeps its own errors, which go with its own
  /// likeliest classes. Those of fitted samples are raised to the others' size.
  Differences measureOwn() const;

  const Postprocessing postprocessing;

private:
  std::vector<Tensor> withErrors(const TensorBatch &batch, Value value,
                                 size_t shift) const;

  std::vector<Tensor> withOwnErrors(Value value) const;
  void compare(const TensorBatch &clean, TensorBatch noisy,
               Differences &sums) const;

  const Evaluator &evaluator;
  const TensorBatch &reference, &quantized;
  Picks picks;
  llvm::SetVector<Value> kept;
  /// Each round gives each sample the errors of another held-out one.
  size_t rounds;
};
} // namespace

Transplanter::Transplanter(const Evaluator &evaluator,
                           const TensorBatch &reference,
                           const TensorBatch &quantized, Picks picks)
    : postprocessing(evaluator.context.body()), evaluator(evaluator),
      reference(reference), quantized(quantized), picks(picks),
      kept(judgedValues(postprocessing, evaluator.profile.criteria)) {
  for (Operation *op : postprocessing.ops)
    if (candidatesOf(op))
      kept.insert(op->getResult(0));
  // Further rounds would only repeat the same errors.
  constexpr size_t enoughElements = 1 << 20, mostRounds = 16;
  size_t elements = 1;
  for (Value value : postprocessing.inputs)
    elements += sizeOf(value) * evaluator.inputs.size();
  rounds = std::min({1 + enoughElements / elements, mostRounds,
                     evaluator.context.measured.size()});
}

/// A batch's tensor in each sample, plus the error of a held-out one.
std::vector<Tensor> Transplanter::withErrors(const TensorBatch &batch,
                                             Value value, size_t shift) const {
  std::vector<Tensor> tensors = batch.copyOf(value);
  if (!holdsFloats(value))
    return tensors;
  std::vector<const Tensor *> wanted = reference.measured(value);
  std::vector<const Tensor *> got = quantized.measured(value);
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    size_t donor = (index + shift) % wanted.size();
    Floats values = tensor.toFloats();
    for (auto [element, want, have] :
         llvm::zip(values, wanted[donor]->toFloats(), got[donor]->toFloats()))
      element += std::isfinite(have - want) ? have - want : 0;
    tensor = Tensor::fromFloats(tensor.shape, values);
  }
  return tensors;
}

Differences Transplanter::measure(float logitScale) const {
  TensorBatch clean = postprocessing.start(reference, logitScale);
  postprocessing.run(clean, kept);
  Differences sums(evaluator.profile.criteria.size());
  for (size_t round = 0; round < rounds; ++round) {
    TensorBatch noisy = clean.blank();
    for (Value value : postprocessing.inputs)
      noisy.set(value, withErrors(clean, value, round));
    compare(clean, std::move(noisy), sums);
  }
  return sums;
}

void Transplanter::compare(const TensorBatch &clean, TensorBatch noisy,
                           Differences &sums) const {
  postprocessing.run(noisy, kept,
                     picks == Picks::OfFloatModel ? &clean : nullptr);
  for (auto [criterion, own] : llvm::zip(evaluator.profile.criteria, sums))
    if (postprocessing.computes(criterion.value))
      criterion.compare(clean.of(criterion.value), noisy.of(criterion.value),
                        own);
}

std::vector<Tensor> Transplanter::withOwnErrors(Value value) const {
  size_t fitted = evaluator.context.fitted.size();
  if (!holdsFloats(value) || fitted == 0)
    return holdsFloats(value) ? quantized.copyOf(value)
                              : reference.copyOf(value);
  std::vector<const Tensor *> wanted = reference.of(value),
                              got = quantized.of(value);
  double ratio =
      differenceOf(reference.measured(value), quantized.measured(value))
          .meanNoise() /
      differenceOf(ArrayRef(wanted).take_front(fitted),
                   ArrayRef(got).take_front(fitted))
          .meanNoise();
  std::vector<Tensor> tensors;
  for (auto [index, want, have] : llvm::enumerate(wanted, got)) {
    auto gain = static_cast<float>(index < fitted && std::isfinite(ratio)
                                       ? std::sqrt(std::max(ratio, 1.0))
                                       : 1);
    Floats values = want->toFloats();
    for (auto [element, other] : llvm::zip(values, have->toFloats()))
      element += std::isfinite(other - element) ? gain * (other - element) : 0;
    tensors.push_back(Tensor::fromFloats(want->shape, values));
  }
  return tensors;
}

Differences Transplanter::measureOwn() const {
  TensorBatch clean = postprocessing.start(reference), noisy = clean.blank();
  postprocessing.run(clean, kept);
  for (Value value : postprocessing.inputs)
    noisy.set(value, withOwnErrors(value));
  Differences sums(evaluator.profile.criteria.size());
  compare(clean, std::move(noisy), sums);
  return sums;
}

/// Raises each part's noise for the samples that Postprocessing imagines.
static void addUnsureSamples(const Evaluator &evaluator,
                             const Transplanter &transplanter, Noises &noises) {
  double share =
      transplanter.postprocessing.unsureShare(evaluator.inputs.size());
  const Noises real = noises;
  for (float logitScale : Postprocessing::unsureScales)
    for (auto [criterion, own, before, sums] :
         llvm::zip(evaluator.profile.criteria, noises, real,
                   transplanter.measure(logitScale)))
      for (auto [part, noise, was, sum] :
           llvm::zip(criterion.parts.list, own, before, sums)) {
        // Where such a sample has more signal, it may have more noise too.
        double unsure =
            sum.meanNoise() * std::min(1.0, part.signal / sum.meanSignal());
        if (criterion.kind != Criterion::Kind::Discrete &&
            std::isfinite(unsure))
          noise.raiseTo({std::lerp(was.power, unsure, share)});
      }
}

Noises quantizer::estimateNoise(const Evaluator &evaluator,
                                const TensorBatch &reference,
                                const TensorBatch &quantized, Picks picks) {
  Noises noises;
  for (const Criterion &criterion : evaluator.profile.criteria) {
    std::vector<Difference> sums;
    criterion.compare(reference.measured(criterion.value),
                      quantized.measured(criterion.value), sums);
    std::vector<Noise> &own = noises.emplace_back();
    for (const Difference &sum : sums)
      own.push_back({sum.meanNoise(), sum.disagreement()});
  }

  Transplanter transplanter(evaluator, reference, quantized, picks);
  if (transplanter.postprocessing.ops.empty())
    return noises;
  for (const Differences &all :
       {transplanter.measure(1), transplanter.measureOwn()})
    for (auto [own, sums] : llvm::zip(noises, all))
      for (auto [noise, sum] : llvm::zip(own, sums))
        // An error that makes sense only in its own sample may give a NaN in
        // another.
        if (std::isfinite(sum.noise))
          noise.raiseTo({sum.meanNoise(), sum.disagreement()});
  if (!transplanter.postprocessing.logits.empty())
    addUnsureSamples(evaluator, transplanter, noises);
  return noises;
}
