#include "Expand.h"

#include "TileWriter.h"
#include "npu/Dialect/Isa/Isa.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace npu;
using namespace npu::tile;

static std::vector<uint8_t> packRuns(const Tensor &tensor) {
  std::vector<uint8_t> bytes(bytesOf(tensor.shape, tensor.format));
  int64_t length = tensor.shape.empty() ? 1 : tensor.shape.back();
  int64_t stride = bytesOf(length, tensor.format);
  for (int64_t run = 0; run * stride < std::ssize(bytes); ++run)
    pack(tensor.format, ArrayRef(tensor.words).slice(run * length, length),
         &bytes[run * stride]);
  return bytes;
}

namespace {
class Expander : public Surroundings {
public:
  Expander(func::FuncOp model, const Graph &graph)
      : model(model), graph(graph), emitter(graph.target), builder(model) {}

  LogicalResult run(ArrayRef<Plan> plans) {
    for (auto [group, plan] : llvm::zip(graph.groups, plans)) {
      TileWriter writer(graph, group, plan, emitter, this);
      emitter.device = deviceOf(group.head());
      enter(group.head());
      if (auto transfer = dyn_cast<TransferOp>(group.head()))
        emitTransfer(writer, transfer);
      else if (isa<ProductOpInterface>(group.head()))
        emitProduct(writer);
      else
        emitVectorGroup(writer);
      if (emitter.isFull())
        return reportInstructions(group.head());
      if (writer.used.outer > plan.frames.outer ||
          writer.used.inner > plan.frames.inner)
        return group.head()->emitOpError()
               << "has an invalid plan: its tiles need frames of "
               << writer.used.outer << " and " << writer.used.inner << " bytes";
    }
    build();
    return success();
  }

  View baseOf(size_t index) override {
    const Root &root = graph.roots[index];
    auto constant = root.value.getDefiningOp<ConstantOp>();
    // Each device has its own copy of a constant.
    auto [base, isNew] =
        bases.try_emplace({index, constant ? emitter.device : root.device});
    if (isNew)
      base->second =
          constant
              ? emitter.constant(packRuns(constant.getTensor()))
              : emitter.allocate({root.address ? Memory::Neuron : Memory::Dram,
                                  root.bytes, root.device, root.address});
    return base->second;
  }

  Layer &enter(Operation *op) override {
    StringRef name = layerName(op);
    auto [entry, isNew] = layerIndices.try_emplace(name, std::ssize(layers));
    if (isNew) {
      layers.push_back({name.str()});
      locations.push_back(op->getLoc());
    }
    emitter.layer = entry->second;
    return layers[entry->second];
  }

  void countWeights(Value constant, Layer &layer) override {
    if (countedWeights.insert(constant).second)
      layer.weightBytes +=
          bytesOf(elementCount(shapeOf(constant)), formatOf(constant));
  }

private:
  /// A tensor leaves in several messages, the first while the rest is computed.
  void emitTransfer(TileWriter &writer, TransferOp op) {
    constexpr int64_t longestMessage = 8192;
    int64_t receiver = emitter.device, sender = deviceOf(op.getInput());
    View bytes = View::bytes(bytesOf(shapeOf(op), formatOf(op)));
    View remote = bytes.at(writer.viewOf(op));
    emitter.device = sender;
    View source = bytes.at(writer.viewOf(op.getInput()));
    forEachTile(bytes.shape, evenPart(bytes.shape[0], longestMessage),
                [&](const Box &part) {
                  emitter.device = sender;
                  emitter.add(Send{receiver, part.sizes[0],
                                   emitter.address(source.slice(part)),
                                   emitter.address(remote.slice(part))});
                  emitter.device = receiver;
                  emitter.add(Receive{sender, part.sizes[0],
                                      emitter.address(remote.slice(part))});
                });
  }

  /// Declares a buffer just before its first use.
  Value declare(size_t index, Location location) {
    values.resize(emitter.buffers.size());
    if (values[index])
      return values[index];
    const Buffer &buffer = emitter.buffers[index];
    auto op = Isa::BufferOp::create(builder, location, buffer.memory,
                                    buffer.size, buffer.device, buffer.address);
    if (buffer.within)
      op.setWithin(ArrayRef(*buffer.within));
    values[index] = op;
    if (!buffer.data.empty())
      Isa::DataOp::create(builder, location, values[index], 0,
                          ArrayRef(buffer.data));
    return values[index];
  }

  /// Tells the host where a tensor is.
  template <typename Op>
  void showHost(Value tensor, auto... attributes) {
    const View &view = *graph.placeOf(tensor);
    Value buffer = declare(baseOf(view.buffer).buffer, model.getLoc());
    Op::create(builder, model.getLoc(), buffer, view.offset, attributes...);
  }

  template <typename Op>
  void bind(Value tensor, const Port &port) {
    showHost<Op>(tensor, PortAttr::get(builder.getContext(), port),
                 cast<RankedTensorType>(tensor.getType()));
  }

  void build() {
    auto program = Isa::ProgramOp::create(builder, model.getLoc());
    program.setLayerList(layers);
    builder.setInsertionPointToStart(program.getBody());
    for (auto [input, port] :
         llvm::zip(model.getArguments(), getInputPorts(model)))
      bind<Isa::HostWriteOp>(input, port);
    for (const Step &step : emitter.steps) {
      Location location = locations[step.instruction.layer];
      Isa::createInstruction(
          builder, location, step.instruction,
          llvm::map_to_vector(step.buffers, [&](size_t buffer) {
            return declare(buffer, location);
          }));
    }
    for (auto [index, result, port] :
         llvm::enumerate(model.front().getTerminator()->getOperands(),
                         getOutputPorts(model)))
      if (auto complaint =
              model.getResultAttrOfType<StringAttr>(index, checkAttrName))
        showHost<Isa::HostCheckOp>(result, complaint.getValue());
      else
        bind<Isa::HostReadOp>(result, port);
  }

  func::FuncOp model;
  const Graph &graph;
  Emitter emitter;
  OpBuilder builder;
  DenseMap<std::pair<size_t, int64_t>, View> bases;
  llvm::StringMap<int64_t> layerIndices;
  DenseSet<Value> countedWeights;
  std::vector<Layer> layers;
  SmallVector<Location> locations;
  std::vector<Value> values;
};
} // namespace

LogicalResult tile::expand(func::FuncOp model, const Graph &graph,
                           ArrayRef<Plan> plans) {
  return Expander(model, graph).run(plans);
}
