// Sequences whose lengths and indices are known when compiling. They are lists
// in the importer, and nothing on the device.
#include "Onnx/Table.h"

namespace npu::frontend {

static Expr sequenceOf(Node &n, ArrayRef<Expr> items) {
  // About the elements that take as much memory as an item does.
  constexpr int64_t elementsPerItem = 8;
  checkSteps(std::ssize(items));
  n.graph().chargeFolding(elementsPerItem * std::ssize(items));
  return Expr::sequenceOf(items.vec());
}

/// The position in an input, from 0 to `last`, which it is by default.
static int64_t positionOf(Node &n, size_t input, int64_t last) {
  int64_t size = std::ssize(n.sequence(0));
  int64_t given = n.has(input) ? n.integer(input) : last;
  int64_t position = given < 0 ? given + size : given;
  if (position < 0 || position > last)
    refuse("a sequence of {0} tensors has no position {1}", size, given);
  return position;
}

static Expr sequenceAt(Node &n) {
  ArrayRef<Expr> items = n.sequence(0);
  return items[positionOf(n, 1, std::ssize(items) - 1)];
}

static Expr sequenceInsert(Node &n) {
  Exprs items(n.sequence(0));
  items.insert(items.begin() + positionOf(n, 2, std::ssize(items)), n[1]);
  return sequenceOf(n, items);
}

static Expr sequenceErase(Node &n) {
  Exprs items(n.sequence(0));
  items.erase(items.begin() + positionOf(n, 1, std::ssize(items) - 1));
  return sequenceOf(n, items);
}

static Expr splitToSequence(Node &n) {
  Expr x = n[0];
  int64_t axis = n.getInt("axis", 0), size = x.size(axis);
  bool dropsAxis = !n.getFlag("keepdims", true) && !n.has(1);
  Shape sizes;
  if (n.has(1) && n[1].rank() > 0) {
    checkSteps(n[1].count());
    for (double part : convert(n.constant(1), int32).values())
      sizes.push_back(static_cast<int64_t>(part));
  } else if (int64_t each = n.has(1) ? n.integer(1) : 1; each > 0) {
    checkSteps(llvm::divideCeilSigned(size, each));
    for (int64_t first = 0; first < size; first += each)
      sizes.push_back(std::min(each, size - first));
  }
  Exprs parts = splitInto(x, axis, sizes);
  if (dropsAxis)
    for (Expr &part : parts)
      part = squeeze(part, axis);
  return sequenceOf(n, parts);
}

static Expr concatFromSequence(Node &n) {
  int64_t axis = n.getInt("axis");
  return n.getFlag("new_axis") ? stack(n.sequence(0), axis)
                               : concat(n.sequence(0), axis);
}

static Exprs sequenceMap(Node &n) {
  size_t length = n.sequence(0).size();
  n.ignore({"body"});
  std::vector<Exprs> results(n.outputCount());
  for (size_t index = 0; index < length; ++index) {
    Exprs arguments;
    for (size_t input = 0; input < n.inputCount(); ++input) {
      Expr value = n.tensorOrSequence(input);
      if (value.isSequence() && value.items().size() != length)
        refuse("the sequences differ in length");
      arguments.push_back(value.isSequence() ? value.items()[index] : value);
    }
    Exprs own = n.run("body", arguments);
    if (own.size() != results.size() ||
        llvm::any_of(own, std::mem_fn(&Expr::isSequence)))
      refuse("expected a body that gives {0} tensors", results.size());
    for (auto [result, item] : llvm::zip(results, own))
      result.push_back(item);
  }
  return llvm::map_to_vector<2>(
      results, [&](const Exprs &items) { return sequenceOf(n, items); });
}

Family sequenceOperators() {
  constexpr StringRef note = "Lengths and positions are constant. No input or "
                             "output of the model is a sequence.";
  return {
      "Sequences",
      {{"ConcatFromSequence", concatFromSequence, note},
       {"SequenceAt", sequenceAt, note},
       {"SequenceConstruct",
        [](Node &n) { return sequenceOf(n, n.inputsFrom(0)); }, note},
       {"SequenceEmpty",
        [](Node &n) {
          n.ignore({"dtype"});
          return sequenceOf(n, {});
        },
        note},
       {"SequenceErase", sequenceErase, note},
       {"SequenceInsert", sequenceInsert, note},
       {"SequenceLength",
        [](Node &n) { return n.graph().full({}, n.sequence(0).size(), int64); },
        note},
       {"SequenceMap", sequenceMap, note},
       {"SplitToSequence", splitToSequence, note}}};
}

} // namespace npu::frontend
