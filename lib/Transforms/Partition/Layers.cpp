// The least latency: every device works on every layer, as far as that pays.
#include "Strategies.h"

#include "npu/Machine/Cost.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

/// A function that computes only a part of an operator, for the planner to
/// price. Costs do not depend on values, so its constants are zeros.
static OwningOpRef<func::FuncOp> isolate(Operation *op, TensorPart part) {
  OpBuilder builder(op->getContext());
  Location location = op->getLoc();
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(location, "part", builder.getFunctionType({}, {}));
  Block *body = function->addEntryBlock();
  builder.setInsertionPointToStart(body);
  SmallVector<Value> operands;
  for (OpOperand &use : op->getOpOperands()) {
    Shape sizes(shapeOf(use.get())), offsets(sizes.size(), 0);
    narrow(offsets, sizes, neededBy(use, part));
    Type type = cast<RankedTensorType>(use.get().getType()).clone(sizes);
    if (auto constant = use.get().getDefiningOp<ConstantOp>()) {
      Type words = constant.getValue().getShapedType().clone(sizes);
      operands.push_back(
          ConstantOp::create(builder, location, type,
                             cast<ElementsAttr>(builder.getZeroAttr(words))));
    } else {
      operands.push_back(body->addArgument(type, location));
    }
  }
  Value result = createPart(builder, op, part, operands)->getResult(0);
  func::ReturnOp::create(builder, location, result);
  function->setType(
      builder.getFunctionType(body->getArgumentTypes(), result.getType()));
  return function;
}

namespace {
struct Share {
  TensorPart part;
  int64_t device;
};
using Division = SmallVector<Share, 4>;

/// Takes the layers in order, and divides each in the way that ends soonest,
/// given where its operands are.
class Divider {
public:
  Divider(func::FuncOp model, const Target &target, int64_t devices)
      : splitter(model), target(target), devices(devices) {}

  void run() {
    for (Operation *op : splitter.getOps())
      for (Share share : isa<ElementwiseOp>(op) ? follow(op) : choose(op))
        splitter.compute(op, share.part, share.device);
    splitter.finish();
  }

private:
  /// An elementwise operator stays with its latest operand, to share its tiles.
  Division follow(Operation *op) const {
    ArrayRef<ComputedPart> latest;
    for (Value operand : op->getOperands()) {
      ArrayRef<ComputedPart> pieces = splitter.piecesOf(operand);
      if (!pieces.empty() && shapeOf(operand) == shapeOf(op->getResult(0)) &&
          (latest.empty() ||
           isBefore(latest.front().value, pieces.front().value)))
        latest = pieces;
    }
    if (latest.size() < 2 || !canSplit(op, *latest.front().part.axis))
      return {
          {{}, latest.empty() ? homeOf(op) : deviceOf(latest.front().value)}};
    return llvm::map_to_vector<4>(latest, [](const ComputedPart &piece) {
      return Share{piece.part, deviceOf(piece.value)};
    });
  }

  static bool isBefore(Value a, Value b) {
    Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
    return second && (!first || first->isBeforeInBlock(second));
  }

  int64_t homeOf(Operation *op) const {
    return splitter.homeOf(op->getOperand(0));
  }

  Division choose(Operation *op) const {
    Division best = {{{}, homeOf(op)}};
    std::optional<double> least;
    ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
    for (size_t axis : {rowAxis, shape.size() - 1})
      for (int64_t count = devices; count > 1 && canSplit(op, axis);
           count /= 2) {
        Division other = divide(axis, shape[axis],
                                axis == rowAxis ? 1 : target.lanes, count);
        if (other.size() < 2)
          continue;
        if (!least)
          least = sendCycles(op, best) + computeCycles(op, best);
        // Planning is the slow part, and may not be needed.
        double cycles = sendCycles(op, other);
        if (cycles < *least)
          cycles += computeCycles(op, other);
        if (cycles < *least)
          std::tie(best, least) = std::pair(other, cycles);
      }
    return best;
  }

  /// Even shares, in multiples of `step`, spread over the devices so that the
  /// same rows of every layer tend to lie on the same one.
  Division divide(size_t axis, int64_t extent, int64_t step,
                  int64_t count) const {
    int64_t steps = llvm::divideCeilSigned(extent, step);
    count = std::min(count, steps);
    auto boundary = [&](int64_t index) {
      return std::min(extent, index * steps / count * step);
    };
    Division division;
    for (int64_t index = 0; index < count; ++index)
      division.push_back({{axis, boundary(index), boundary(index + 1)},
                          index * devices / count});
    return division;
  }

  /// Until the busiest sender's messages have brought each share its operands.
  double sendCycles(Operation *op, const Division &division) const {
    SmallVector<int64_t> sending(devices, 0);
    int64_t latency = 0;
    for (Share share : division)
      for (OpOperand &use : op->getOpOperands())
        for (const ComputedPart &piece : splitter.piecesOf(use.get())) {
          int64_t bytes =
              sharedBytes(use.get(), piece.part, neededBy(use, share.part));
          int64_t sender = deviceOf(piece.value);
          if (bytes == 0 || sender == share.device)
            continue;
          Cost cost =
              costOf({Send{share.device, bytes, {}, {}}, sender}, target);
          sending[sender] += cost.cycles + bytes / target.dramBytesPerCycle;
          latency = std::max(latency, cost.latency);
        }
    return static_cast<double>(*llvm::max_element(sending) + latency);
  }

  /// For the largest share: the planner's cycles of compute, or the time that
  /// its weights take on the bus if that is longer.
  double computeCycles(Operation *op, const Division &division) const {
    auto sizeOf = [](Share share) { return share.part.size(); };
    TensorPart part = std::ranges::max(division, {}, sizeOf).part;
    double cycles = estimateComputeCycles(*isolate(op, part), target)
                        .value_or(std::numeric_limits<double>::infinity());
    if (!isa<ProductOpInterface>(op))
      return cycles;
    OpOperand &weights = op->getOpOperand(1);
    int64_t bytes = sharedBytes(weights.get(), neededBy(weights, part), {});
    // Devices that share their DRAM take turns on its bus.
    if (target.dram == Sharing::Shared)
      bytes *= std::ssize(division);
    int64_t loading = bytes / target.dramBytesPerCycle;
    return std::max(cycles, static_cast<double>(loading));
  }

  Splitter splitter;
  const Target &target;
  int64_t devices;
};
} // namespace

void partition::splitEachLayer(func::FuncOp model, const Target &target,
                               int64_t devices) {
  Divider(model, target, devices).run();
}
