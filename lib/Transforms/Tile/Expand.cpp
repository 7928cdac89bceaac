#include "Expand.h"

#include "TileWriter.h"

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
  Expander(const GroupedModel &model, Emitter &emitter)
      : function(model.function), model(model), emitter(emitter),
        builder(function) {
    // Lasting regions come first, so that all entry points agree on them.
    int64_t address = 0;
    for (Value input : function.getArguments())
      if (hasRole(stateOf(input), StateRole::Lasting)) {
        size_t index = model.placeOf(input)->buffer;
        int64_t bytes = model.storages[index].bytes;
        bases[{index, 0}] = emitter.allocate({Memory::Dram, bytes, 0, address});
        address += bytes;
      }
  }

  Isa::ProgramOp program;
  /// By DRAM.
  std::map<int64_t, Isa::BufferOp> pools;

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
    if (buffer.isPool)
      pools[model.target.dramOf(buffer.device)] = op;
    return values[index];
  }

  /// Tells the host where a tensor is.
  template <typename Op>
  void showHost(Value tensor, const auto &...attributes) {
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
    program = Isa::ProgramOp::create(builder, function.getLoc());
    program.setLayerList(layers);
    builder.setInsertionPointToStart(program.getBody());
    for (auto [input, port] :
         llvm::zip(function.getArguments(), getInputPorts(function)))
      if (hasRole(stateOf(input), StateRole::Lasting))
        showHost<Isa::LastingOp>(
            input, bytesOf(shapeOf(input), formatOf(input)), port.name);
      else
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
      else if (!result.getDefiningOp<UpdateOp>())
        bind<Isa::HostReadOp>(result, port);
  }

  func::FuncOp function;
  const GroupedModel &model;
  Emitter &emitter;
  OpBuilder builder;
  DenseMap<std::pair<size_t, int64_t>, View> bases;
  llvm::StringMap<int64_t> layerIndices;
  DenseSet<Value> countedWeights;
  std::vector<Layer> layers;
  SmallVector<Location> locations;
  std::vector<Value> values;
};
} // namespace

LogicalResult Expansion::expand(const GroupedModel &model,
                                ArrayRef<TilePlan> plans) {
  target = model.target;
  Emitter emitter(target);
  emitter.pools = std::move(pools);
  Expander expander(model, emitter);
  if (failed(expander.run(plans)))
    return failure();
  pools = std::move(emitter.pools);
  programs.emplace_back(expander.program, expander.pools);
  return success();
}

void Expansion::addConstants() {
  for (auto &[program, buffers] : programs) {
    int64_t lasting = 0;
    for (auto region : program.getOps<Isa::LastingOp>())
      lasting += static_cast<int64_t>(region.getBytes());
    for (const auto &[dram, pool] : pools) {
      auto builder = OpBuilder::atBlockBegin(program.getBody());
      Isa::BufferOp buffer = buffers[dram];
      if (!buffer)
        buffer = Isa::BufferOp::create(builder, program.getLoc(), Memory::Dram,
                                       0, dram, std::nullopt);
      buffer.setSize(pool.bytes.size());
      if (programs.size() > 1) {
        buffer.setAddress(lasting);
        buffer.setDevice(dram);
      }
      builder.setInsertionPointAfter(buffer);
      if (!pool.bytes.empty())
        Isa::DataOp::create(builder, buffer.getLoc(), buffer, 0,
                            ArrayRef(pool.bytes));
    }
  }
}
