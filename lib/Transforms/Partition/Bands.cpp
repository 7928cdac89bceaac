// Chains of layers that run together in bands of rows, so that tensors too
// large for the neuron buffer never exist whole. Halos are copied from band to
// band; the price is that each band loads the weights again.
#include "Strategies.h"

using namespace mlir;
using namespace npu;
using namespace npu::partition;

/// Longer chains gain little, as the ends are a small part of them.
static constexpr size_t longestChain = 16;

static Value resultOf(const GroupEstimate &group) {
  return group.ops.back()->getResult(0);
}

static int64_t rowsOf(Value tensor) {
  return shapeOf(tensor).size() > rowAxis ? shapeOf(tensor)[rowAxis] : 1;
}

namespace {
/// Picks the chains with which the estimated cycles are fewest.
class ChainSearch {
public:
  ChainSearch(ArrayRef<GroupEstimate> groups, const Target &target,
              int64_t room)
      : groups(groups), target(target), room(room) {
    for (auto [index, group] : llvm::enumerate(groups))
      for (Operation *op : group.ops)
        groupOf[op] = index;
  }

  std::vector<Chain> run() const {
    struct Best {
      double cycles;
      Chain last;
    };
    std::vector<Best> best = {{0, {}}};
    for (size_t end = 1; end <= groups.size(); ++end) {
      best.push_back(
          {best.back().cycles + groups[end - 1].cycles, {end - 1, end, 1}});
      for (size_t length = 1; length <= std::min(end, longestChain) &&
                              isBandable(groups[end - length]);
           ++length) {
        size_t begin = end - length;
        Chain chain = {begin, end, bandsFor(begin, end)};
        if (chain.bands < 2 || length < 2)
          continue;
        double total = best[begin].cycles + cyclesOf(chain);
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

private:
  static bool isBandable(const GroupEstimate &group) {
    return llvm::all_of(group.ops,
                        [](Operation *op) { return canSplit(op, rowAxis); });
  }

  /// The tensors that a group shares with others, constants apart.
  SmallVector<Value> tensorsOf(size_t index) const {
    SmallVector<Value> tensors = {resultOf(groups[index])};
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
    return producer == groupOf.end() || groups[producer->second].spills;
  }

  /// The fewest bands with which each group's share fits; 0 if rows are too
  /// few.
  int64_t bandsFor(size_t begin, size_t end) const {
    int64_t bands = 1, rows = INT64_MAX, halos = 0;
    for (size_t index = begin; index < end; ++index) {
      Operation *head = groups[index].ops.front();
      std::optional<WindowAxis> window = rowWindowOf(head);
      if (window && isInside(head->getOperand(0), begin, end)) {
        // The rows that neighbouring windows share.
        Part shared = {rowAxis, window->stride,
                       (window->kernel - 1) * window->dilation + 1};
        halos += 2 * sharedBytes(head->getOperand(0), {}, shared);
      }
      rows = std::min(rows, rowsOf(resultOf(groups[index])));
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

  double cyclesOf(Chain chain) const {
    double total = 0;
    for (size_t index = chain.begin; index < chain.end; ++index) {
      double spilled = 0, stillSpilled = 0;
      for (Value tensor : tensorsOf(index))
        if (isInDram(tensor)) {
          auto bytes = static_cast<double>(sharedBytes(tensor, {}, {}));
          spilled += bytes;
          stillSpilled += isInside(tensor, chain.begin, chain.end) ? 0 : bytes;
        }
      total += bandedCycles(index, chain.bands) +
               (groups[index].cycles - groups[index].cyclesOnChip) *
                   stillSpilled / std::max(spilled, 1.0);
    }
    return total;
  }

  double bandedCycles(size_t index, int64_t bands) const {
    int64_t weights = 0;
    if (auto product = dyn_cast<ProductOpInterface>(groups[index].ops.front()))
      weights = sharedBytes(product.getWeights(), {}, {});
    double reloading = static_cast<double>((bands - 1) * weights) /
                       static_cast<double>(target.dramBytesPerCycle);
    // Each band of each layer has an end that overlaps with little.
    double ends = static_cast<double>(bands * target.accumulatorRows) / 4;
    return std::max(groups[index].cyclesOnChip, reloading) +
           trafficCharge * reloading + ends;
  }

  ArrayRef<GroupEstimate> groups;
  const Target &target;
  int64_t room;
  DenseMap<Operation *, size_t> groupOf;
};

/// Computes rows when something asks for them.
class BandWriter {
public:
  explicit BandWriter(func::FuncOp model) : splitter(model) {}

  void run(ArrayRef<GroupEstimate> groups, ArrayRef<Chain> chains) {
    for (size_t index = 0; index < groups.size(); ++index) {
      if (!chains.empty() && chains.front().begin == index) {
        Chain chain = chains.consume_front();
        writeBands(groups.slice(chain.begin, chain.end - chain.begin),
                   chain.bands);
      }
      demandAll(resultOf(groups[index]));
    }
    for (Operation *op : splitter.getOps())
      demandAll(op->getResult(0));
    splitter.finish();
  }

private:
  void writeBands(ArrayRef<GroupEstimate> chain, int64_t bands) {
    for (const GroupEstimate &group : chain)
      banded.insert_range(group.ops);
    for (int64_t band = 1; band <= bands; ++band)
      for (const GroupEstimate &group : llvm::reverse(chain)) {
        Value result = resultOf(group);
        if (!llvm::all_of(result.getUsers(), [&](Operation *user) {
              return banded.contains(user);
            }))
          demand(result, rowsOf(result) * band / bands);
      }
  }

  void demandAll(Value tensor) { demand(tensor, rowsOf(tensor)); }

  void demand(Value tensor, int64_t rows) {
    Operation *op = tensor.getDefiningOp();
    if (!op || isa<ConstantOp>(op) || done.lookup(op) >= rows)
      return;
    Part part =
        banded.contains(op) ? Part{rowAxis, done.lookup(op), rows} : Part();
    for (OpOperand &use : op->getOpOperands()) {
      Part needed = neededBy(use, part);
      demand(use.get(), needed.axis ? needed.end : rowsOf(use.get()));
    }
    splitter.compute(op, part, deviceOf(op));
    done[op] = part.axis ? rows : rowsOf(tensor);
  }

  Splitter splitter;
  DenseSet<Operation *> banded;
  DenseMap<Operation *, int64_t> done;
};
} // namespace

std::vector<Chain> partition::findChains(ArrayRef<GroupEstimate> groups,
                                         const Target &target, int64_t room) {
  return ChainSearch(groups, target, room).run();
}

void partition::fuseInBands(func::FuncOp model, ArrayRef<GroupEstimate> groups,
                            ArrayRef<Chain> chains) {
  BandWriter(model).run(groups, chains);
}
