#include "npu/Dialect/Npu/Model.h"
#include "npu/Dialect/Npu/Limits.h"
#include "npu/Numerics/Permutation.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace npu;

static LogicalResult verifySize(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor || !tensor.hasStaticShape())
    return success();
  uint64_t count = 1;
  for (uint64_t size : tensor.getShape())
    count = llvm::SaturatingMultiply(count, size);
  if (count <= maxTensorElements)
    return success();
  return emitError(value.getLoc()) << tensor << " is past the limit of "
                                   << maxTensorElements << " elements";
}

static LogicalResult verifyPort(func::FuncOp model, Type type, PortAttr port) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = getElementTypeOrSelf(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getNumElements() == 0 ||
      !(element.isF32() || element.isSignlessInteger(32) ||
        isa<FixedType, PowerType>(element)))
    return model.emitError() << "expected static, non-empty tensors of the npu "
                                "dialect as inputs and outputs, got "
                             << type;
  if (port && elementCount(port.getShape()) != tensor.getNumElements())
    return model.emitError() << port << " does not fit " << type;
  return success();
}

bool npu::isPlanned(ModuleOp module) {
  auto stopAtPlanned = [](Operation *op) {
    return op->hasTrait<Planned>() ? WalkResult::interrupt()
                                   : WalkResult::advance();
  };
  return module.walk<WalkOrder::PreOrder>(stopAtPlanned).wasInterrupted();
}

FailureOr<func::FuncOp> npu::getModel(ModuleOp module) {
  auto functions = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions))
    return module.emitError() << "expected one function of npu operators, got "
                              << llvm::range_size(functions);
  func::FuncOp model = *functions.begin();
  if (!model.getBody().hasOneBlock())
    return model.emitError("expected a function of one block");
  for (Operation &op : model.front())
    if (!isa_and_present<NpuDialect>(op.getDialect()) &&
        !isa<func::ReturnOp>(op))
      return op.emitOpError("is not an operator of the npu dialect");
  if (isPlanned(module))
    return model.emitError("expected a model from before --npu-plan");
  SmallVector<Value> values(model.getArguments());
  for (Operation &op : model.front())
    llvm::append_range(values, op.getResults());
  if (llvm::any_of(values,
                   [](Value value) { return failed(verifySize(value)); }))
    return failure();
  for (auto [n, type] : llvm::enumerate(model.getArgumentTypes()))
    if (failed(verifyPort(model, type,
                          model.getArgAttrOfType<PortAttr>(n, portAttrName))))
      return failure();
  for (auto [n, type] : llvm::enumerate(model.getResultTypes()))
    if (failed(verifyPort(
            model, type, model.getResultAttrOfType<PortAttr>(n, portAttrName))))
      return failure();
  return model;
}

LogicalResult npu::withModel(
    ModuleOp module,
    function_ref<LogicalResult(func::FuncOp, const Target &)> action) {
  for (ModuleOp entry : entriesOf(module)) {
    if (isPlanned(entry))
      continue;
    FailureOr<func::FuncOp> model = getModel(entry);
    if (failed(model))
      return failure();
    FailureOr<Target> target = getTarget(entry);
    if (failed(target) || failed(action(*model, *target)))
      return failure();
  }
  return success();
}

SmallVector<ModuleOp> npu::entriesOf(ModuleOp module) {
  Block &body = *module.getBody();
  if (body.empty() || !llvm::all_of(body, llvm::IsaPred<ModuleOp>))
    return {module};
  return llvm::to_vector(module.getOps<ModuleOp>());
}

StateAttr npu::stateOf(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return nullptr;
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
      .getArgAttrOfType<StateAttr>(argument.getArgNumber(), stateAttrName);
}

StateAttr npu::stateOf(OpOperand &use) {
  auto end = dyn_cast<func::ReturnOp>(use.getOwner());
  if (!end)
    return nullptr;
  return end.getParentOp().getResultAttrOfType<StateAttr>(
      use.getOperandNumber(), stateAttrName);
}

Port npu::plainPort(const Twine &name, Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return {name.str(),
          tensor.getElementType().isInteger() ? HostType::Int32
                                              : HostType::Float32,
          Shape(tensor.getShape()), identityOrder(tensor.getRank())};
}

static Port portOf(PortAttr attr, Type type, const Twine &defaultName) {
  return attr ? attr.getPort() : plainPort(defaultName, type);
}

std::vector<Port> npu::getInputPorts(func::FuncOp model) {
  std::vector<Port> ports;
  for (auto [n, type] : llvm::enumerate(model.getArgumentTypes()))
    ports.push_back(portOf(model.getArgAttrOfType<PortAttr>(n, portAttrName),
                           type, "input" + Twine(n)));
  return ports;
}

std::vector<Port> npu::getOutputPorts(func::FuncOp model) {
  std::vector<Port> ports;
  for (auto [n, type] : llvm::enumerate(model.getResultTypes()))
    ports.push_back(portOf(model.getResultAttrOfType<PortAttr>(n, portAttrName),
                           type, "output" + Twine(n)));
  return ports;
}

void npu::appendResults(func::FuncOp model, ArrayRef<NewResult> results) {
  SmallVector<DictionaryAttr> attributes;
  model.getAllResultAttrs(attributes);
  auto end = cast<func::ReturnOp>(model.front().getTerminator());
  for (auto [value, attribute] : results) {
    end.getOperandsMutable().append(value);
    attributes.push_back(DictionaryAttr::get(model.getContext(), attribute));
  }
  model.setType(FunctionType::get(model.getContext(), model.getArgumentTypes(),
                                  end.getOperandTypes()));
  model.setAllResultAttrs(attributes);
}

/// The module's array of attributes, as what each of them holds.
template <typename Attr>
static auto getList(ModuleOp module, StringRef name, auto unpack) {
  std::vector<decltype(std::invoke(unpack, Attr()))> items;
  if (auto array = module->getAttrOfType<ArrayAttr>(name))
    for (Attr item : array.getAsRange<Attr>())
      items.push_back(std::invoke(unpack, item));
  return items;
}

template <typename Attr>
static void setList(ModuleOp module, StringRef name, const auto &items) {
  SmallVector<Attribute> array;
  for (const auto &item : items)
    array.push_back(Attr::get(module.getContext(), item));
  if (!array.empty())
    module->setAttr(name, ArrayAttr::get(module.getContext(), array));
}

std::vector<FrozenInput> npu::getFrozenInputs(ModuleOp module) {
  return getList<FrozenAttr>(module, frozenAttrName, &FrozenAttr::getInput);
}

void npu::setFrozenInputs(ModuleOp module, ArrayRef<FrozenInput> inputs) {
  setList<FrozenAttr>(module, frozenAttrName, inputs);
}

EntryPoint npu::getEntryPoint(ModuleOp module) {
  auto entry = module->getAttrOfType<EntryAttr>(entryAttrName);
  return entry ? entry.getEntry() : EntryPoint();
}

std::vector<EntryPoint> npu::getPlannedEntries(ModuleOp module) {
  return getList<EntryAttr>(module, entriesAttrName, &EntryAttr::getEntry);
}

std::vector<Tolerance> npu::getTolerances(ModuleOp module) {
  return getList<ToleranceAttr>(module, tolerancesAttrName,
                                &ToleranceAttr::getTolerance);
}

void npu::setTolerances(ModuleOp module, ArrayRef<Tolerance> tolerances) {
  setList<ToleranceAttr>(module, tolerancesAttrName, tolerances);
}

FailureOr<Target> npu::getTarget(ModuleOp module) {
  if (auto target = module->getAttrOfType<TargetAttr>(targetAttrName))
    return target.getValue();
  auto yaml = module->getAttrOfType<StringAttr>(targetAttrName);
  if (!yaml)
    return Target();
  llvm::Expected<Target> target = Target::parse(yaml, targetAttrName);
  if (!target)
    return module.emitError(toString(target.takeError()));
  return std::move(*target);
}

void npu::setTarget(ModuleOp module, const Target &target) {
  module->setAttr(targetAttrName, TargetAttr::get(module.getContext(), target));
}

int64_t npu::deviceOf(Operation *op) {
  auto device = op->getAttrOfType<IntegerAttr>(deviceAttrName);
  return device ? device.getValue().getSExtValue() : 0;
}

int64_t npu::deviceOf(Value value) {
  Operation *op = value.getDefiningOp();
  return op ? deviceOf(op) : 0;
}
