// Lists the judged tensors, and gathers what their parts are found from.
#include "Calibrate/Criteria.h"

#include "npu/Numerics/Permutation.h"

#include <map>

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;
using enum Criterion::Kind;

/// The floats that some integers are computed from, each with its reader. It
/// looks through a conversion of integers to floats, and stops at a pick.
static llvm::MapVector<Value, Operation *> decidingFloats(Block &body) {
  llvm::MapVector<Value, Operation *> deciding;
  DenseSet<Value> open;
  open.insert_range(body.getTerminator()->getOperands());
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    Value result = op.getResult(0);
    auto elementwise = dyn_cast<ElementwiseOp>(op);
    bool onlyMoves = isMovement(&op) ||
                     (elementwise && elementwise.getKind() == VectorOp::Copy);
    if (!open.contains(result) || candidatesOf(&op) ||
        (holdsFloats(result) && !onlyMoves))
      continue;
    for (Value operand :
         isMovement(&op) ? movedOperands(&op) : op.getOperands())
      if (holdsFloats(result) || !holdsFloats(operand))
        open.insert(operand);
      else if (!isConstant(operand))
        deciding.insert({operand, &op});
  }
  return deciding;
}

bool quantizer::mayBeLogits(const Criterion &criterion) {
  const Port &port = criterion.port;
  return criterion.kind == Real && !port.shape.empty() &&
         port.shape.back() > 1 &&
         channelsOf(criterion.value) == port.shape.back() &&
         llvm::all_of(llvm::drop_begin(port.permutation,
                                       inverted(port.permutation).back() + 1),
                      [&](int64_t axis) { return port.shape[axis] == 1; });
}

std::vector<Criterion> quantizer::listCriteria(const QuantizeContext &context) {
  DenseMap<Value, Selected> selected = findSelected(context.body());
  std::vector<Criterion> criteria;
  bool hasCache = false;
  for (auto [use, port] :
       llvm::zip(context.body().getTerminator()->getOpOperands(),
                 getOutputPorts(context.model)))
    if (hasRole(stateOf(use), StateRole::Cache))
      hasCache = true;
    else
      criteria.push_back({isFloat(port.type) ? Real : Discrete, use.get(), port,
                          selected.lookup(use.get())});
  if (!criteria.empty() && mayBeLogits(criteria[0]))
    criteria[0].isLogits = context.options.minAgreement ||
                           (hasCache && criteria[0].port.name == "logits");

  DenseSet<Value> listed;
  auto add = [&](Criterion::Kind kind, Value value, Operation *reader) {
    if (listed.insert(value).second)
      criteria.push_back({kind, value,
                          plainPort(layerName(reader), value.getType()),
                          selected.lookup(value)});
  };
  for (Operation &op : context.body().without_terminator())
    if (Value candidates = candidatesOf(&op))
      add(Candidates, candidates, &op);
  for (auto [value, reader] : decidingFloats(context.body()))
    add(Deciding, value, reader);
  return criteria;
}

size_t quantizer::countParts(ArrayRef<Criterion> criteria) {
  size_t count = 0;
  for (const Criterion &criterion : criteria)
    if (criterion.kind != Discrete)
      count += std::max<size_t>(criterion.parts.list.size() - 1, 1);
  return std::max<size_t>(count, 1);
}

llvm::SetVector<Value>
quantizer::judgedValues(const Postprocessing &postprocessing,
                        ArrayRef<Criterion> criteria) {
  llvm::SetVector<Value> values = postprocessing.inputs;
  for (const Criterion &criterion : criteria)
    values.insert(criterion.value);
  return values;
}

/// Numbers each element by the kind of operator that computes it, and by that
/// one's channels. So a detector's heads differ, while its levels do not, nor
/// the steps of an unrolled loop.
static PartNumbers originsOf(const QuantizeContext &context, Value value) {
  // Further kinds share the last number, so that parts stay few.
  constexpr size_t mostKinds = 16;
  llvm::SetVector<Operation *> moves;
  DenseSet<Value> needed{value};
  for (Operation &op : llvm::reverse(context.body().without_terminator()))
    if (needed.contains(op.getResult(0)) && isMovement(&op) &&
        !isa<GatherOp, UpdateOp, PadOp>(op)) {
      moves.insert(&op);
      needed.insert_range(op.getOperands());
    }
  if (llvm::none_of(moves, llvm::IsaPred<ConcatOp>))
    return {};

  std::map<std::pair<StringRef, int64_t>, Word> kinds;
  DenseMap<Value, Tensor> numbers;
  auto numberSource = [&](Value source) {
    StringRef kind = "input";
    if (auto elementwise = source.getDefiningOp<ElementwiseOp>())
      kind = nameOf(elementwise.getKind());
    else if (Operation *op = source.getDefiningOp())
      kind = op->getName().getStringRef();
    Word number = std::min(kinds.size() + 1, mostKinds);
    number =
        kinds.try_emplace({kind, channelsOf(source)}, number).first->second;
    numbers[source] = {Shape(shapeOf(source)), Format(),
                       std::vector<Word>(sizeOf(source), number)};
  };
  for (Operation *op : llvm::reverse(moves)) {
    for (Value operand : op->getOperands())
      if (!numbers.contains(operand))
        numberSource(operand);
    Tensor moved =
        evaluate(op,
                 llvm::map_to_vector(op->getOperands(),
                                     [&](Value operand) -> const Tensor * {
                                       return &numbers[operand];
                                     }),
                 {});
    numbers[op->getResult(0)] = std::move(moved);
  }
  const std::vector<Word> &words = numbers[value].words;
  return llvm::all_equal(words) ? PartNumbers()
                                : PartNumbers(words.begin(), words.end());
}

static std::vector<Floats> floatsOf(const TensorBatch &batch, Value value) {
  std::vector<Floats> samples;
  for (const Tensor *tensor : batch.of(value))
    samples.push_back(tensor->toFloats());
  return samples;
}

void quantizer::findParts(const QuantizeContext &context,
                          const TensorBatch &reference,
                          MutableArrayRef<Criterion> criteria) {
  Postprocessing postprocessing(context.body());
  TensorBatch neutral = postprocessing.start(reference, /*logitScale=*/0);
  postprocessing.run(neutral, judgedValues(postprocessing, criteria));
  inParallel(std::ssize(criteria), [&](int64_t index) {
    Criterion &criterion = criteria[index];
    Value value = criterion.value;
    Observations seen{criterion.port, floatsOf(reference, value)};
    // A goal for logits sees to the values that matter among them.
    if (criterion.kind == Discrete || context.options.timingOnly ||
        (criterion.isLogits && Goal(context.options).divergence())) {
      criterion.parts = Parts::whole(seen.samples);
      return;
    }
    if (!postprocessing.logits.empty() && postprocessing.computes(value))
      seen.neutral = floatsOf(neutral, value);
    seen.origins = originsOf(context, value);
    criterion.parts = Parts::find(seen);
  });
}
