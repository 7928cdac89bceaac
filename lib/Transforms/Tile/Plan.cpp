#include "Plan.h"

#include "TileWriter.h"
#include "npu/Machine/Cost.h"
#include "npu/Machine/Encoding.h"
#include "npu/Transforms/Estimate.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

DictionaryAttr Plan::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  NamedAttrList entries;
  auto set = [&](StringRef name, ArrayRef<int64_t> values) {
    entries.set(name, builder.getDenseI64ArrayAttr(values));
  };
  set("tile", tile);
  set("loops", {loops.pass, loops.chunk, loops.slice, loops.keepWeights});
  set("frames", {frames.outer, frames.inner});
  set("scratch", scratch);
  return entries.getDictionary(context);
}

std::optional<Plan> Plan::fromAttribute(Attribute attribute) {
  auto entries = dyn_cast_if_present<DictionaryAttr>(attribute);
  if (!entries)
    return std::nullopt;
  auto get = [&](StringRef name) {
    auto values = entries.getAs<DenseI64ArrayAttr>(name);
    bool isSane = values && llvm::all_of(values.asArrayRef(), llvm::isUInt<31>);
    return isSane ? values.asArrayRef() : ArrayRef<int64_t>();
  };
  ArrayRef<int64_t> loops = get("loops"), frames = get("frames"),
                    scratch = get("scratch");
  if (loops.size() != 4 || frames.size() != 2 || scratch.size() != 2 ||
      llvm::is_contained(get("tile"), 0) ||
      llvm::is_contained(loops.take_front(2), 0))
    return std::nullopt;
  return Plan{Shape(get("tile")),
              {loops[0], loops[1], loops[2], loops[3] != 0},
              {frames[0], frames[1]},
              {scratch[0], scratch[1]}};
}

Demand Demand::of(const Emitter &emitter) {
  Demand demand;
  auto bandwidth = static_cast<double>(emitter.target.dramBytesPerCycle);
  // Sends and receives have no tiles to choose between.
  std::array byUnit = {&demand.load, &demand.store, &demand.matrix,
                       &demand.output, &demand.vector};
  for (const Step &step : emitter.steps) {
    Cost cost = costOf(step.instruction, emitter.target);
    int64_t bytes = cost.dramBytes + encodedSize(step.instruction.body);
    *byUnit[static_cast<size_t>(cost.unit)] += static_cast<double>(cost.cycles);
    demand.bus += static_cast<double>(bytes) / bandwidth;
    // Tables are loaded for the first tile alone.
    const auto *load = std::get_if<Load>(&step.instruction.body);
    demand.instructions += load && load->result.memory == Memory::Table ? 0 : 1;
    demand.serial += static_cast<double>(cost.cycles + cost.latency);
  }
  return demand;
}

void Demand::add(const Demand &other, double times) {
  for (double Demand::*part :
       {&Demand::load, &Demand::store, &Demand::matrix, &Demand::output,
        &Demand::vector, &Demand::bus, &Demand::serial, &Demand::instructions})
    this->*part += other.*part * times;
}

double Demand::overlapped() const {
  return std::max({load, store, matrix, output, vector, bus}) +
         trafficCharge * bus;
}

std::optional<Plan> tile::planGroup(const Graph &graph, const Group &group,
                                    int64_t scratch) {
  if (isa<TransferOp>(group.head()))
    return Plan();
  // A frame's bytes must fit an extent.
  scratch = std::min<int64_t>(scratch, 1 << extentBits);
  return isa<ProductOpInterface>(group.head())
             ? planProduct(graph, group, scratch)
             : planVectorGroup(graph, group, scratch);
}
