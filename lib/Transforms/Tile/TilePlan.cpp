#include "TilePlan.h"

#include "TileWriter.h"
#include "npu/Dialect/Npu/Visitor.h"
#include "npu/Machine/Cost.h"
#include "npu/Machine/Encoding.h"
#include "npu/Transforms/Estimate.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

Lowering tile::loweringOf(const FusedGroup &group) {
  auto onVectorUnit = [](Lowering::Emit *emit) {
    return Lowering{emit, planVectorGroup, faultOfVectorGroup};
  };
  return visitOperator<Lowering>(
      group.head(),
      [](ProductOpInterface) {
        return Lowering{emitProduct, planProduct, faultOfProduct};
      },
      [&](OneOf<ElementwiseOp, LookupOp> auto) {
        return onVectorUnit(emitElementwise);
      },
      [&](TransposeOp) { return onVectorUnit(emitElementwise); },
      [&](ReduceOp) {
        return onVectorUnit(group.wholeRows ? emitElementwise : emitSegments);
      },
      [&](SegmentReduceOp) { return onVectorUnit(emitSegments); },
      [&](PoolOp) { return onVectorUnit(emitPool); },
      [&](GatherOp) { return onVectorUnit(emitGather); },
      [&](UpdateOp) { return onVectorUnit(emitUpdate); },
      [](TransferOp) { return Lowering{emitTransfer}; },
      [](OneOf<ConstantOp, ReshapeOp, SliceOp, ConcatOp, PadOp, RequireOp> auto)
          -> Lowering {
        llvm_unreachable("in a legal model, no group starts with one of these");
      });
}

Workload Workload::of(const Emitter &emitter) {
  Workload workload;
  auto bandwidth = static_cast<double>(emitter.target.dramBytesPerCycle);
  // Sends and receives have no tiles to choose between.
  std::array byUnit = {&workload.load, &workload.store, &workload.matrix,
                       &workload.output, &workload.vector};
  for (const EmittedInstruction &emitted : emitter.emitted) {
    // Tables are loaded for the first tile alone.
    const auto *load = std::get_if<Load>(&emitted.instruction.body);
    if (load && load->result.memory == Memory::Table)
      continue;
    Cost cost = costOf(emitted.instruction, emitter.target);
    int64_t bytes = cost.dramBytes + encodedSize(emitted.instruction.body);
    *byUnit[static_cast<size_t>(cost.unit)] += static_cast<double>(cost.cycles);
    workload.bus += static_cast<double>(bytes) / bandwidth;
    ++workload.instructions;
    workload.serial += static_cast<double>(cost.cycles + cost.latency);
  }
  return workload;
}

void Workload::add(const Workload &other, double times) {
  for (double Workload::*part :
       {&Workload::load, &Workload::store, &Workload::matrix, &Workload::output,
        &Workload::vector, &Workload::bus, &Workload::serial,
        &Workload::instructions})
    this->*part += other.*part * times;
}

double Workload::overlapped() const {
  return std::max({load, store, matrix, output, vector, bus}) +
         trafficCharge * bus;
}

std::optional<TilePlan> tile::planGroup(const GroupedModel &model,
                                        const FusedGroup &group,
                                        int64_t scratch) {
  // A frame's bytes must fit an extent.
  scratch = std::min<int64_t>(scratch, 1 << extentBits);
  Lowering::Search *search = loweringOf(group).search;
  return search ? search(model, group, scratch) : TilePlan();
}
