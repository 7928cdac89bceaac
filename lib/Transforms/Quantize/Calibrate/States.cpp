// Matches inputs with outputs by their shapes and their values.
#include "Calibrate/States.h"

#include <cmath>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

namespace {
/// The mean and the root mean square of each element, over the samples.
struct ValueSpread {
  explicit ValueSpread(ArrayRef<const Tensor *> samples)
      : means(samples.front()->words.size()), sizes(means.size()) {
    auto count = static_cast<double>(samples.size());
    for (const Tensor *sample : samples)
      for (auto [mean, size, value] :
           llvm::zip(means, sizes, sample->toFloats())) {
        mean += value / count;
        size += double{value} * value / count;
      }
    for (double &size : sizes)
      size = std::sqrt(size);
  }

  /// 0 for equal ones, and 1 or more where one is nothing like the other.
  double distance(const ValueSpread &other) const {
    double apart = 0, power = 0;
    for (auto [mean, size, theirMean, theirSize] :
         llvm::zip(means, sizes, other.means, other.sizes)) {
      apart += std::pow(mean - theirMean, 2) + std::pow(size - theirSize, 2);
      power += size * size + theirSize * theirSize;
    }
    return apart / power;
  }

  std::vector<double> means, sizes;
};

struct Match {
  double distance;
  State state;
};
} // namespace

Tensor State::feedBack(const Tensor &tensor) const {
  HostArray array = fromDevice(outputPort, Codec(tensor.format), tensor.words);
  return {Shape(shapeOf(input)), Format::float32(),
          cantFail(toDevice(inputPort, Codec(Format::float32()), array))};
}

/// What is computed from a value, by operators that `passes` allows.
static DenseSet<Value> downstreamOf(Value value, auto passes) {
  DenseSet<Value> found{value};
  for (SmallVector<Value> open{value}; !open.empty();)
    for (Operation *user : open.pop_back_val().getUsers())
      if (user->getNumResults() == 1 && passes(user) &&
          found.insert(user->getResult(0)).second)
        open.push_back(user->getResult(0));
  return found;
}

static std::vector<Match> findMatches(const QuantizeContext &context,
                                      ArrayRef<Inputs> inputs,
                                      const TensorBatch &reference) {
  // Chance alone puts two sets of n samples about 1.5 / n apart.
  double farthest = 0.1 + std::min(0.4, 3 / static_cast<double>(inputs.size()));
  std::vector<Port> outputPorts = getOutputPorts(context.model);
  std::vector<Match> matches;
  for (auto [index, argument, port] : llvm::enumerate(
           context.body().getArguments(), getInputPorts(context.model))) {
    if (!holdsFloats(argument) || stateOf(argument))
      continue;
    DenseSet<Value> reached =
        downstreamOf(argument, [](Operation *) { return true; });
    std::optional<ValueSpread> given;
    for (auto [output, outputPort] : llvm::zip(
             context.body().getTerminator()->getOperands(), outputPorts)) {
      if (outputPort.shape != port.shape || !holdsFloats(output) ||
          !reached.contains(output))
        continue;
      if (!given)
        given.emplace(llvm::map_to_vector(
            inputs, [index](const Inputs &sample) { return &sample[index]; }));
      State state{output, argument, outputPort, port};
      std::vector<Tensor> fed;
      for (const Tensor *tensor : reference.of(output))
        fed.push_back(state.feedBack(*tensor));
      double distance = given->distance(ValueSpread(pointersTo(fed)));
      if (distance < farthest)
        matches.push_back({distance, state});
    }
  }
  return matches;
}

std::vector<State> quantizer::declaredStates(const QuantizeContext &context) {
  std::vector<State> states;
  std::vector<Port> inputs = getInputPorts(context.model);
  for (auto [use, output] :
       llvm::zip(context.body().getTerminator()->getOpOperands(),
                 getOutputPorts(context.model)))
    for (auto [argument, input] :
         llvm::zip(context.body().getArguments(), inputs))
      if (hasRole(stateOf(use), StateRole::Carried) &&
          stateOf(use).getInput() == input.name &&
          input.shape == output.shape && holdsFloats(argument) &&
          holdsFloats(use.get()) && !isConstant(use.get()))
        states.push_back({use.get(), argument, output, input});
  return states;
}

std::vector<State> quantizer::findStates(const QuantizeContext &context,
                                         ArrayRef<Inputs> inputs,
                                         const TensorBatch &reference) {
  std::vector<State> states = declaredStates(context);
  size_t most = std::max<size_t>(context.body().getNumArguments(), 1) - 1;
  if (most == 0 || context.options.timingOnly)
    return states;
  std::vector<Match> matches = findMatches(context, inputs, reference);
  std::ranges::sort(matches, {}, &Match::distance);
  for (const Match &match : matches)
    if (states.size() < most && llvm::none_of(states, [&](const State &taken) {
          return taken.input == match.state.input ||
                 taken.output == match.state.output;
        }))
      states.push_back(match.state);
  return states;
}

DenseSet<Value> quantizer::carriedValues(ArrayRef<State> states) {
  DenseSet<Value> carried;
  for (const State &state : states) {
    DenseSet<Value> reached = downstreamOf(state.input, [](Operation *op) {
      return !isa<ProductOpInterface>(op);
    });
    for (SmallVector<Value> open{state.output}; !open.empty();)
      if (Value value = open.pop_back_val(); reached.erase(value)) {
        carried.insert(value);
        if (Operation *op = value.getDefiningOp())
          llvm::append_range(open, op->getOperands());
      }
  }
  return carried;
}
