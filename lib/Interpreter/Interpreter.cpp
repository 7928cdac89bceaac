// Runs one operator, or a model operator by operator.
#include "npu/Interpreter/Interpreter.h"

#include "Operators.h"
#include "npu/Dialect/Npu/Visitor.h"

using namespace mlir;
using namespace npu;

Tensor npu::evaluate(Operation *op, Operands operands, ReducerShape reducer) {
  return evaluate(op, operands, reducer, formatOf(op->getResult(0)));
}

Tensor npu::evaluate(Operation *op, Operands operands, ReducerShape reducer,
                     const Format &format) {
  Shape shape(shapeOf(op->getResult(0)));
  auto computed = [&](auto typed) {
    return Tensor{shape, format, compute(typed, operands, Codec(format))};
  };
  auto reduced = [&](ReduceKind kind, ArrayRef<int64_t> lengths) {
    return Tensor{shape, format,
                  reduce(kind, reducer, *operands[0], lengths, Codec(format))};
  };
  auto moved = [&](auto typed) {
    return Tensor{shape, operands[0]->format, moveWords(typed, operands)};
  };
  auto unchanged = [&] {
    return Tensor{shape, operands[0]->format, operands[0]->words};
  };
  return visitOperator<Tensor>(
      op, [](ConstantOp constant) { return constant.getTensor(); },
      [&](ProductOpInterface product) { return computed(product); },
      [&](PoolOp pool) { return computed(pool); },
      [&](LookupOp lookup) { return computed(lookup); },
      [&](ElementwiseOp each) {
        return Tensor::elementwise(each.getKind(), operands, shape, format,
                                   each.getClamp());
      },
      [&](ReduceOp rows) {
        return reduced(rows.getKind(),
                       Shape(elementCount(shape), operands[0]->shape.back()));
      },
      [&](SegmentReduceOp segments) {
        return reduced(segments.getKind(), segments.getLengths());
      },
      [&](TransposeOp transpose) { return moved(transpose); },
      [&](SliceOp slice) { return moved(slice); },
      [&](ConcatOp concat) { return moved(concat); },
      [&](PadOp pad) { return moved(pad); },
      [&](GatherOp gather) { return moved(gather); },
      [&](UpdateOp update) { return moved(update); },
      [&](ReshapeOp) { return unchanged(); },
      [&](RequireOp) { return unchanged(); },
      [&](TransferOp) { return unchanged(); });
}

llvm::Error npu::checkRequirements(Value value, const Tensor &tensor) {
  for (Operation *user : value.getUsers())
    if (auto require = dyn_cast<RequireOp>(user);
        require && require.getCondition() == value &&
        llvm::is_contained(tensor.words, Word{0}))
      return llvm::createStringError(require.getComplaint());
  return llvm::Error::success();
}

Interpreter::Interpreter(func::FuncOp model, ReducerShape reducer)
    : model(model), reducer(reducer) {
  DenseSet<Value> readLater;
  for (Operation &op : llvm::reverse(model.front())) {
    if (auto constant = dyn_cast<ConstantOp>(op))
      constants[constant] = constant.getTensor();
    for (Value operand : op.getOperands())
      if (readLater.insert(operand).second)
        dying[&op].push_back(operand);
  }
}

const Tensor *Interpreter::constant(Value value) const {
  auto found = constants.find(value);
  return found == constants.end() ? nullptr : &found->second;
}

ArrayRef<Value> Interpreter::lastUses(Operation *op) const {
  auto found = dying.find(op);
  return found == dying.end() ? ArrayRef<Value>() : found->second;
}

std::vector<Tensor> Interpreter::run(std::vector<Tensor> inputs,
                                     Observer observer) const {
  DenseMap<Value, Tensor> live;
  auto define = [&](Value value, Tensor tensor) {
    if (observer)
      observer(value, tensor);
    live[value] = std::move(tensor);
  };
  auto operandsOf = [&](Operation *op) {
    return llvm::map_to_vector(op->getOperands(), [&](Value value) {
      const Tensor *known = constant(value);
      return known ? known : &live.find(value)->second;
    });
  };

  Block &body = model->getRegion(0).front();
  for (auto [argument, input] : llvm::zip_equal(body.getArguments(), inputs))
    define(argument, std::move(input));
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    define(op.getResult(0), evaluate(&op, operandsOf(&op), reducer));
    for (Value value : lastUses(&op))
      live.erase(value);
  }
  std::vector<Tensor> outputs;
  for (const Tensor *output : operandsOf(body.getTerminator()))
    outputs.push_back(*output);
  return outputs;
}

llvm::Expected<std::vector<Tensor>>
Interpreter::toArguments(ArrayRef<HostArray> inputs) const {
  std::vector<Tensor> arguments;
  for (auto [argument, port, array] : llvm::zip_equal(
           model->getRegion(0).getArguments(), getInputPorts(model), inputs)) {
    Format format = formatOf(argument);
    llvm::Expected<std::vector<Word>> words =
        toDevice(port, Codec(format), array);
    if (!words)
      return words.takeError();
    arguments.push_back({Shape(shapeOf(argument)), format, std::move(*words)});
  }
  return arguments;
}

llvm::Expected<std::vector<HostArray>>
Interpreter::run(ArrayRef<HostArray> inputs, Observer observer) const {
  llvm::Expected<std::vector<Tensor>> arguments = toArguments(inputs);
  if (!arguments)
    return arguments.takeError();
  llvm::Error broken = llvm::Error::success();
  auto check = [&](Value value, const Tensor &tensor) {
    if (!broken)
      broken = checkRequirements(value, tensor);
    if (observer)
      observer(value, tensor);
  };
  std::vector<Tensor> results = run(std::move(*arguments), check);
  if (broken)
    return broken;
  std::vector<HostArray> outputs;
  for (auto [port, tensor] : llvm::zip_equal(getOutputPorts(model), results))
    outputs.push_back(fromDevice(port, Codec(tensor.format), tensor.words));
  return outputs;
}
