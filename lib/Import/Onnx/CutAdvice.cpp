// Divides a graph at its refused nodes, and finds the ends of the best part.
#include "Onnx/CutAdvice.h"

#include "Onnx/MacEstimate.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <set>

using namespace llvm;

namespace npu::frontend {

namespace {
/// A node's part is the most refused nodes on any path to it. A refused node
/// lies just before the part that it starts.
class Parts {
public:
  Parts(const NodeOrder &order, const StringSet<> &inputs,
        std::vector<double> macs,
        function_ref<bool(const OrderedNode &)> isRefused);

  /// The first, if several have as many multiply-accumulates.
  int64_t largest() const;
  /// Its results that are outputs, or that later parts read.
  SmallVector<StringRef> outputsOf(int64_t part) const;
  SmallVector<StringRef> inputsOf(int64_t part,
                                  ArrayRef<StringRef> outputs) const;

private:
  struct Place {
    int64_t part = 0;
    bool isRefused = false;
    /// Whether it depends on the values of inputs, and not just their shapes.
    bool varies = false;

    bool isIn(int64_t other) const { return part == other && !isRefused; }
  };
  bool hasVaryingShape(const onnx::NodeProto &node) const;

  const NodeOrder &order;
  const StringSet<> &inputs;
  std::vector<double> macs;
  std::vector<Place> steps;
  StringMap<Place> tensors;
};
} // namespace

/// The importer stops at the first node that it refuses. This foresees later
/// ones, whose shapes follow from values that no frozen input can fix.
bool Parts::hasVaryingShape(const onnx::NodeProto &node) const {
  StringRef type = node.op_type();
  int first = StringSwitch<int>(type)
                  .Cases({"ConstantOfShape", "NonZero", "Range"}, 0)
                  .Cases({"Compress", "Expand", "Pad", "Reshape", "Resize",
                          "Slice", "Split", "Tile", "TopK"},
                         1)
                  .Default(node.input_size());
  bool selects = type == "NonZero" || type == "Compress";
  return any_of(drop_begin(node.input(), std::min(first, node.input_size())),
                [&](StringRef name) {
                  Place place = tensors.lookup(name);
                  return place.varies && (selects || place.part > 0);
                });
}

Parts::Parts(const NodeOrder &order, const StringSet<> &inputs,
             std::vector<double> macs,
             function_ref<bool(const OrderedNode &)> isRefused)
    : order(order), inputs(inputs), macs(std::move(macs)) {
  for (StringRef name : inputs.keys())
    tensors[name].varies = true;
  for (const OrderedNode &step : order.steps) {
    Place place{.isRefused = isRefused(step) || hasVaryingShape(*step.node)};
    for (StringRef name : step.reads) {
      place.part = std::max(place.part, tensors.lookup(name).part);
      place.varies |= tensors.lookup(name).varies;
    }
    place.part += place.isRefused ? 1 : 0;
    place.varies &= !is_contained({"Shape", "Size"}, step.node->op_type());
    steps.push_back(place);
    for (StringRef name : step.node->output())
      if (!name.empty())
        tensors[name] = place;
  }
}

int64_t Parts::largest() const {
  std::vector<double> totals(steps.size() + 1);
  for (auto [place, own] : zip(steps, macs))
    totals[place.part] += place.isRefused ? 0 : own;
  return llvm::max_element(totals) - totals.begin();
}

SmallVector<StringRef> Parts::outputsOf(int64_t part) const {
  SetVector<StringRef> cut;
  auto keep = [&](ArrayRef<StringRef> names) {
    for (StringRef name : names)
      if (Place place = tensors.lookup(name);
          place.isIn(part) && place.varies && !inputs.contains(name))
        cut.insert(name);
  };
  for (auto [step, place] : zip(order.steps, steps))
    if (place.part > part)
      keep(step.reads);
  keep(order.outputs);
  return to_vector(cut);
}

/// A part often starts with masks and indices that many tensors cross into. So
/// the cut moves on to where the fewest do, if it loses little on the way.
SmallVector<StringRef> Parts::inputsOf(int64_t part,
                                       ArrayRef<StringRef> outputs) const {
  constexpr double leastKept = 0.9;
  double total = 0, kept = 0, bestKept = 0;
  for (auto [place, own] : zip(steps, macs))
    total += place.isIn(part) ? own : 0;
  // Walks back from the outputs, with the tensors that cross the cut.
  std::set<StringRef> crossing(outputs.begin(), outputs.end());
  std::optional<std::set<StringRef>> best;
  StringSet<> uncomputed;
  uncomputed.insert_range(outputs);
  for (size_t index = steps.size(); index-- > 0;) {
    if (!steps[index].isIn(part))
      continue;
    kept += macs[index];
    size_t needed = 0;
    for (StringRef name : order.steps[index].node->output()) {
      needed += crossing.erase(name);
      uncomputed.erase(name);
    }
    if (needed == 0)
      continue;
    for (StringRef name : order.steps[index].reads)
      if (Place place = tensors.lookup(name);
          (place.varies || place.part > 0) && !inputs.contains(name))
        crossing.insert(name);
    // Among equals, a cut further to the front must gain some work.
    if (uncomputed.empty() && kept >= leastKept * total &&
        (!best || crossing.size() < best->size() + (kept > bestKept ? 1 : 0))) {
      best = crossing;
      bestKept = kept;
    }
  }
  return to_vector(best.value_or(crossing));
}

/// A list of the model's names, quoted where need be so that it is safe to
/// paste.
static std::string shellWord(ArrayRef<StringRef> names) {
  std::string text = llvm::join(names, ",");
  if (llvm::all_of(text, [](char c) {
        return llvm::isAlnum(c) || StringRef("_-+.,/:").contains(c);
      }))
    return text;
  return "'" + llvm::join(llvm::split(text, '\''), R"('\'')") + "'";
}

std::string adviseCut(const onnx::GraphProto &graph, const NodeOrder &order,
                      const StringSet<> &inputs,
                      function_ref<bool(const OrderedNode &)> isRefused) {
  if (none_of(order.steps, isRefused))
    return "";
  Parts parts(order, inputs, estimateMacs(graph, order), isRefused);
  int64_t part = parts.largest();
  SmallVector<StringRef> outputs = parts.outputsOf(part);
  if (outputs.empty())
    return "";
  if (part == 0)
    return "; to compile the graph up to there, pass --outputs " +
           shellWord(outputs);
  std::string advice = "; to compile the part with the most "
                       "multiply-accumulates, pass --inputs " +
                       shellWord(parts.inputsOf(part, outputs));
  if (!std::ranges::is_permutation(outputs, order.outputs))
    advice += " --outputs " + shellWord(outputs);
  return advice;
}

} // namespace npu::frontend
