// Moves matrix instructions down to their outputs, and makes the tasks.
#include "Fusion.h"

using namespace npu;
using namespace npu::fast;
using llvm::MutableArrayRef;

/// The instructions that make the sums of the last step, which is an output.
/// Gives none unless all of them are decoded, nothing else uses the sums, and
/// their neurons stay as they are until the output has been written.
static llvm::SmallVector<PendingStep *>
findMatrices(MutableArrayRef<PendingStep> pending) {
  // Bounds the search. The scheduler puts an output soon after its products.
  constexpr size_t farthest = 128;
  const PendingStep &output = pending.back();
  if (!areNarrow(output.sums))
    return {};
  int64_t missing = 0, copyBytes = 0;
  for (const SumBlock *block : output.sums)
    missing += block->uses - 1;

  llvm::SmallVector<PendingStep *> matrices, writers;
  for (PendingStep &step : llvm::reverse(pending.take_back(farthest))) {
    if (step.instruction->device != output.instruction->device)
      continue;
    if (!std::holds_alternative<Matrix>(step.instruction->body)) {
      writers.push_back(&step);
      continue;
    }
    if (!llvm::is_contained(output.sums, step.sums[0]))
      continue;
    const auto *decoded = std::get_if<DecodedMatrix>(&step.work);
    if (!decoded || llvm::any_of(writers, [&](const PendingStep *writer) {
          return writer->begin < step.end && step.begin < writer->end;
        }))
      return {};
    copyBytes += DataBlock::mostBytes(*decoded->matrix);
    if (copyBytes > scratchLimit)
      return {};
    matrices.insert(matrices.begin(), &step);
    if (--missing == 0)
      return matrices;
  }
  return {};
}

/// For the last step, which is an output.
static std::unique_ptr<Task>
makeOutputTask(const MemoryMap &map, MutableArrayRef<PendingStep> pending,
               OutputStage stage, Scratch &scratch) {
  const auto &[body, device, layer] = *pending.back().instruction;
  const auto &output = std::get<Output>(body);
  const Sums &sets = pending.back().sums;
  llvm::SmallVector<DecodedMatrix> matrices;
  for (PendingStep *step : findMatrices(pending)) {
    matrices.push_back(std::get<DecodedMatrix>(std::exchange(step->work, {})));
    matrices.back().set = llvm::find(sets, step->sums[0]) - sets.begin();
  }
  if (matrices.empty())
    return makeTask(map, device, output, std::move(stage), areNarrow(sets));
  return makeTask(map, matrices, output, std::move(stage), scratch);
}

std::vector<Plan::Step> fast::finishSteps(const MemoryMap &map,
                                          std::vector<PendingStep> pending,
                                          Scratch &scratch) {
  llvm::erase_if(pending, std::mem_fn(&PendingStep::isUnread));
  for (auto [n, step] : llvm::enumerate(pending))
    if (auto *stage = std::get_if<std::unique_ptr<OutputStage>>(&step.work))
      step.work =
          makeOutputTask(map, MutableArrayRef(pending).take_front(n + 1),
                         std::move(**stage), scratch);

  std::vector<Plan::Step> steps;
  for (PendingStep &step : pending) {
    if (const auto *matrix = std::get_if<DecodedMatrix>(&step.work))
      step.work = makeTask(map, *matrix, scratch);
    if (auto *task = std::get_if<std::unique_ptr<Task>>(&step.work))
      steps.push_back({std::move(*task), step.instruction->device,
                       step.instruction->layer});
  }
  return steps;
}
