// Moves matrix instructions down to their outputs, and makes the tasks.
#include "Draft.h"

using namespace npu;
using namespace npu::fast;
using llvm::MutableArrayRef;

/// The instructions that make the sums of the last draft, which is an output.
/// Gives none unless all of them are decoded, nothing else uses the sums, and
/// their neurons stay as they are until the output has been written.
static llvm::SmallVector<Draft *> findMatrices(MutableArrayRef<Draft> drafts) {
  // Bounds the search. The scheduler puts an output soon after its products.
  constexpr size_t farthest = 128;
  const Draft &output = drafts.back();
  if (!areNarrow(output.sums))
    return {};
  int64_t missing = 0, copyBytes = 0;
  for (const SumBlock *block : output.sums)
    missing += block->uses - 1;

  llvm::SmallVector<Draft *> matrices, writers;
  for (Draft &draft : llvm::reverse(drafts.take_back(farthest))) {
    if (draft.instruction->device != output.instruction->device)
      continue;
    if (!std::holds_alternative<Matrix>(draft.instruction->body)) {
      writers.push_back(&draft);
      continue;
    }
    if (!llvm::is_contained(output.sums, draft.sums[0]))
      continue;
    const auto *decoded = std::get_if<DecodedMatrix>(&draft.work);
    if (!decoded || llvm::any_of(writers, [&](const Draft *writer) {
          return writer->begin < draft.end && draft.begin < writer->end;
        }))
      return {};
    copyBytes += DataBlock::mostBytes(*decoded->matrix);
    if (copyBytes > scratchLimit)
      return {};
    matrices.insert(matrices.begin(), &draft);
    if (--missing == 0)
      return matrices;
  }
  return {};
}

/// For the last draft, which is an output.
static std::unique_ptr<Task> makeOutputTask(const MemoryMap &map,
                                            MutableArrayRef<Draft> drafts,
                                            OutputStage stage,
                                            Scratch &scratch) {
  const auto &[body, device, layer] = *drafts.back().instruction;
  const auto &output = std::get<Output>(body);
  const Sums &sets = drafts.back().sums;
  llvm::SmallVector<DecodedMatrix> matrices;
  for (Draft *draft : findMatrices(drafts)) {
    matrices.push_back(std::get<DecodedMatrix>(std::exchange(draft->work, {})));
    matrices.back().set = llvm::find(sets, draft->sums[0]) - sets.begin();
  }
  if (matrices.empty())
    return makeTask(map, device, output, std::move(stage), areNarrow(sets));
  return makeTask(map, matrices, output, std::move(stage), scratch);
}

std::vector<Plan::Step> fast::finishSteps(const MemoryMap &map,
                                          std::vector<Draft> drafts,
                                          Scratch &scratch) {
  llvm::erase_if(drafts, [](const Draft &draft) {
    return std::holds_alternative<std::monostate>(draft.work);
  });
  for (auto [n, draft] : llvm::enumerate(drafts))
    if (auto *stage = std::get_if<std::unique_ptr<OutputStage>>(&draft.work))
      draft.work =
          makeOutputTask(map, MutableArrayRef(drafts).take_front(n + 1),
                         std::move(**stage), scratch);

  std::vector<Plan::Step> steps;
  for (Draft &draft : drafts) {
    if (const auto *matrix = std::get_if<DecodedMatrix>(&draft.work))
      draft.work = makeTask(map, *matrix, scratch);
    if (auto *task = std::get_if<std::unique_ptr<Task>>(&draft.work))
      steps.push_back({std::move(*task), draft.instruction->device,
                       draft.instruction->layer});
  }
  return steps;
}
