// Chains of layers that run together in bands of rows, so that tensors too
// large for the neuron buffer never exist whole. Halos are copied from band to
// band; the price is that each band loads the weights again.
#include "Strategies.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

/// Longer chains gain little, as the ends are a small part of them.
static constexpr size_t longestChain = 16;

static int64_t rowsOf(Value tensor) {
  return shapeOf(tensor).size() > rowAxis ? shapeOf(tensor)[rowAxis] : 1;
}

namespace {
/// Works out, for any run of groups, the bands that it needs and their cycles.
class ChainModel {
public:
  ChainModel(ArrayRef<FusedGroup> groups,
             ArrayRef<GroupEstimate> estimates = {})
      : groups(groups), estimates(estimates), groupOf(numberByGroup(groups)) {}

  /// The fewest bands with which each group's share fits; 0 if rows are too
  /// few.
  int64_t bandsFor(size_t begin, size_t end, int64_t room) const {
    int64_t bands = 1, rows = INT64_MAX, halos = 0;
    for (size_t index = begin; index < end; ++index) {
      Operation *head = groups[index].head();
      std::optional<WindowAxis> window = rowWindowOf(head);
      if (window && isInside(head->getOperand(0), begin, end)) {
        // The rows that neighbouring windows share.
        TensorPart shared = {rowAxis, window->stride,
                             (window->kernel - 1) * window->dilation + 1};
        halos += 2 * sharedBytes(head->getOperand(0), {}, shared);
      }
      rows = std::min(rows, rowsOf(groups[index].lastResult()));
    }
    if (halos >= room)
      return 0;
    for (size_t index = begin; index < end; ++index) {
      int64_t bytes = 0;
      for (Value tensor : tensorsOf(index))
        bytes += isInside(tensor, begin, end) ? sharedBytes(tensor, {}, {}) : 0;
      bands = std::max(bands, llvm::divideCeilSigned(bytes, room - halos));
    }
    return bands <= rows ? bands : 0;
  }

  /// A group gains in proportion to the spilled bytes that stay on chip.
  double cyclesOf(Chain chain, const Target &target) const {
    double total = 0;
    for (size_t index = chain.begin; index < chain.end; ++index) {
      double spilled = 0, stillSpilled = 0;
      for (Value tensor : tensorsOf(index))
        if (isInDram(tensor)) {
          auto bytes = static_cast<double>(sharedBytes(tensor, {}, {}));
          spilled += bytes;
          stillSpilled += isInside(tensor, chain.begin, chain.end) ? 0 : bytes;
        }
      total += bandedCycles(index, chain.bands, target) +
               (estimates[index].cycles - estimates[index].cyclesOnChip) *
                   stillSpilled / std::max(spilled, 1.0);
    }
    return total;
  }

private:
  /// The tensors that a group shares with others, constants apart.
  SmallVector<Value> tensorsOf(size_t index) const {
    SmallVector<Value> tensors = {groups[index].lastResult()};
    for (Operation *op : groups[index].ops)
      for (Value operand : op->getOperands())
        if (!operand.getDefiningOp<ConstantOp>() &&
            !llvm::is_contained(groups[index].ops, operand.getDefiningOp()))
          tensors.push_back(operand);
    return tensors;
  }

  bool isInside(Value tensor, size_t begin, size_t end) const {
    auto belongs = [&](Operation *op) {
      size_t index = groupOf.lookup_or(op, end);
      return index >= begin && index < end;
    };
    return belongs(tensor.getDefiningOp()) &&
           llvm::all_of(tensor.getUsers(), belongs);
  }

  bool isInDram(Value tensor) const {
    auto producer = groupOf.find(tensor.getDefiningOp());
    return producer == groupOf.end() || estimates[producer->second].spills;
  }

  double bandedCycles(size_t index, int64_t bands, const Target &target) const {
    int64_t weights = 0;
    if (auto product = dyn_cast<ProductOpInterface>(groups[index].head()))
      weights = sharedBytes(product.getWeights(), {}, {});
    double reloading = static_cast<double>((bands - 1) * weights) /
                       static_cast<double>(target.dramBytesPerCycle);
    // The last data block of each band overlaps with little. It is taken to
    // fill a quarter of the accumulators, at a cycle for each row.
    double ends = static_cast<double>(bands * target.accumulatorRows) / 4;
    return std::max(estimates[index].cyclesOnChip, reloading) +
           trafficCharge * reloading + ends;
  }

  ArrayRef<FusedGroup> groups;
  ArrayRef<GroupEstimate> estimates;
  DenseMap<Operation *, size_t> groupOf;
};

/// Rewrites the model. It computes a tensor's rows only once a later operator
/// needs them, which makes the layers of a chain take turns.
class BandWriter {
public:
  explicit BandWriter(func::FuncOp model) : splitter(model) {}

  void run(ArrayRef<FusedGroup> groups, ArrayRef<Chain> chains) {
    for (size_t index = 0; index < groups.size(); ++index) {
      if (!chains.empty() && chains.front().begin == index) {
        Chain chain = chains.consume_front();
        writeBands(groups.slice(chain.begin, chain.end - chain.begin),
                   chain.bands);
      }
      computeAll(groups[index].lastResult());
    }
    for (Operation *op : splitter.getOps())
      computeAll(op->getResult(0));
    splitter.finish();
  }

private:
  void writeBands(ArrayRef<FusedGroup> chain, int64_t bands) {
    for (const FusedGroup &group : chain)
      banded.insert_range(group.ops);
    for (int64_t band = 1; band <= bands; ++band)
      for (const FusedGroup &group : llvm::reverse(chain)) {
        Value result = group.lastResult();
        if (!llvm::all_of(result.getUsers(), [&](Operation *user) {
              return banded.contains(user);
            }))
          computeRows(result, rowsOf(result) * band / bands);
      }
  }

  void computeAll(Value tensor) { computeRows(tensor, rowsOf(tensor)); }

  void computeRows(Value tensor, int64_t rows) {
    Operation *op = tensor.getDefiningOp();
    if (!op || isa<ConstantOp>(op) || done.lookup(op) >= rows)
      return;
    TensorPart part = banded.contains(op)
                          ? TensorPart{rowAxis, done.lookup(op), rows}
                          : TensorPart();
    for (OpOperand &use : op->getOpOperands()) {
      TensorPart needed = neededBy(use, part);
      computeRows(use.get(), needed.axis ? needed.end : rowsOf(use.get()));
    }
    splitter.compute(op, part, deviceOf(op));
    done[op] = part.axis ? rows : rowsOf(tensor);
  }

  Splitter splitter;
  DenseSet<Operation *> banded;
  DenseMap<Operation *, int64_t> done;
};
} // namespace

std::vector<Chain> partition::findCandidateChains(ArrayRef<FusedGroup> groups,
                                                  int64_t room) {
  auto hasRows = [](Operation *op) { return canSplit(op, rowAxis); };
  ChainModel model(groups);
  std::vector<Chain> chains;
  size_t splittable = 0;
  for (size_t end = 1; end <= groups.size(); ++end) {
    splittable =
        llvm::all_of(groups[end - 1].ops, hasRows) ? splittable + 1 : 0;
    for (size_t length = 2; length <= std::min(splittable, longestChain);
         ++length)
      if (int64_t bands = model.bandsFor(end - length, end, room); bands > 1)
        chains.push_back({end - length, end, bands});
  }
  return chains;
}

std::vector<Chain> partition::chooseChains(ArrayRef<Chain> candidates,
                                           ArrayRef<FusedGroup> groups,
                                           ArrayRef<GroupEstimate> estimates,
                                           const Target &target) {
  // Dynamic programming: `best[n]` is the best way to run the first n groups.
  struct Best {
    double cycles;
    Chain last;
  };
  ChainModel model(groups, estimates);
  std::vector<Best> best = {{0, {}}};
  for (size_t end = 1; end <= groups.size(); ++end) {
    best.push_back(
        {best.back().cycles + estimates[end - 1].cycles, {end - 1, end, 1}});
    while (!candidates.empty() && candidates.front().end == end) {
      Chain chain = candidates.consume_front();
      double total = best[chain.begin].cycles + model.cyclesOf(chain, target);
      if (total < best.back().cycles)
        best.back() = {total, chain};
    }
  }
  std::vector<Chain> chains;
  for (size_t end = groups.size(); end > 0; end = best[end].last.begin)
    if (best[end].last.bands > 1)
      chains.insert(chains.begin(), best[end].last);
  return chains;
}

void partition::fuseInBands(func::FuncOp model, ArrayRef<FusedGroup> groups,
                            ArrayRef<Chain> chains) {
  BandWriter(model).run(groups, chains);
}
