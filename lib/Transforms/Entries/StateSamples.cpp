// Calibration samples for the inputs that the device will keep or make itself.
#include "npu/Data/Samples.h"
#include "npu/Interpreter/Interpreter.h"
#include "npu/Support/Error.h"
#include "npu/Transforms/Entries.h"

using namespace mlir;
using namespace npu;
using llvm::Expected;

HostArray npu::madeInput(const Port &port, StateRole role, int64_t held,
                         int64_t tokens) {
  int64_t length = port.shape.empty() ? 1 : port.shape.back();
  std::vector<int64_t> values(elementCount(port.shape));
  for (auto [index, value] : llvm::enumerate(values)) {
    int64_t place = static_cast<int64_t>(index) % length;
    value = role == StateRole::Mask
                ? int64_t{place < held || place >= length - tokens}
                : held + place;
  }
  return HostArray::from<int64_t>(port.type, port.shape, values);
}

namespace {
class StateDataset final : public Dataset {
public:
  StateDataset(const Dataset &data, func::FuncOp model)
      : data(data), model(model) {}

  std::string origin() const override { return data.origin(); }
  /// Random inputs too, since a stream needs them.
  bool contains(StringRef) const override { return true; }
  Expected<Shape> resolveShape(StringRef input,
                               ArrayRef<int64_t> declared) const override {
    return data.resolveShape(input, declared);
  }
  /// For all of the model's inputs, in order.
  Expected<std::vector<Column>> columns(ArrayRef<Port> ports) const override;

private:
  StateAttr stateAt(size_t input) const {
    return stateOf(func::FuncOp(model).getArgument(input));
  }
  bool isGiven(size_t input, const Port &port) const {
    bool isOptional = distributionOf(port.name) ||
                      hasRole(stateAt(input), StateRole::Carried);
    return isOptional ? data.contains(port.name) : !stateAt(input);
  }
  llvm::Error stream(ArrayRef<Port> ports, std::vector<Column> &columns) const;

  const Dataset &data;
  func::FuncOp model;
};
} // namespace

int64_t npu::newTokensOf(func::FuncOp model) {
  Operation *end = model.front().getTerminator();
  for (auto [use, port] :
       llvm::zip(end->getOpOperands(), getOutputPorts(model)))
    if (StateAttr state = stateOf(use);
        hasRole(state, StateRole::Cache) && state.getAxis() < port.shape.size())
      return port.shape[state.getAxis()];
  return 0;
}

/// Replaces the columns of the carried states that the data lacks.
llvm::Error StateDataset::stream(ArrayRef<Port> ports,
                                 std::vector<Column> &columns) const {
  // Of the results and the inputs that they go back to.
  std::vector<std::pair<size_t, size_t>> loops;
  int64_t bytes = 0;
  for (OpOperand &use :
       func::FuncOp(model).front().getTerminator()->getOpOperands())
    for (auto [input, port] : llvm::enumerate(ports))
      if (hasRole(stateOf(use), StateRole::Carried) &&
          stateOf(use).getInput() == port.name && !isGiven(input, port)) {
        loops.emplace_back(use.getOperandNumber(), input);
        bytes += elementCount(port.shape) * byteWidth(port.type);
      }
  if (loops.empty())
    return llvm::Error::success();
  // The stream ends where its states would take more memory than this.
  constexpr int64_t mostBytes = int64_t{1} << 30;
  size_t count = std::min<size_t>(columns[0].count, 1 + mostBytes / bytes);

  Interpreter interpreter(model, Target().reducer());
  auto states =
      std::make_shared<std::vector<std::vector<HostArray>>>(ports.size());
  std::vector<HostArray> inputs(ports.size()), outputs;
  for (size_t sample = 0; sample < count; ++sample) {
    for (auto [array, column] : llvm::zip(inputs, columns))
      if (llvm::Error error = column.read(sample).moveInto(array))
        return error;
    for (auto [output, input] : loops) {
      if (sample > 0)
        inputs[input] =
            HostArray::from<double>(ports[input].type, ports[input].shape,
                                    outputs[output].values<double>());
      (*states)[input].push_back(inputs[input]);
    }
    if (llvm::Error error = interpreter.run(inputs).moveInto(outputs))
      return within(origin() + ": sample " + Twine(sample), std::move(error));
  }
  for (Column &column : columns)
    column.count = count;
  for (size_t input : llvm::make_second_range(loops))
    columns[input].read = [states,
                           input](size_t sample) -> Expected<HostArray> {
      return (*states)[input][sample];
    };
  return llvm::Error::success();
}

Expected<std::vector<Column>>
StateDataset::columns(ArrayRef<Port> ports) const {
  std::vector<Port> given;
  for (auto [input, port] : llvm::enumerate(ports))
    if (isGiven(input, port))
      given.push_back(port);
  Expected<std::vector<Column>> own = data.columns(given);
  if (!own || given.size() == ports.size())
    return own;
  // A model whose inputs are all states runs for so many steps.
  constexpr size_t stepsAlone = 256;
  size_t count = own->empty() ? stepsAlone : own->front().count;
  std::vector<Column> all;
  auto next = own->begin();
  for (auto [input, port] : llvm::enumerate(ports)) {
    if (isGiven(input, port)) {
      all.push_back(*next++);
      continue;
    }
    if (!stateAt(input)) {
      all.push_back(
          {count, [drawn = port](size_t sample) -> Expected<HostArray> {
             return drawRandomInput(drawn, {0, sample});
           }});
      continue;
    }
    StateRole role = stateAt(input).getRole();
    HostArray array = role == StateRole::Mask || role == StateRole::Positions
                          ? madeInput(port, role, 0, newTokensOf(model))
                          : HostArray::zeros(port.type, port.shape);
    all.push_back(
        {count, [array](size_t) -> Expected<HostArray> { return array; }});
  }
  // Samples::bind names columns of unequal lengths.
  if (llvm::all_equal(llvm::map_range(all, std::mem_fn(&Column::count))))
    if (llvm::Error error = stream(ports, all))
      return error;
  return all;
}

std::unique_ptr<Dataset> npu::withStates(const Dataset &data,
                                         func::FuncOp model) {
  if (llvm::none_of(model.getArguments(),
                    [](Value value) { return stateOf(value); }))
    return nullptr;
  return std::make_unique<StateDataset>(data, model);
}
