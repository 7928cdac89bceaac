// --npu-reorder: finds the tensors that must share an order of channels, and
// sorts them.
#include "Calibrate/Record.h"
#include "Passes.h"
#include "npu/Dialect/Npu/Channels.h"
#include "npu/Dialect/Npu/Visitor.h"
#include "npu/Interpreter/Windows.h"
#include "npu/Numerics/Permutation.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace npu::quantizer {
#define GEN_PASS_DEF_REORDERPASS
#include "npu/Passes/Quantize.h.inc"
} // namespace npu::quantizer

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// Whether each channel of the result comes from the same one of each operand.
static bool keepsChannels(Operation *op) {
  return !isa<func::ReturnOp>(op) &&
         visitOperator<bool>(
             op,
             [](ProductOpInterface product) {
               return hasFilters(product) && !isConstant(product.getInput()) &&
                      ProductShape(product).isDepthwise();
             },
             [](OneOf<ElementwiseOp, LookupOp> auto) { return true; },
             [](PoolOp) { return true; },
             [](ReshapeOp reshape) {
               return !isConstant(reshape.getInput()) &&
                      channelsOf(reshape.getInput()) == channelsOf(reshape);
             },
             [](DataMovementOpInterface) { return false; },
             [](ReduceOp) { return false; },
             [](SegmentReduceOp) { return false; },
             [](ConstantOp) { return false; });
}

/// Whether any order on either side can be made up for in the weights.
static bool mixesChannels(Operation *op) {
  auto product = dyn_cast<ProductOpInterface>(op);
  return product && hasFilters(product) && product.getWeights().hasOneUse() &&
         ProductShape(product).groups == 1;
}

/// Tensors that share an order. Those in the class of the null value keep
/// theirs.
static llvm::EquivalenceClasses<Value> sharedOrders(Block &body) {
  llvm::EquivalenceClasses<Value> classes;
  classes.insert(Value());
  for (Value argument : body.getArguments())
    classes.unionSets(Value(), argument);
  for (Operation &op : body) {
    if (isa<ConstantOp>(op))
      continue;
    if (mixesChannels(&op)) {
      classes.insert(op.getResult(0));
      continue;
    }
    Value shared = keepsChannels(&op) ? op.getResult(0) : Value();
    for (Value result : op.getResults())
      classes.unionSets(shared, result);
    for (Value operand : op.getOperands())
      if (!isConstant(operand) &&
          (!shared || channelsOf(operand) == channelsOf(shared)))
        classes.unionSets(shared, operand);
  }
  return classes;
}

/// Takes runs of `inner` elements in `order`, again and again.
template <typename T>
static void permute(std::vector<T> &elements, ArrayRef<int64_t> order,
                    int64_t inner = 1) {
  std::vector<T> old = elements;
  auto to = elements.begin();
  for (auto from = old.begin(); from != old.end();
       from += std::ssize(order) * inner)
    for (int64_t channel : order)
      to = std::copy_n(from + channel * inner, inner, to);
}

static void permuteConstant(OpOperand &use, ArrayRef<int64_t> order,
                            int64_t inner = 1) {
  if (order.empty())
    return;
  Tensor tensor = tensorOf(use.get());
  permute(tensor.words, order, inner);
  replaceConstant(use, tensor);
}

/// A channel's share of the noise goes with its power and its sensitivity, both
/// in the filter that makes it and in the weights that read it.
static Shape byImportance(const Profile &profile, ArrayRef<Value> values) {
  std::vector<double> importance(channelsOf(values[0]));
  for (Value value : values)
    if (auto found = profile.tensors.find(value);
        found != profile.tensors.end())
      for (auto [sum, peak, sensitivity] : llvm::zip(
               importance, found->second.peaks, found->second.sensitivity))
        sum += found->second.isFinite ? sensitivity * peak * peak : 0;
  Shape order = identityOrder(importance.size());
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(importance[b], a) < std::pair(importance[a], b);
  });
  return order;
}

static void reorderChannels(const QuantizeContext &context, Profile &profile) {
  llvm::EquivalenceClasses<Value> classes = sharedOrders(context.body());
  int64_t block = std::min(context.target.units, context.target.lanes);
  DenseMap<Value, Shape> orders;
  for (const auto *entry : classes) {
    if (!entry->isLeader() || classes.isEquivalent(entry->getData(), Value()) ||
        channelsOf(entry->getData()) <= block)
      continue;
    auto values = llvm::to_vector(classes.members(*entry));
    Shape order = byImportance(profile, values);
    for (Value value : values)
      orders[value] = order;
  }

  for (auto &[value, tensor] : profile.tensors)
    if (Shape order = orders.lookup(value); !order.empty()) {
      permute(tensor.peaks, order);
      permute(tensor.nonzeros, order);
      permute(tensor.runnersUp, order);
      permute(tensor.sensitivity, order);
      permute(tensor.relativeSensitivity, order);
      permute(tensor.powers, order);
      permute(tensor.sumSensitivity, order);
      permute(tensor.coherentSensitivity, order);
    }
  for (Operation &op : context.body().without_terminator()) {
    Shape order = orders.lookup(op.getResult(0));
    if (!llvm::is_sorted(order))
      op.setAttr(channelOrderAttrName,
                 DenseI64ArrayAttr::get(op.getContext(), order));
    auto product = dyn_cast<ProductOpInterface>(op);
    for (OpOperand &use : op.getOpOperands()) {
      if (product && use.getOperandNumber() == 1)
        permuteConstant(use, order, product.getDepth());
      else if (product ? use.getOperandNumber() > 1
                       : isConstant(use.get()) && channelsOf(use.get()) > 1)
        permuteConstant(use, order);
    }
    if (mixesChannels(&op))
      permuteConstant(weightsUse(product), orders.lookup(product.getInput()));
  }
}

namespace npu::quantizer {
namespace {
struct ReorderPass : QuantizerPass<impl::ReorderPassBase<ReorderPass>> {
  using QuantizerPass::QuantizerPass;

  LogicalResult run(QuantizeContext &context) override {
    return rewriteChannels(context, reorderChannels);
  }
};
} // namespace
} // namespace npu::quantizer

std::unique_ptr<Pass> quantizer::createReorder(SharedOptions options) {
  return std::make_unique<ReorderPass>(std::move(options));
}
