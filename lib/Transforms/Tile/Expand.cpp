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

/// A tensor leaves in several messages, the first while the rest is computed.
void tile::emitTransfer(TileWriter &writer) {
  auto op = cast<TransferOp>(writer.group.head());
  Emitter &emitter = writer.emitter;
  // Long enough that a message outlasts the latency of the presets' links.
  constexpr int64_t longestMessage = 8192;
  int64_t receiver = emitter.device, sender = deviceOf(op.getInput());
  View bytes = View::bytes(bytesOf(shapeOf(op), formatOf(op)));
  View remote = bytes.at(writer.viewOf(op));
  emitter.device = sender;
  View source = bytes.at(writer.viewOf(op.getInput()));
  forEachTile(bytes.shape, evenPart(bytes.shape[0], longestMessage),
              [&](const TileBox &part) {
                emitter.device = sender;
                emitter.add(Send{receiver, part.sizes[0],
                                 emitter.address(source.slice(part)),
                                 emitter.address(remote.slice(part))});
                emitter.device = receiver;
                emitter.add(Receive{sender, part.sizes[0],
                                    emitter.address(remote.slice(part))});
              });
}

namespace {
class Expander : public ProgramState {
public:
  explicit Expander(const GroupedModel &model)
      : function(model.function), model(model), emitter(model.target),
        builder(function) {}

  LogicalResult run(ArrayRef<TilePlan> plans) {
    for (auto [group, plan] : llvm::zip(model.groups, plans)) {
      TileWriter writer(model, group, plan, emitter, this);
      emitter.device = deviceOf(group.head());
      enter(group.head());
      loweringOf(group).emit(writer);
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
    const Storage &storage = model.storages[index];
    auto constant = storage.value.getDefiningOp<ConstantOp>();
    // Each device has its own copy of a constant.
    auto [base, isNew] =
        bases.try_emplace({index, constant ? emitter.device : storage.device});
    if (isNew)
      base->second =
          constant ? emitter.constant(packRuns(constant.getTensor()))
                   : emitter.allocate(
                         {storage.address ? Memory::Neuron : Memory::Dram,
                          storage.bytes, storage.device, storage.address});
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

  void countWeights(Value constant, int64_t bytes, Layer &layer) override {
    if (countedWeights.insert(constant).second)
      layer.weightBytes += bytes;
  }

private:
  /// Declares a buffer just before its first use.
  Value declare(size_t index, Location location) {
    values.resize(emitter.buffers.size());
    if (values[index])
      return values[index];
    const VirtualBuffer &buffer = emitter.buffers[index];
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
    const View &view = *model.placeOf(tensor);
    Value buffer = declare(baseOf(view.buffer).buffer, function.getLoc());
    Op::create(builder, function.getLoc(), buffer, view.offset, attributes...);
  }

  template <typename Op>
  void bind(Value tensor, const Port &port) {
    showHost<Op>(tensor, PortAttr::get(builder.getContext(), port),
                 cast<RankedTensorType>(tensor.getType()));
  }

  void build() {
    auto program = Isa::ProgramOp::create(builder, function.getLoc());
    program.setLayerList(layers);
    builder.setInsertionPointToStart(program.getBody());
    for (auto [input, port] :
         llvm::zip(function.getArguments(), getInputPorts(function)))
      bind<Isa::HostWriteOp>(input, port);
    for (const EmittedInstruction &emitted : emitter.emitted) {
      Location location = locations[emitted.instruction.layer];
      Isa::createInstruction(
          builder, location, emitted.instruction,
          llvm::map_to_vector(emitted.buffers, [&](size_t buffer) {
            return declare(buffer, location);
          }));
    }
    for (auto [index, result, port] :
         llvm::enumerate(function.front().getTerminator()->getOperands(),
                         getOutputPorts(function)))
      if (auto complaint =
              function.getResultAttrOfType<StringAttr>(index, checkAttrName))
        showHost<Isa::HostCheckOp>(result, complaint.getValue());
      else
        bind<Isa::HostReadOp>(result, port);
  }

  func::FuncOp function;
  const GroupedModel &model;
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

LogicalResult tile::expand(const GroupedModel &model,
                           ArrayRef<TilePlan> plans) {
  return Expander(model).run(plans);
}
