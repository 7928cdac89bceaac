// npu.group, and the attributes that hold the planner's decisions.
#include "npu/Dialect/Npu/Group.h"
#include "npu/Dialect/Npu/Fusion.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;

#define GET_OP_CLASSES
#include "npu/Dialect/Npu/Group-op.cpp.inc"

void NpuDialect::registerGroupOps() { addOperations<GroupOp, YieldOp>(); }

LogicalResult GroupOp::verifyRegions() {
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield->getOperandTypes() != getResultTypes())
    return emitOpError("must end in an npu.yield of its results");
  for (Value tensor : yield.getTensors())
    if (tensor.getParentBlock() != getBody())
      return yield.emitOpError("yields a tensor that is not the group's own");
  for (Operation &op : getBody()->without_terminator())
    if (op.getDialect() != (*this)->getDialect() || !needsGroup(&op))
      return op.emitOpError("does not belong in a group");

  Operation *head = &getBody()->front();
  if (isa<TransferOp>(head))
    return getPlan() || getScratch()
               ? emitOpError("holds a transfer, which has no plan or scratch")
               : success();
  bool isProduct = isa<ProductOpInterface>(head);
  if (!getPlan() || !getScratch() ||
      isa<ProductPlanAttr>(getPlanAttr()) != isProduct)
    return emitOpError() << "needs an #npu."
                         << (isProduct ? "product" : "vector")
                         << "_plan and scratch for " << head->getName();
  return success();
}

using EmitError = function_ref<InFlightDiagnostic()>;

/// The upper bound keeps the tiler's arithmetic from overflowing.
static LogicalResult
verifyFrom(EmitError emitError, int64_t least,
           std::initializer_list<std::pair<StringRef, int64_t>> fields) {
  for (auto [name, value] : fields)
    if (value < least || value > INT32_MAX)
      return emitError() << "expected " << name << " from " << least
                         << " to 2^31 - 1, got " << value;
  return success();
}

LogicalResult ProductPlanAttr::verify(EmitError emitError, int64_t rows,
                                      int64_t columns, int64_t slabGroups,
                                      int64_t chunkGroups,
                                      int64_t sliceChannels, bool, int64_t fold,
                                      int64_t sharers) {
  if (failed(verifyFrom(emitError, 0, {{"slice_channels", sliceChannels}})))
    return failure();
  return verifyFrom(emitError, 1,
                    {{"rows", rows},
                     {"columns", columns},
                     {"slab_groups", slabGroups},
                     {"chunk_groups", chunkGroups},
                     {"fold", fold},
                     {"sharers", sharers}});
}

LogicalResult VectorPlanAttr::verify(EmitError emitError,
                                     DenseI64ArrayAttr tile) {
  return success(llvm::all_of(tile.asArrayRef(), [&](int64_t size) {
    return succeeded(verifyFrom(emitError, 1, {{"a tile's size", size}}));
  }));
}

LogicalResult ScratchAttr::verify(EmitError emitError, int64_t begin,
                                  int64_t end, int64_t outerFrame,
                                  int64_t innerFrame) {
  if (failed(verifyFrom(emitError, begin, {{"end", end}})))
    return failure();
  return verifyFrom(emitError, 0,
                    {{"begin", begin},
                     {"outer_frame", outerFrame},
                     {"inner_frame", innerFrame}});
}

LogicalResult PlacementAttr::verify(EmitError emitError, int64_t address) {
  return verifyFrom(emitError, 0, {{"address", address}});
}
