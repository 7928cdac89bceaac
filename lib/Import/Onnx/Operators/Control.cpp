// Branches and loops that are decided when compiling.
#include "Onnx/Table.h"

namespace npu::frontend {

static Exprs branch(Node &n) {
  n.ignore({"then_branch", "else_branch"});
  return n.run(n.scalar(0) != 0 ? "then_branch" : "else_branch", {});
}

/// Takes the carried states from a body's results, and appends the other
/// results to their sequences.
static void carry(Node &n, ArrayRef<Expr> results, Exprs &states,
                  std::vector<Exprs> &sequences) {
  if (results.size() < states.size() || results.size() < n.outputCount())
    refuse("the body has too few outputs");
  states.assign(results.take_front(states.size()));
  sequences.resize(results.size() - states.size());
  for (auto [sequence, result] :
       llvm::zip(sequences, results.drop_front(states.size()))) {
    if (result.isSequence())
      refuse("only tensors can be stacked, and the body gives a sequence");
    sequence.push_back(result);
  }
}

static Exprs loop(Node &n) {
  double trips = n.has(0) ? n.scalar(0) : infinity;
  bool goesOn = !n.has(1) || n.scalar(1) != 0;
  n.ignore({"body"});
  Exprs states;
  for (size_t input = 2; input < n.inputCount(); ++input)
    states.push_back(n.tensorOrSequence(input));
  std::vector<Exprs> sequences;
  for (int64_t trip = 0; trip < trips && goesOn; ++trip) {
    checkSteps(trip + 1);
    Exprs arguments{n.graph().full({}, trip, int64),
                    n.graph().full({}, 1, boolean)};
    arguments.append(states);
    Exprs results = n.run("body", arguments);
    if (results.empty() || !results[0].isConstant())
      refuse("the number of trips is data-dependent");
    goesOn = results[0].reshape({}).values()[0] != 0;
    carry(n, ArrayRef(results).drop_front(), states, sequences);
  }
  for (const Exprs &sequence : sequences)
    states.push_back(stack(sequence, 0));
  return states;
}

static Exprs scan(Node &n) {
  if (n.opset() < 9)
    refuse("the form of opset 8 is not supported");
  Exprs all = n.inputsFrom(0);
  int64_t count = n.getInt("num_scan_inputs");
  if (count < 1 || count > std::ssize(all))
    refuse("cannot scan {0} of {1} inputs", count, all.size());
  // Each of these lists has a zero for whatever it leaves out.
  auto optionsOf = [&](StringRef name) {
    return [values = n.getInts(name)](size_t index) {
      return index < values.size() ? values[index] : 0;
    };
  };
  auto inputAxis = optionsOf("scan_input_axes");
  auto inputDirection = optionsOf("scan_input_directions");
  auto outputAxis = optionsOf("scan_output_axes");
  auto outputDirection = optionsOf("scan_output_directions");
  Exprs states(ArrayRef(all).drop_back(count)), inputs;
  for (auto [index, input] : llvm::enumerate(ArrayRef(all).take_back(count)))
    inputs.push_back(moveAxis(input, inputAxis(index), 0));
  int64_t steps = inputs[0].size(0);
  checkSteps(steps);
  std::vector<Exprs> sequences;
  for (int64_t step = 0; step < steps; ++step) {
    Exprs arguments = states;
    for (auto [index, input] : llvm::enumerate(inputs)) {
      if (input.size(0) != steps)
        refuse("the scanned inputs differ in length");
      bool backwards = inputDirection(index) != 0;
      arguments.push_back(pick(input, 0, backwards ? steps - 1 - step : step));
    }
    carry(n, n.run("body", arguments), states, sequences);
  }
  for (auto [index, sequence] : llvm::enumerate(sequences)) {
    if (outputDirection(index) != 0)
      std::ranges::reverse(sequence);
    states.push_back(stack(sequence, outputAxis(index)));
  }
  return states;
}

Family controlOperators() {
  return {"Control flow",
          {{"If", branch,
            "The condition is constant, or follows from frozen inputs."},
           {"Loop", loop, "Unrolled, so the number of trips is constant."},
           {"Scan", scan, "Unrolled. From opset 9."}}};
}

} // namespace npu::frontend
