// The views of a tensor that cost nothing.
#include "Builder/GraphBuilder.h"

using namespace mlir;

namespace npu::frontend {

Expr Expr::sequenceOf(std::vector<Expr> items) {
  Expr result;
  result.storage = std::make_shared<Storage>();
  result.storage->items = std::move(items);
  return result;
}

int64_t Expr::axis(int64_t index) const {
  if (index < -rank() || index >= rank())
    refuse("a tensor of shape {0} has no axis {1}", str(sizes), index);
  return index < 0 ? index + rank() : index;
}

Shape Expr::order() const {
  return placement.isPlain() ? identityOrder(rank()) : placement.order(sizes);
}

std::vector<double> Expr::values() const {
  owner->chargeFolding(count());
  Expr plain = packed();
  std::vector<double> result;
  result.reserve(count());
  for (Word word : plain.storage->constant->words)
    if (scalar.isFloat())
      result.push_back(std::bit_cast<float>(word));
    else
      result.push_back(static_cast<int32_t>(word));
  return result;
}

bool Expr::isSaturated() const {
  return scalar.isWide() && isConstant() && storage->isClipped &&
         (known.low == INT32_MIN || known.high == INT32_MAX);
}

Expr Expr::reshape(ArrayRef<int64_t> shape) const {
  Expr result = *this;
  result.sizes.assign(shape);
  if (auto *rest = llvm::find(result.sizes, -1); rest != result.sizes.end()) {
    *rest = 1;
    *rest = count() / std::max<int64_t>(checkedCount(result.sizes), 1);
  }
  if (checkedCount(result.sizes) != count())
    refuse("cannot reshape {0} to {1}", str(sizes), str(shape));
  return result;
}

Expr Expr::transpose(ArrayRef<int64_t> permutation) const {
  Shape axes = identityOrder(rank());
  if (permutation.size() != axes.size() ||
      !std::is_permutation(permutation.begin(), permutation.end(), axes.begin(),
                           axes.end()))
    refuse("{0} is no permutation of {1} axes", str(permutation), rank());
  if (llvm::is_sorted(permutation))
    return *this;
  Expr result = reshape(permuted(sizes, permutation));
  if (count() == 0)
    return result;
  std::optional<StorageOrder> layout = placement.transposed(sizes, permutation);
  if (!layout)
    return packed().transpose(permutation);
  result.placement = *layout;
  return result;
}

Expr Expr::packed() const {
  if (placement.isPlain())
    return *this;
  Expr result = *this;
  result.placement = {};
  if (storage->packedView != placement) {
    // The stored value's own axes serve best, since no reshape then hides the
    // transpose from the pass that cancels it.
    StorageOrder inverse = placement.inverse();
    Expr whole = result;
    whole.sizes = inverse.sizes();
    if (!isConstant() && inverse.isPermutationOf(shapeOf(source())))
      whole.sizes.assign(shapeOf(source()));
    Shape order = inverse.order(whole.sizes);
    auto create = [&](OpBuilder &builder, Location at, Type type,
                      ValueRange in) {
      return TransposeOp::create(builder, at, type, in[0], order);
    };
    storage->packedCopy =
        owner->emit(whole, permuted(whole.sizes, order), scalar, create)
            .storage;
    storage->packedView = placement;
  }
  result.storage = storage->packedCopy;
  return result;
}

Expr Expr::retyped(Scalar type) const {
  Expr result = *this;
  result.scalar = type;
  return result;
}

Expr Expr::within(IntRange range) const {
  Expr result = *this;
  // A constant's own range is exact.
  if (!isConstant())
    result.known = {std::clamp(range.low, known.low, known.high),
                    std::clamp(range.high, known.low, known.high)};
  return result;
}

Expr Expr::withPendingRounding() const {
  Expr result = *this;
  result.unrounded = true;
  return result;
}

Expr Expr::takenFrom(ArrayRef<Expr> sources) const {
  IntRange range = sources.front().range();
  for (const Expr &source : sources)
    range = range.unitedWith(source.range());
  Expr result = within(range);
  result.unrounded =
      llvm::any_of(sources, std::mem_fn(&Expr::hasPendingRounding));
  return result;
}

} // namespace npu::frontend
