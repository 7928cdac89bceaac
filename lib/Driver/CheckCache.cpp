// An entry point pads the cache and masks the padding. That is right only for a
// model that goes by its mask and its positions, and never by the cache's
// shape.
#include "SizedImport.h"

#include "npu/Accuracy/Difference.h"
#include "npu/Data/Samples.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Support/Error.h"
#include "npu/Transforms/Entries.h"

using namespace mlir;
using namespace npu;
using llvm::Expected;

namespace {
/// A sample, and what the model gives for all its tokens at once.
struct Sequence {
  func::FuncOp model;
  int64_t tokens = newTokensOf(model);
  std::vector<HostArray> inputs = {}, outputs = {};
  /// The axis of each port that counts tokens.
  std::vector<std::optional<size_t>> inputAxes = {}, outputAxes = {};

  void findAxes(func::FuncOp other) {
    auto find = [](ArrayRef<Port> own, ArrayRef<Port> theirs, auto &axes) {
      axes.resize(own.size());
      for (auto [axis, a, b] : llvm::zip(axes, own, theirs))
        axis = axis ? axis : differingAxis(a.shape, b.shape);
    };
    find(getInputPorts(model), getInputPorts(other), inputAxes);
    find(getOutputPorts(model), getOutputPorts(other), outputAxes);
  }

  HostArray inputOf(size_t input, const Port &port, const CacheUse &use,
                    int64_t held) const;
};
} // namespace

/// For an entry point that has the first `held` tokens in its cache.
HostArray Sequence::inputOf(size_t input, const Port &port, const CacheUse &use,
                            int64_t held) const {
  func::FuncOp own = model;
  StateAttr state = stateOf(own.getArgument(input));
  if (hasRole(state, StateRole::Mask) || hasRole(state, StateRole::Positions))
    return madeInput(port, state.getRole(), held, use.tokens);
  if (hasRole(state, StateRole::Cache))
    for (OpOperand &result : own.front().getTerminator()->getOpOperands())
      if (stateOf(result) && stateOf(result).getInput() == port.name) {
        size_t axis = state.getAxis();
        HostArray all =
            cantFail(convert(outputs[result.getOperandNumber()], port.type));
        return HostArray::join(
            {all.slice(axis, 0, held), HostArray::zeros(port.type, port.shape)
                                           .slice(axis, 0, use.held - held)},
            axis);
      }
  HostArray array = inputs[input];
  if (std::optional<size_t> axis = inputAxes[input]) {
    // Tokens past the sequence's end are not compared.
    while (array.shape[*axis] < held + use.tokens)
      array = HostArray::join({array, array}, *axis);
    return array.slice(*axis, held, use.tokens);
  }
  return array;
}

/// The first output that differs, if any.
static Expected<std::optional<std::string>>
findDiffering(const Sequence &sequence, func::FuncOp entry,
              const CacheUse &use) {
  // The model may round to float16 on its way.
  constexpr double leastDb = 40;
  int64_t held = std::min(use.held, sequence.tokens / 2);
  int64_t count = std::min(use.tokens, sequence.tokens - held);
  std::vector<HostArray> inputs;
  for (auto [input, port] : llvm::enumerate(getInputPorts(entry))) {
    inputs.push_back(sequence.inputOf(input, port, use, held));
    // Another dimension has another size here.
    if (inputs.back().shape != port.shape)
      return std::nullopt;
  }
  Expected<std::vector<HostArray>> outputs =
      Interpreter(entry, Target().reducer()).run(inputs);
  if (!outputs)
    return outputs.takeError();
  for (auto [port, whole, own, axis] :
       llvm::zip(getOutputPorts(entry), sequence.outputs, *outputs,
                 sequence.outputAxes)) {
    if (!axis || whole.shape[*axis] != sequence.tokens ||
        own.shape[*axis] != use.tokens)
      continue;
    Difference sum;
    for (auto [want, have] :
         llvm::zip(whole.slice(*axis, held, count).values<float>(),
                   own.slice(*axis, 0, count).values<float>()))
      sum.add(want, have);
    if (!(sum.db() > leastDb))
      return port.name;
  }
  return std::nullopt;
}

static llvm::Error runWhole(Sequence &sequence, const Dataset &data) {
  Expected<Samples> samples = Samples::bind(*withStates(data, sequence.model),
                                            getInputPorts(sequence.model));
  if (!samples)
    return samples.takeError();
  if (llvm::Error error = samples->read(0).moveInto(sequence.inputs))
    return error;
  if (llvm::Error error = Interpreter(sequence.model, Target().reducer())
                              .run(sequence.inputs)
                              .moveInto(sequence.outputs))
    return within(data.origin() + ": sample 0", std::move(error));
  return llvm::Error::success();
}

LogicalResult npu::checkCache(ModuleOp module, const Dataset &data) {
  auto fail = [&](llvm::Error error) {
    return emitError(module.getLoc(), toString(std::move(error)));
  };
  Sequence sequence{*getModel(module)};
  if (llvm::Error error = runWhole(sequence, data))
    return fail(std::move(error));
  std::vector<EntryPoint> entries = getPlannedEntries(module);
  std::vector<OwningOpRef<ModuleOp>> modules;
  for (auto [index, entry] : llvm::enumerate(entries)) {
    if (IRMapping copies;
        !modules.emplace_back(makeEntry(module, index, copies)))
      return failure();
    // These have calibration's context, and so differ from it in tokens alone.
    if (entry.cache->held == entries[0].cache->held &&
        entry.cache->tokens != sequence.tokens)
      sequence.findAxes(*getModel(*modules.back()));
  }
  if (sequence.outputAxes.empty())
    return success();
  for (auto [entry, own] : llvm::zip(entries, modules)) {
    auto differing = findDiffering(sequence, *getModel(*own), *entry.cache);
    if (!differing)
      return fail(differing.takeError());
    if (*differing)
      return emitError(module.getLoc())
             << "at " << entry.name() << ", output '" << **differing
             << "' is not what the whole sequence gives. The model must be "
                "causal, "
                "and go by 'attention_mask' and 'position_ids' and not by the "
                "cache's shape; for a sliding window, keep --context and --dim "
                "within it together";
  }
  return success();
}
