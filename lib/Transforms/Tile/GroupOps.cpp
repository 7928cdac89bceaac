#include "GroupOps.h"

#include "npu/Dialect/Npu/Group.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static void writePlan(GroupOp op, const FusedGroup &group,
                      const TilePlan &plan) {
  MLIRContext *context = op.getContext();
  const ProductLoops &loops = plan.loops;
  if (isa<TransferOp>(group.head()))
    return;
  if (isa<ProductOpInterface>(group.head()))
    op.setPlanAttr(ProductPlanAttr::get(
        context, plan.tile[0], plan.tile[1], loops.slab, loops.chunk,
        loops.slice, loops.keepWeights, loops.fold, loops.sharers));
  else
    op.setPlanAttr(VectorPlanAttr::get(
        context, DenseI64ArrayAttr::get(context, plan.tile)));
  op.setScratchAttr(ScratchAttr::get(context, plan.scratch[0], plan.scratch[1],
                                     plan.frames.outer, plan.frames.inner));
}

static TilePlan readPlan(GroupOp op) {
  TilePlan plan;
  if (auto product = dyn_cast_if_present<ProductPlanAttr>(op.getPlanAttr()))
    plan = {{product.getRows(), product.getColumns()},
            {product.getSlabGroups(), product.getChunkGroups(),
             product.getSliceChannels(), product.getKeepWeights(),
             product.getFold(), product.getSharers()}};
  if (auto vector = dyn_cast_if_present<VectorPlanAttr>(op.getPlanAttr()))
    plan.tile = Shape(vector.getTile().asArrayRef());
  if (ScratchAttr scratch = op.getScratchAttr()) {
    plan.scratch = {scratch.getBegin(), scratch.getEnd()};
    plan.frames = {scratch.getOuterFrame(), scratch.getInnerFrame()};
  }
  return plan;
}

static GroupOp wrap(OpBuilder builder, const FusedGroup &group,
                    const GroupedModel &model) {
  SmallVector<Value> yielded;
  for (Operation *op : group.ops)
    if (model.placeOf(op->getResult(0)))
      yielded.push_back(op->getResult(0));
  Location location = group.head()->getLoc();
  auto groupOp = GroupOp::create(
      builder, location, ValueRange(yielded).getTypes(), nullptr, nullptr);
  Block *body = builder.createBlock(&groupOp.getRegion());
  for (Operation *op : group.ops)
    op->moveBefore(body, body->end());
  for (auto [inner, outer] : llvm::zip(yielded, groupOp.getResults()))
    inner.replaceUsesWithIf(outer, [&](OpOperand &use) {
      return use.getOwner()->getBlock() != body;
    });
  YieldOp::create(builder, location, yielded);
  return groupOp;
}

void tile::writeGroups(const GroupedModel &model, ArrayRef<TilePlan> plans) {
  Block &body = func::FuncOp(model.function).front();
  OpBuilder builder(body.getTerminator());
  for (Operation &op : body)
    op.removeAttr(placementAttrName);
  for (const Storage &storage : model.storages)
    if (storage.address)
      storage.value.getDefiningOp()->setAttr(
          placementAttrName,
          PlacementAttr::get(builder.getContext(), *storage.address));

  // A constant or a view goes just before the first group that needs it.
  DenseMap<Operation *, size_t> firstGroup = numberByGroup(model.groups);
  std::vector<SmallVector<Operation *>> ahead(model.groups.size() + 1);
  for (Operation &op : llvm::reverse(body.without_terminator()))
    if (!needsGroup(&op)) {
      size_t first = model.groups.size();
      for (Operation *user : op.getUsers())
        first = std::min(first, firstGroup.lookup_or(user, first));
      ahead[firstGroup[&op] = first].push_back(&op);
    }
  for (auto [index, ops] : llvm::enumerate(ahead)) {
    for (Operation *op : llvm::reverse(ops))
      op->moveBefore(body.getTerminator());
    if (index < plans.size())
      writePlan(wrap(builder, model.groups[index], model), model.groups[index],
                plans[index]);
  }
}

RecordedGroups tile::inlineGroups(ModuleOp module) {
  RecordedGroups recorded;
  module.walk([&](GroupOp group) {
    Block *body = group.getBody();
    recorded.plans.push_back(readPlan(group));
    recorded.ops.push_back(llvm::to_vector<2>(
        llvm::make_pointer_range(body->without_terminator())));
    for (Operation *op : recorded.ops.back())
      op->moveBefore(group);
    group.replaceAllUsesWith(body->getTerminator()->getOperands());
    group.erase();
  });
  return recorded;
}

static LogicalResult readPlacement(Operation *op, GroupedModel &model) {
  auto placement = op->getAttrOfType<PlacementAttr>(placementAttrName);
  if (!placement)
    return success();
  const View *view = model.placeOf(op->getResult(0));
  Storage *storage = view ? &model.storages[view->buffer] : nullptr;
  if (!storage || storage->value != op->getResult(0))
    return op->emitOpError("has a placement, but no memory of its own");
  if (storage->needsDram)
    return op->emitOpError("has a placement, but constants, ports and messages "
                           "must be in DRAM");
  storage->address = placement.getAddress();
  return success();
}

FailureOr<GroupedModel> tile::readGroups(func::FuncOp function,
                                         const RecordedGroups &recorded,
                                         const Target &target) {
  std::vector<FusedGroup> groups;
  for (ArrayRef<Operation *> ops : recorded.ops) {
    FusedGroup &group = groups.emplace_back(ops.front(), target);
    for (Operation *op : ops.drop_front()) {
      if (!group.mayAdd(op, target))
        return op->emitOpError("cannot share the tiles of its group");
      group.add(op, target);
    }
  }
  DenseMap<Operation *, size_t> groupOf = numberByGroup(groups);
  GroupedModel model(function, std::move(groups), target);
  for (Operation &op : function.front().without_terminator()) {
    if (needsGroup(&op) && !groupOf.contains(&op))
      return op.emitOpError("has no plan; run --npu-plan first");
    if (failed(readPlacement(&op, model)))
      return failure();
  }
  return model;
}
