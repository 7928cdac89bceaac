// Moves shuffles of channels into the weights of the products around them. As
// transposes of a short last axis, they would move about one element a cycle.
#include "Rewriting.h"
#include "npu/Numerics/Permutation.h"
#include "npu/Transforms/Simplify.h"

#include "llvm/ADT/SetVector.h"

namespace npu {
#define GEN_PASS_DEF_FOLDSHUFFLES
#include "npu/Passes/Simplify.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::simplify;

static int64_t channelsOf(Value value) {
  return shapeOf(value).empty() ? 1 : shapeOf(value).back();
}

static RankedTensorType typeLike(Value value, ArrayRef<int64_t> shape) {
  return cast<RankedTensorType>(value.getType()).clone(shape);
}

/// Whether a product's weights can make up for any order of channels.
static bool takesAnyOrder(Operation *op) {
  auto conv = dyn_cast<ConvOp>(op);
  return isa<ProductOpInterface>(op) && (!conv || conv.getGroups() == 1) &&
         isFloat(op->getOperand(1)) &&
         llvm::all_of(op->getOperands().drop_front(), isConstant);
}

/// Gives a use its own constant, whose position `n` along an axis was position
/// `order[n]`.
static void reorderConstant(OpOperand &use, size_t axis,
                            ArrayRef<int64_t> order) {
  Tensor old = tensorOf(use.get()), tensor{old.shape, old.format, {}};
  int64_t inner = elementCount(ArrayRef(old.shape).drop_front(axis + 1));
  for (ArrayRef<Word> rest = old.words; !rest.empty();
       rest = rest.drop_front(order.size() * inner))
    for (int64_t position : order)
      llvm::append_range(tensor.words, rest.slice(position * inner, inner));
  OpBuilder builder(use.getOwner());
  use.set(makeConstant(builder, use.getOwner(), tensor));
}

namespace {
/// A reshape that splits the channels of `source` into several axes, and a
/// transpose that changes the order of those among themselves.
struct Shuffle {
  static std::optional<Shuffle> match(TransposeOp op);

  Value source;
  /// The transpose's permutation, with the channels' axes sorted again.
  Shape rest;
  /// The shape of the transpose's input, once only those axes have moved.
  Shape shape;
  /// For each channel afterwards, which one it was.
  Shape order;
};

/// One channel of a tensor.
struct Channel {
  Value source;
  int64_t index;
};

/// Some channels as they lie in memory.
struct StoredChannels {
  explicit StoredChannels(ArrayRef<Channel> channels);

  /// The first channel of each run of neighbours, and the run's length.
  SmallVector<std::pair<Channel, int64_t>> runs;
  /// For each channel of the runs, its place in the list that was given.
  Shape order;
};
} // namespace

std::optional<Shuffle> Shuffle::match(TransposeOp op) {
  auto split = op.getInput().getDefiningOp<ReshapeOp>();
  if (!split)
    return std::nullopt;
  ArrayRef<int64_t> shape = shapeOf(split);
  int64_t channels = channelsOf(split.getInput()), first = std::ssize(shape);
  while (first > 0 && elementCount(shape.drop_front(first)) < channels)
    --first;
  if (elementCount(shape.drop_front(first)) != channels)
    return std::nullopt;

  Shuffle shuffle{split.getInput(), Shape(op.getPermutation()),
                  Shape(shape.take_front(first)), Shape{0}};
  for (int64_t &axis : shuffle.rest) {
    if (axis < first)
      continue;
    int64_t stride = elementCount(shape.drop_front(axis + 1));
    for (int64_t base : std::exchange(shuffle.order, {}))
      for (int64_t digit = 0; digit < shape[axis]; ++digit)
        shuffle.order.push_back(base + digit * stride);
    shuffle.shape.push_back(shape[axis]);
    axis = std::ssize(shuffle.shape) - 1;
  }
  return llvm::is_sorted(shuffle.order) ? std::nullopt : std::optional(shuffle);
}

/// Makes products give their channels already shuffled, if only elementwise
/// operators lie between, and nothing else reads any of them.
static void foldIntoProducers(TransposeOp op) {
  std::optional<Shuffle> shuffle = Shuffle::match(op);
  if (!shuffle || !op.getInput().hasOneUse())
    return;
  SetVector<Operation *> ops;
  ops.insert(op.getInput().getDefiningOp());
  SmallVector<std::pair<OpOperand *, size_t>> constants;
  for (size_t next = 0; next < ops.size(); ++next) {
    Operation *user = ops[next];
    if (!user ||
        (next > 0 && !isa<ElementwiseOp>(user) && !takesAnyOrder(user)))
      return;
    if (isa<ProductOpInterface>(user)) {
      for (OpOperand &use : user->getOpOperands().drop_front())
        constants.emplace_back(&use, shapeOf(use.get()).size() == 3 ? 1 : 0);
      continue;
    }
    for (OpOperand &use : user->getOpOperands())
      if (channelsOf(use.get()) == 1)
        continue;
      else if (isConstant(use.get()))
        constants.emplace_back(&use, shapeOf(use.get()).size() - 1);
      else
        ops.insert(use.get().getDefiningOp());
  }
  for (Operation *producer : llvm::drop_begin(ops))
    for (Operation *user : producer->getUsers())
      if (!ops.contains(user) || isa<ProductOpInterface>(user))
        return;
  for (auto [use, axis] : constants)
    reorderConstant(*use, axis, shuffle->order);
  op.getInput().setType(typeLike(op, shuffle->shape));
  op.setPermutation(shuffle->rest);
}

StoredChannels::StoredChannels(ArrayRef<Channel> channels)
    : order(identityOrder(channels.size())) {
  DenseMap<Value, size_t> numbers;
  for (Channel channel : channels)
    numbers.try_emplace(channel.source, numbers.size());
  auto key = [&](int64_t n) {
    return std::tuple(numbers[channels[n].source], channels[n].index, n);
  };
  llvm::sort(order, [&](int64_t a, int64_t b) { return key(a) < key(b); });
  for (int64_t n : order) {
    if (runs.empty() || runs.back().first.source != channels[n].source ||
        runs.back().first.index + runs.back().second != channels[n].index)
      runs.emplace_back(channels[n], 0);
    ++runs.back().second;
  }
}

namespace {
/// Follows each channel through shuffles, slices and concatenations, and moves
/// none until another operator reads it.
class ChannelTracker {
public:
  void run(Block &body) {
    for (Operation &op : body)
      if (std::vector<Channel> channels = follow(&op); !channels.empty())
        shuffled[op.getResult(0)] = std::move(channels);
    // From the end, so that what was followed is dead by the time it is met.
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
      if (isOpTriviallyDead(&op)) {
        shuffled.erase(op.getResult(0));
        op.erase();
        continue;
      }
      for (OpOperand &use : op.getOpOperands())
        if (shuffled.contains(use.get()))
          supply(use);
    }
  }

private:
  std::vector<Channel> channelsIn(Value value) const {
    std::vector<Channel> channels = shuffled.lookup(value);
    for (int64_t n = std::ssize(channels); n < channelsOf(value); ++n)
      channels.push_back({value, n});
    return channels;
  }

  /// The channels of an operator's result, if they are shuffled ones.
  std::vector<Channel> follow(Operation *op) const {
    if (auto reshape = dyn_cast<ReshapeOp>(op))
      return followShuffle(reshape);
    if (!isa<SliceOp, ConcatOp>(op) ||
        llvm::none_of(op->getOperands(),
                      [&](Value part) { return shuffled.contains(part); }) ||
        shapeOf(op->getOperand(0)).drop_back() !=
            shapeOf(op->getResult(0)).drop_back())
      return {};
    std::vector<Channel> all, picked;
    for (Value part : op->getOperands())
      llvm::append_range(all, channelsIn(part));
    auto slice = dyn_cast<SliceOp>(op);
    if (!slice)
      return all;
    for (int64_t n = 0; n < channelsOf(slice); ++n)
      picked.push_back(
          all[slice.getOffsets().back() + n * slice.getSteps().back()]);
    // Each run takes a cycle a position to copy. With runs of under four
    // channels, sorting the whole tensor is quicker.
    if (4 * StoredChannels(picked).runs.size() > picked.size())
      return {};
    return picked;
  }

  /// The reshape that ends a shuffle, and nothing but a shuffle.
  std::vector<Channel> followShuffle(ReshapeOp op) const {
    // `sortChannels` beats the transpose only where the one fills the squares
    // of the transposer (T7), and the other leaves most of each empty.
    constexpr int64_t leastPositions = 32, longestAxis = 8;
    auto transpose = op.getInput().getDefiningOp<TransposeOp>();
    auto shuffle = transpose ? Shuffle::match(transpose) : std::nullopt;
    if (!shuffle || !llvm::is_sorted(shuffle->rest) ||
        shuffle->source.getType() != op.getType() ||
        elementCount(shapeOf(op).drop_back()) < leastPositions ||
        std::min(channelsOf(transpose), channelsOf(transpose.getInput())) >
            longestAxis)
      return {};
    std::vector<Channel> before = channelsIn(shuffle->source), after;
    for (int64_t index : shuffle->order)
      after.push_back(before[index]);
    return after;
  }

  /// Gives an operator the channels as they are stored if its weights can make
  /// up for that, and else in their true order.
  void supply(OpOperand &use) {
    Value value = use.get();
    StoredChannels stored(shuffled[value]);
    OpBuilder builder(use.getOwner());
    use.set(joinRuns(builder, value, stored));
    if (takesAnyOrder(use.getOwner())) {
      OpOperand &weights = use.getOwner()->getOpOperand(1);
      reorderConstant(weights, shapeOf(weights.get()).size() - 1, stored.order);
    } else if (!llvm::is_sorted(stored.order)) {
      use.set(sortChannels(builder, use.get(), inverted(stored.order)));
    }
  }

  static Value joinRuns(OpBuilder &builder, Value like,
                        const StoredChannels &stored) {
    Shape shape(shapeOf(like)), offsets(shape.size(), 0);
    SmallVector<Value> parts;
    for (auto [first, length] : stored.runs) {
      shape.back() = length;
      offsets.back() = first.index;
      parts.push_back(Origin(like).create<SliceOp>(
          builder, typeLike(like, shape), first.source, offsets,
          Shape(shape.size(), 1)));
    }
    return Origin(like).create<ConcatOp>(builder, like.getType(), parts,
                                         shape.size() - 1);
  }

  /// Gathers channels while they are the first axis, so each is one long run.
  static Value sortChannels(OpBuilder &builder, Value value,
                            ArrayRef<int64_t> order) {
    Origin origin(value);
    Shape axes = identityOrder(shapeOf(value).size());
    std::rotate(axes.begin(), axes.end() - 1, axes.end());
    Type planes = typeLike(value, permuted(shapeOf(value), axes));
    Type rows = typeLike(value, {1, channelsOf(value),
                                 elementCount(shapeOf(value).drop_back())});
    Value indices = makeConstant(
        builder, origin,
        {{std::ssize(order)}, Format::int32(), {order.begin(), order.end()}});
    Value moved = origin.create<TransposeOp>(builder, planes, value, axes);
    moved = origin.create<ReshapeOp>(builder, rows, moved);
    moved = origin.create<GatherOp>(builder, rows, moved, indices);
    moved = origin.create<ReshapeOp>(builder, planes, moved);
    return origin.create<TransposeOp>(builder, value.getType(), moved,
                                      inverted(axes));
  }

  DenseMap<Value, std::vector<Channel>> shuffled;
};

struct FoldShuffles : npu::impl::FoldShufflesBase<FoldShuffles> {
  void runOnOperation() override {
    FailureOr<func::FuncOp> model = getModel(getOperation());
    if (failed(model))
      return signalPassFailure();
    for (TransposeOp op : model->getOps<TransposeOp>())
      foldIntoProducers(op);
    ChannelTracker().run(model->front());
    RewritePatternSet patterns(&getContext());
    patterns.add(transposeToReshape);
    applyTopDown(*model, std::move(patterns));
  }
};
} // namespace
