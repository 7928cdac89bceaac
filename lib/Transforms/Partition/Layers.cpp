// The least latency: every device works on every layer, as far as that pays.
#include "Strategies.h"

#include "npu/Machine/Cost.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

namespace {
struct Share {
  Part part;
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
    ArrayRef<Piece> latest;
    for (Value operand : op->getOperands()) {
      ArrayRef<Piece> pieces = splitter.piecesOf(operand);
      if (!pieces.empty() && shapeOf(operand) == shapeOf(op->getResult(0)) &&
          (latest.empty() ||
           isBefore(latest.front().value, pieces.front().value)))
        latest = pieces;
    }
    if (latest.size() < 2 || !canSplit(op, *latest.front().part.axis))
      return {
          {{}, latest.empty() ? homeOf(op) : deviceOf(latest.front().value)}};
    return llvm::map_to_vector<4>(latest, [](const Piece &piece) {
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
    ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
    for (size_t axis : {rowAxis, shape.size() - 1})
      for (int64_t count = devices; count > 1 && canSplit(op, axis);
           count /= 2) {
        Division other = divide(axis, shape[axis],
                                axis == rowAxis ? 1 : target.lanes, count);
        if (other.size() > 1 && cycles(op, other) < cycles(op, best))
          best = other;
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

  /// The slowest sender, and then the slowest share.
  int64_t cycles(Operation *op, const Division &division) const {
    SmallVector<int64_t> sending(devices, 0);
    int64_t computing = 0, latency = 0;
    for (Share share : division) {
      computing = std::max(computing,
                           computeCycles(op, share.part, std::ssize(division)));
      for (OpOperand &use : op->getOpOperands())
        for (const Piece &piece : splitter.piecesOf(use.get())) {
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
    }
    return *llvm::max_element(sending) + latency + computing;
  }

  int64_t computeCycles(Operation *op, Part part, int64_t shares) const {
    Shape shape(shapeOf(op->getResult(0)));
    if (part.axis)
      shape[*part.axis] = part.size();
    int64_t positions = elementCount(shape) / shape.back();
    auto product = dyn_cast<ProductOpInterface>(op);
    if (!product)
      return positions *
             llvm::divideCeilSigned(shape.back(), target.vectorLanes) *
             elementCount(cast<PoolOp>(op).getKernel());

    Format weights = formatOf(product.getWeights());
    int64_t array = positions *
                    llvm::divideCeilSigned(shape.back(), target.lanes) *
                    llvm::divideCeilSigned(product.getDepth(), target.units) *
                    weights.passes() * formatOf(product.getInput()).passes();
    auto bytes = static_cast<int64_t>(
        weights.bytesFor(shape.back() * product.getDepth()));
    return std::max(array, bytes *
                               (target.dram == Sharing::Shared ? shares : 1) /
                               target.dramBytesPerCycle);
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
