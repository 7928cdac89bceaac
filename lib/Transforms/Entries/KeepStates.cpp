// --npu-keep-states: the ports of a state become a lasting region.
#include "Graph.h"

#include "npu/Numerics/Permutation.h"

#include "llvm/ADT/BitVector.h"

namespace npu {
#define GEN_PASS_DEF_KEEPSTATES
#include "npu/Passes/Entries.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;
using namespace npu::entries;

static constexpr StringLiteral lengthName = "cache length";

static Shape deviceShapeOf(const Port &port) {
  return permuted(port.shape, port.permutation);
}

namespace {
class StateKeeper {
public:
  explicit StateKeeper(func::FuncOp model)
      : model(model), module(model->getParentOfType<ModuleOp>()),
        cache(getEntryPoint(module).cache), end(model.front().getTerminator()),
        inputs(getInputPorts(model)), outputs(getOutputPorts(model)),
        builder(model.getContext()), origin(model.getLoc()) {}

  LogicalResult run();

private:
  void enter(StringRef layer) {
    origin = Origin(NameLoc::get(builder.getStringAttr(layer)));
  }
  RankedTensorType typeOf(ArrayRef<int64_t> shape, const Format &format) {
    return tensorType(model.getContext(), shape, format);
  }
  Value reshape(Value value, ArrayRef<int64_t> shape) {
    return origin.create<ReshapeOp>(builder, typeOf(shape, formatOf(value)),
                                    value);
  }
  Value emit(VectorOp kind, ValueRange operands, const Format &format) {
    return origin.create<ElementwiseOp>(
        builder, typeOf(shapeOf(operands[0]), format), kind, operands, nullptr);
  }
  Value integers(std::vector<Word> words) {
    Shape shape = {std::ssize(words)};
    return origin.create<ConstantOp>(
        builder, Tensor{shape, Format::int32(), std::move(words)});
  }

  Value addRegion(StringRef name, RankedTensorType type);
  void addUpdate(Value region, Value rows, Value indices);
  void addLength();
  void make(BlockArgument argument, const Port &port, StateRole role);
  LogicalResult keep(BlockArgument argument, const Port &port, StateAttr state);
  void keepTolerances();

  func::FuncOp model;
  ModuleOp module;
  std::optional<CacheUse> cache;
  Operation *end;
  /// As they were at first.
  std::vector<Port> inputs, outputs;
  OpBuilder builder;
  Origin origin;
  /// The tokens in the cache, and the places of the new ones.
  Value length, places;
};
} // namespace

Value StateKeeper::addRegion(StringRef name, RankedTensorType type) {
  NamedAttrList attributes;
  attributes.set(portAttrName,
                 PortAttr::get(model.getContext(), plainPort(name, type)));
  attributes.set(stateAttrName,
                 builder.getAttr<StateAttr>(StateRole::Lasting, nullptr, 0));
  std::ignore = model.insertArgument(
      model.getNumArguments(), type,
      attributes.getDictionary(model.getContext()), origin.location);
  return model.getArguments().back();
}

void StateKeeper::addUpdate(Value region, Value rows, Value indices) {
  Value updated =
      origin.create<UpdateOp>(builder, region.getType(), region, rows, indices);
  auto port = model.getArgAttrOfType<PortAttr>(
      cast<BlockArgument>(region).getArgNumber(), portAttrName);
  appendResults(model, NewResult{updated, {portAttrName, port}});
  model.setResultAttr(
      model.getNumResults() - 1, stateAttrName,
      builder.getAttr<StateAttr>(StateRole::Lasting, port.getLabel(), 0));
}

void StateKeeper::addLength() {
  enter(lengthName);
  Format whole = Format::int32();
  Value region = addRegion(lengthName, typeOf({1, 1, 1}, whole));
  length = emit(VectorOp::Copy, reshape(region, {1}), whole);
  auto tokens = static_cast<Word>(cache->tokens);
  auto offsets = llvm::to_vector(llvm::seq(tokens));
  places = emit(VectorOp::Add,
                {integers({offsets.begin(), offsets.end()}), length}, whole);
  auto most =
      static_cast<Word>(std::min(cache->held, cache->capacity - cache->tokens));
  Value next = emit(VectorOp::Add, {length, integers({tokens})}, whole);
  Value fits = emit(VectorOp::LessEqual, {length, integers({most})}, whole);
  next = origin.create<RequireOp>(builder, next.getType(), next, fits,
                                  "the cache is too long for this entry point");
  addUpdate(region, reshape(next, {1, 1, 1}), integers({0}));
}

/// Computes a mask or the positions from the cache's length.
void StateKeeper::make(BlockArgument argument, const Port &port,
                       StateRole role) {
  // Each element's place along the port's last axis. A new token is below any
  // length.
  HostArray counted = madeInput({port.name, HostType::Int32, port.shape, {}},
                                StateRole::Positions, 0, cache->tokens);
  std::vector<Word> words =
      cantFail(toDevice(port, Codec(Format::int32()), counted));
  bool isMask = role == StateRole::Mask;
  for (Word &word : words)
    word = isMask && word >= cache->held ? -1 : word;
  Value made = emit(isMask ? VectorOp::Less : VectorOp::Add,
                    {integers(std::move(words)), length}, Format::int32());
  if (formatOf(argument) != Format::int32())
    made = emit(VectorOp::Copy, made, formatOf(argument));
  argument.replaceAllUsesWith(reshape(made, shapeOf(argument)));
}

LogicalResult StateKeeper::keep(BlockArgument argument, const Port &port,
                                StateAttr state) {
  MutableArrayRef<OpOperand> results =
      end->getOpOperands().take_front(outputs.size());
  OpOperand *result = llvm::find_if(results, [&](OpOperand &use) {
    return stateOf(use) && stateOf(use).getInput() == port.name;
  });
  if (result == results.end())
    return model.emitError()
           << "no result goes back to the state '" << port.name << "'";
  unsigned number = result->getOperandNumber();
  const Port &next = outputs[number];

  // As [tables, rows, elements of a row]. A carried state is one row.
  bool grows = state.getRole() == StateRole::Cache;
  Shape shape = deviceShapeOf(port), whole = shape, expected = port.shape,
        table = {1, 1, elementCount(shape)};
  if (grows && state.getAxis() < shape.size()) {
    size_t axis = inverted(port.permutation)[state.getAxis()];
    whole[axis] = cache->capacity;
    table = {elementCount(ArrayRef(shape).take_front(axis)), cache->capacity,
             elementCount(ArrayRef(shape).drop_front(axis + 1))};
    expected[state.getAxis()] = cache->tokens;
  }
  Format format = formatOf(argument);
  if (next.shape != expected || format.isPower())
    return model.emitError()
           << "the result '" << next.name << "' does not suit the state '"
           << port.name << "'";
  Value region = addRegion(port.name, typeOf(table, format));

  // Each side stays beside the operators that it serves, so that nothing waits.
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(end);
  for (Operation *user : argument.getUsers())
    if (user->isBeforeInBlock(&*builder.getInsertionPoint()))
      builder.setInsertionPoint(user);
  Value held = origin.create<SliceOp>(
      builder, typeOf(shape, format), reshape(region, whole),
      Shape(shape.size(), 0), Shape(shape.size(), 1));
  argument.replaceAllUsesWith(reshape(held, shapeOf(argument)));

  Value rows = end->getOperand(number);
  builder.setInsertionPoint(
      rows.getDefiningOp() ? rows.getDefiningOp()->getNextNode() : end);
  if (formatOf(rows) != format)
    rows = emit(VectorOp::Copy, rows, format);
  if (next.permutation != port.permutation)
    rows = origin.create<TransposeOp>(
        builder, typeOf(permuted(next.shape, port.permutation), format),
        reshape(rows, deviceShapeOf(next)),
        permuted(inverted(next.permutation), port.permutation));
  table[1] = grows ? cache->tokens : 1;
  rows = reshape(rows, table);
  addUpdate(region, rows, grows ? places : integers({0}));
  return success();
}

/// What saturated an input now saturates the layer that stores the state.
void StateKeeper::keepTolerances() {
  std::vector<Tolerance> tolerances = getTolerances(module);
  for (auto [argument, port] : llvm::zip(model.getArguments(), inputs)) {
    auto own = llvm::find_if(tolerances, [&](const Tolerance &tolerance) {
      return tolerance.isInput && tolerance.name == port.name;
    });
    if (!stateOf(argument) || own == tolerances.end())
      continue;
    Codec codec(formatOf(argument));
    if (hasRole(stateOf(argument), StateRole::Carried) &&
        formatOf(argument).isFixed())
      *own = {
          port.name,
          /*isInput=*/false,
          codec.lowest(),
          codec.highest(),
          {llvm::sum_of(own->harms) / static_cast<float>(own->harms.size())}};
    else
      tolerances.erase(own);
  }
  module->removeAttr(tolerancesAttrName);
  setTolerances(module, tolerances);
}

LogicalResult StateKeeper::run() {
  keepTolerances();
  builder.setInsertionPointToStart(&model.front());
  if (cache)
    addLength();
  for (auto [n, port] : llvm::enumerate(inputs)) {
    BlockArgument argument = model.getArgument(n);
    StateAttr state = stateOf(argument);
    if (!state)
      continue;
    enter(port.name);
    StateRole role = state.getRole();
    if (role != StateRole::Carried && !cache)
      return model.emitError() << "the state '" << port.name
                               << "' needs an npu.entry that has a cache";
    if (role == StateRole::Mask || role == StateRole::Positions)
      make(argument, port, role);
    else if (failed(keep(argument, port, state)))
      return failure();
  }

  llvm::BitVector arguments(model.getNumArguments()),
      results(model.getNumResults());
  for (unsigned n : llvm::seq(inputs.size()))
    arguments[n] = stateOf(model.getArgument(n)) != nullptr;
  for (unsigned n : llvm::seq(outputs.size()))
    results[n] = stateOf(end->getOpOperand(n)) != nullptr;
  end->eraseOperands(results);
  return failure(failed(model.eraseArguments(arguments)) ||
                 failed(model.eraseResults(results)));
}

LogicalResult npu::keepStates(func::FuncOp model, const Target &target) {
  auto states = llvm::map_range(model.getArguments(),
                                [](Value value) { return stateOf(value); });
  if (llvm::none_of(states, std::identity()) ||
      llvm::any_of(states, [](StateAttr state) {
        return hasRole(state, StateRole::Lasting);
      }))
    return success();
  if (target.devices > 1)
    return emitError(model->getParentOp()->getLoc())
           << "a state can stay on one device only, and the target has "
           << target.devices
           << "; give its inputs in the calibration data, and feed them back "
              "with npu-run --state";
  return StateKeeper(model).run();
}

namespace {
struct KeepStates : npu::impl::KeepStatesBase<KeepStates> {
  void runOnOperation() override {
    if (failed(withModel(getOperation(), keepStates)))
      signalPassFailure();
  }
};
} // namespace
