// Says which ports of an imported model belong to a state.
#include "SizePlan.h"

#include "npu/Data/Dataset.h"
#include "npu/Numerics/Permutation.h"

using namespace mlir;
using namespace npu;

/// The tensor that a chain of such operators starts from.
template <typename... Ops>
static Value sourceThrough(Value value) {
  while (isa_and_present<Ops...>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// Replaces a result that joins a cache and new tokens by those tokens.
static LogicalResult keepNewTokens(func::FuncOp model, unsigned result,
                                   BlockArgument cache, unsigned axis) {
  OpOperand &use = model.front().getTerminator()->getOpOperand(result);
  Port port = getOutputPorts(model)[result];
  auto concat = sourceThrough<ReshapeOp>(use.get()).getDefiningOp<ConcatOp>();
  if (!concat || concat.getInputs().size() != 2 || axis >= port.shape.size() ||
      sourceThrough<ReshapeOp, TransposeOp>(concat.getOperand(0)) != cache)
    return failure();
  // Nothing else may read the cache, since calibration sees it empty.
  for (Value read = concat.getOperand(0);;
       read = read.getDefiningOp()->getOperand(0)) {
    if (!read.hasOneUse())
      return failure();
    if (read == cache)
      break;
  }
  size_t joined = concat.getAxis();
  Shape before = permuted(port.shape, port.permutation);
  before.resize(inverted(port.permutation)[axis]);
  if (shapeOf(concat)[joined] != port.shape[axis] ||
      elementCount(shapeOf(concat).take_front(joined)) != elementCount(before))
    return failure();
  use.set(concat.getOperand(1));
  port.shape[axis] = shapeOf(use.get())[joined];
  model.setResultAttr(result, portAttrName,
                      PortAttr::get(model.getContext(), port));
  model.setType(FunctionType::get(model.getContext(), model.getArgumentTypes(),
                                  use.getOwner()->getOperandTypes()));
  return success();
}

LogicalResult npu::markStates(ModuleOp module, const SizePlan &plan) {
  if (plan.states.empty())
    return success();
  func::FuncOp model = *module.getOps<func::FuncOp>().begin();
  std::vector<Port> inputs = getInputPorts(model),
                    outputs = getOutputPorts(model);
  Builder builder(model);
  for (const auto &[role, input, output, axis] : plan.states) {
    auto from = std::ranges::find(outputs, output, &Port::name);
    auto to = std::ranges::find(inputs, input, &Port::name);
    if (output.empty() && to == inputs.end())
      continue;
    if (to == inputs.end())
      return emitError(module.getLoc())
             << "the state '" << input << "' is no input of the program, since "
             << "nothing reads it or it has a default; --shape keeps one that "
             << "has a default";
    unsigned argument = to - inputs.begin(), result = from - outputs.begin();
    model.setArgAttr(argument, stateAttrName,
                     builder.getAttr<StateAttr>(role, nullptr, axis));
    if (output.empty())
      continue;
    if (role == StateRole::Carried && from->shape != to->shape)
      return emitError(module.getLoc())
             << "output '" << output << "' is " << shapeText(from->shape)
             << ", but its state '" << input << "' is " << shapeText(to->shape)
             << "; they must be alike, or else a cache that has an "
             << "'attention_mask' and a free length";
    if (role == StateRole::Cache &&
        failed(keepNewTokens(model, result, model.getArgument(argument), axis)))
      return emitError(module.getLoc())
             << "output '" << output << "' is not the cache '" << input
             << "' with new tokens joined on, or something else reads that "
             << "cache; fix its size with --shape, and feed it by hand";
    model.setResultAttr(
        result, stateAttrName,
        builder.getAttr<StateAttr>(role, builder.getStringAttr(input), axis));
  }
  return success();
}
