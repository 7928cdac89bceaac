#include "npu/Dialect/Npu/Fusion.h"

#include "npu/Dialect/Npu/Visitor.h"
#include "npu/Machine/Packing.h"

using namespace mlir;
using namespace npu;

/// Each operator takes scratch for its result, so a longer group would have
/// tiles too small to hide the latency of their instructions.
static constexpr size_t maxGroupOps = 16;

/// Eight elements of any format end on a byte, so a tile can be this narrow.
static constexpr int64_t narrowestTile = 8;

/// Whether two of the smallest tiles fit in half the neuron buffer, even if
/// every operand is float32 and in DRAM.
static bool hasRoom(ArrayRef<Operation *> ops, Operation *next, int64_t row,
                    const Target &target) {
  int64_t rows = next->getNumOperands() + 1;
  for (Operation *op : ops)
    rows += op->getNumOperands() + 1;
  return 4 * rows * row * int64_t{sizeof(Word)} <= target.neuronBuffer;
}

/// Whether tiles can be runs of whole rows at little cost. A product must then
/// keep all its weights on chip, as attention does before its softmax. Its sums
/// must be short (four weight blocks), and its weights leave three quarters of
/// their buffer for fetching the next.
static bool mayHaveWholeRows(Operation *head, const Target &target) {
  auto product = dyn_cast<MatMulOp>(head);
  if (!product)
    return isa<ElementwiseOp, LookupOp>(head);
  ArrayRef<int64_t> weights = shapeOf(product.getWeights());
  return weights[0] == shapeOf(product)[0] && weights[2] <= 4 * target.units &&
         4 * bytesOf(weights.drop_front(), formatOf(product.getWeights())) <=
             target.weightBuffer;
}

/// What an operator's tiles are cut from.
static ArrayRef<int64_t> tiledShapeOf(Operation *op) {
  if (auto update = dyn_cast<UpdateOp>(op))
    return shapeOf(update.getRows());
  return shapeOf(isa<ReduceOp>(op) ? op->getOperand(0) : op->getResult(0));
}

namespace {
/// What an operator may be in a group.
struct FusionRole {
  bool computes = true;
  /// As a head: whether elementwise operators can take its tiles.
  bool leads = false;
  /// Whether it can take the tiles of an earlier operator.
  bool follows = false;
};
} // namespace

static FusionRole roleOf(Operation *op) {
  using Role = FusionRole;
  return visitOperator<Role>(
      op,
      [](OneOf<ElementwiseOp, LookupOp> auto) {
        return Role{.leads = true, .follows = true};
      },
      [](ReduceOp) { return Role{.follows = true}; },
      [](ProductOpInterface) { return Role{.leads = true}; },
      [](OneOf<PoolOp, TransposeOp> auto) { return Role{.leads = true}; },
      [](OneOf<GatherOp, UpdateOp, SegmentReduceOp, TransferOp> auto) {
        return Role{};
      },
      [](OneOf<PadOp, RequireOp> auto) { return Role{}; },
      [](OneOf<ConstantOp, ReshapeOp, SliceOp, ConcatOp> auto) {
        return Role{.computes = false};
      });
}

bool npu::needsGroup(Operation *op) { return roleOf(op).computes; }

FusedGroup::FusedGroup(Operation *head, const Target &target)
    : shape(tiledShapeOf(head)) {
  add(head, target);
}

void FusedGroup::add(Operation *op, const Target &target) {
  wholeRows |= isa<ReduceOp>(op) && hasRoom(ops, op, shape.back(), target);
  ops.push_back(op);
}

bool FusedGroup::mayAdd(Operation *op, const Target &target) const {
  Operation *head = ops.front();
  bool isReduce = isa<ReduceOp>(op);
  if (!roleOf(op).follows || shape.empty() || deviceOf(op) != deviceOf(head) ||
      ops.size() == maxGroupOps)
    return false;

  bool isProduct = isa<ProductOpInterface>(head);
  bool takesFollowers =
      isReduce ? mayHaveWholeRows(head, target) : roleOf(head).leads;
  if (!wholeRows && !takesFollowers)
    return false;

  Shape rows = shape;
  rows.back() = 1;
  ArrayRef<int64_t> own = tiledShapeOf(op);
  if (own != ArrayRef(shape) &&
      (isReduce || !wholeRows || own != ArrayRef(rows)))
    return false;

  // A product's tiles start at multiples of `lanes`; packed runs, on a byte.
  auto isAligned = [&](Value value) {
    return target.lanes % alignmentOf(formatOf(value)) == 0;
  };
  if (isProduct && !(llvm::all_of(op->getOperands(), isAligned) &&
                     isAligned(op->getResult(0))))
    return false;

  int64_t row = shape.back();
  if (!isReduce && !wholeRows)
    row = std::min(row, std::max(target.lanes, narrowestTile));
  else if (isProduct)
    row = std::max(row, shapeOf(head->getOperand(0)).back());
  return hasRoom(ops, op, row, target);
}

std::vector<FusedGroup> npu::findFusedGroups(func::FuncOp model,
                                             const Target &target) {
  std::vector<FusedGroup> groups;
  // How many groups must have run before a tensor is complete.
  DenseMap<Value, size_t> readyAfter;
  for (Operation &op : model.front().without_terminator()) {
    size_t after = 0;
    for (Value operand : op.getOperands())
      after = std::max(after, readyAfter.lookup(operand));
    // An operator joins the last group that it waits for, unless it reads that
    // group through a view: one tile would then need others of the same group.
    auto isViewOfLast = [&](Value operand) {
      return readyAfter.lookup(operand) == after &&
             !needsGroup(operand.getDefiningOp());
    };
    if (needsGroup(&op)) {
      if (after > 0 && llvm::none_of(op.getOperands(), isViewOfLast) &&
          groups[after - 1].mayAdd(&op, target)) {
        groups[after - 1].add(&op, target);
      } else {
        groups.emplace_back(&op, target);
        after = groups.size();
      }
    }
    readyAfter[op.getResult(0)] = after;
  }
  return groups;
}

DenseSet<Value> npu::findFusedTensors(ArrayRef<FusedGroup> groups) {
  DenseSet<Value> tensors;
  for (const FusedGroup &group : groups)
    for (Operation *op : group.ops)
      if (llvm::all_of(op->getUsers(), [&](Operation *user) {
            return llvm::is_contained(group.ops, user);
          }))
        tensors.insert(op->getResult(0));
  return tensors;
}

DenseMap<Operation *, size_t> npu::numberByGroup(ArrayRef<FusedGroup> groups) {
  DenseMap<Operation *, size_t> numbers;
  for (auto [index, group] : llvm::enumerate(groups))
    for (Operation *op : group.ops)
      numbers[op] = index;
  return numbers;
}
