// RNN, GRU and LSTM, unrolled.
#include "Onnx/Table.h"

namespace npu::frontend {

namespace {
enum class Direction : uint8_t { Forward, Reverse, Bidirectional };
constexpr auto enumNames(Direction) {
  return std::array{"forward", "reverse", "bidirectional"};
}

using Activation = std::function<Expr(const Expr &)>;

/// One direction's parameters. The gates lie side by side in the last axis.
struct Cell {
  Node &node;
  int64_t direction;
  int64_t hidden;
  ArrayRef<Activation> activations;
  Expr recurrence;
  /// Null, or the bias of the state's product.
  Expr stateBias;

  Expr gate(const Expr &gates, int64_t first, int64_t count = 1) const {
    return slice(gates, -1, {first * hidden, count * hidden});
  }
};

/// Gives the next states, from the input's product and the states so far.
using Advance = std::function<Exprs(const Expr &input, ArrayRef<Expr> states)>;

struct Kind {
  int64_t gates;
  size_t states;
  SmallVector<StringRef> activations;
  Advance (*prepare)(const Cell &);
};
} // namespace

static Expr affine(const Expr &x, const Expr &weights, const Expr &bias) {
  return bias ? contract(x, weights) + bias : contract(x, weights);
}

static Advance prepareRnn(const Cell &cell) {
  return [cell](const Expr &input, ArrayRef<Expr> states) -> Exprs {
    return {cell.activations[0](
        input + affine(states[0], cell.recurrence, cell.stateBias))};
  };
}

static Advance prepareGru(const Cell &cell) {
  int64_t hidden = cell.hidden;
  auto part = [&](int64_t first, int64_t count) {
    return std::pair(
        slice(cell.recurrence, 0, {first * hidden, count * hidden}),
        cell.stateBias ? cell.gate(cell.stateBias, first, count) : Expr());
  };
  bool resetsLast = cell.node.getFlag("linear_before_reset");
  return [cell, resetsLast, gating = part(0, 2), proposing = part(2, 1)](
             const Expr &input, ArrayRef<Expr> states) -> Exprs {
    const Expr &state = states[0];
    Expr gates = cell.activations[0](
        cell.gate(input, 0, 2) + affine(state, gating.first, gating.second));
    Expr update = cell.gate(gates, 0), reset = cell.gate(gates, 1);
    Expr recalled =
        resetsLast ? reset * affine(state, proposing.first, proposing.second)
                   : affine(reset * state, proposing.first, proposing.second);
    Expr proposal = cell.activations[1](recalled + cell.gate(input, 2));
    return {update * (state - proposal) + proposal};
  };
}

static Advance prepareLstm(const Cell &cell) {
  Node &n = cell.node;
  Expr peepholes = n.has(7) ? pick(n[7], 0, cell.direction) : Expr();
  bool coupled = n.getFlag("input_forget");
  return [=](const Expr &input, ArrayRef<Expr> states) -> Exprs {
    Expr sums = input + affine(states[0], cell.recurrence, cell.stateBias);
    // Without peepholes, the input, output and forget gates share one
    // activation operator.
    Expr opened =
        peepholes ? Expr() : cell.activations[0](cell.gate(sums, 0, 3));
    auto open = [&](int64_t gate, const Expr &memory) {
      if (opened)
        return cell.gate(opened, gate);
      return cell.activations[0](cell.gate(peepholes, gate) * memory +
                                 cell.gate(sums, gate));
    };
    Expr admit = open(0, states[1]);
    Expr keep = coupled ? 1 - admit : open(2, states[1]);
    Expr admitted = admit * cell.activations[1](cell.gate(sums, 3));
    Expr memory = keep * states[1] + admitted;
    Expr shown = open(1, memory);
    return {shown * cell.activations[2](memory), memory};
  };
}

static Activation activationNamed(StringRef name, ArrayRef<double> &alphas,
                                  ArrayRef<double> &betas) {
  if (name.equals_insensitive("Sigmoid"))
    return sigmoid;
  if (name.equals_insensitive("Tanh"))
    return tanh;
  if (name.equals_insensitive("Relu"))
    return [](const Expr &x) { return max(x, 0); };
  if (!name.equals_insensitive("HardSigmoid"))
    refuse("the activation '{0}' is not supported", name);
  double alpha = alphas.empty() ? 0.2 : alphas.consume_front();
  double beta = betas.empty() ? 0.5 : betas.consume_front();
  return [=](const Expr &x) { return clamp(x * alpha + beta, 0, 1); };
}

static SmallVector<Activation> activationsOf(Node &n, const Kind &kind,
                                             int64_t directions) {
  SmallVector<std::string> names = n.getStrings("activations");
  size_t each = kind.activations.size();
  if (names.empty())
    for (int64_t direction = 0; direction < directions; ++direction)
      for (StringRef name : kind.activations)
        names.push_back(name.str());
  if (names.size() < each * directions)
    refuse("expected {0} activations, got {1}", each * directions,
           names.size());
  std::vector<double> allAlphas = n.getFloats("activation_alpha");
  std::vector<double> allBetas = n.getFloats("activation_beta");
  ArrayRef<double> alphas = allAlphas, betas = allBetas;
  double clip = n.getFloat("clip", infinity);
  SmallVector<Activation> activations;
  for (auto [index, name] : llvm::enumerate(names)) {
    Activation plain = activationNamed(name, alphas, betas);
    // The clip is for gates; an LSTM's third activation reads its cell state.
    if (clip == infinity || index % each == 2)
      activations.push_back(plain);
    else
      activations.push_back(
          [=](const Expr &x) { return plain(clamp(x, -clip, clip)); });
  }
  return activations;
}

/// Runs through `[time, batch, gates]`, and gives each step's first state.
static Expr unroll(Node &n, const Advance &advance, const Expr &inputs,
                   bool backwards, Exprs &states) {
  int64_t steps = inputs.size(0);
  checkSteps(steps);
  Expr lengths = n.optional(4);
  if (lengths)
    lengths = requireWithin(lengths, {0, steps}, "lengths")
                  .reshape({inputs.size(1), 1});
  Exprs outputs(steps);
  for (int64_t step = 0; step < steps; ++step) {
    int64_t time = backwards ? steps - 1 - step : step;
    Exprs next = advance(pick(inputs, 0, time), states);
    outputs[time] = next[0];
    if (lengths) {
      Expr isLive = lengths > time;
      outputs[time] = where(isLive, next[0], 0);
      for (auto [now, before] : llvm::zip(next, states))
        now = where(isLive, now, before);
    }
    states = next;
  }
  return stack(outputs, 0);
}

static Exprs recurrent(Node &n, const Kind &kind) {
  bool batchFirst = n.getFlag("layout");
  auto timeFirst = [&](const Expr &x) {
    return x.transpose(batchFirst ? Shape{1, 0, 2} : Shape{0, 1, 2});
  };
  Expr x = timeFirst(n[0]);
  auto way = n.getEnum<Direction>("direction");
  int64_t directions = way == Direction::Bidirectional ? 2 : 1;
  int64_t hidden = n.getInt("hidden_size", n[2].size(-1));
  int64_t width = kind.gates * hidden;
  if (n[1].shape() != Shape{directions, width, x.size(2)} ||
      n[2].shape() != Shape{directions, width, hidden})
    refuse("weights of shapes {0} and {1} do not fit {2} inputs and {3} states",
           str(n[1].shape()), str(n[2].shape()), x.size(2), hidden);
  SmallVector<Activation> activations = activationsOf(n, kind, directions);

  std::vector<Exprs> results(1 + kind.states);
  for (int64_t direction = 0; direction < directions; ++direction) {
    Expr biases =
        n.has(3) ? pick(n[3], 0, direction).reshape({2, width}) : Expr();
    Cell cell{
        n,
        direction,
        hidden,
        ArrayRef(activations).drop_front(direction * kind.activations.size()),
        pick(n[2], 0, direction),
        biases ? pick(biases, 0, 1) : Expr()};
    Shape shape{x.size(1), hidden};
    Exprs states;
    for (size_t input = 5; input < 5 + kind.states; ++input)
      states.push_back(
          n.has(input) ? pick(timeFirst(n[input]), 0, direction).reshape(shape)
                       : n.graph().full(shape, 0, x.type()));
    Expr inputs = affine(x, pick(n[1], 0, direction),
                         biases ? pick(biases, 0, 0) : Expr());
    results[0].push_back(unroll(n, kind.prepare(cell), inputs,
                                way == Direction::Reverse || direction == 1,
                                states));
    for (auto [result, state] : llvm::zip(llvm::drop_begin(results), states))
      result.push_back(state);
  }
  Expr sequence = stack(results[0], 1);
  Exprs outputs{batchFirst ? moveAxis(sequence, 2, 0) : sequence};
  for (const Exprs &states : llvm::drop_begin(results))
    outputs.push_back(timeFirst(stack(states, 0)));
  return outputs;
}

Family recurrentOperators() {
  constexpr StringRef note =
      "Unrolled. The activations are Sigmoid, Tanh, Relu "
      "and HardSigmoid.";
  return {"Recurrent layers",
          {{"GRU",
            [](Node &n) {
              return recurrent(n, {3, 1, {"Sigmoid", "Tanh"}, prepareGru});
            },
            note},
           {"LSTM",
            [](Node &n) {
              return recurrent(
                  n, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, prepareLstm});
            },
            note},
           {"RNN",
            [](Node &n) { return recurrent(n, {1, 1, {"Tanh"}, prepareRnn}); },
            note}}};
}

} // namespace npu::frontend
