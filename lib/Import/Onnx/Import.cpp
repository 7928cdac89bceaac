// From an ONNX file to a module: its inputs, outputs and error messages.
#include "Builder/Bytes.h"
#include "Builder/Model.h"
#include "Onnx/CutAdvice.h"
#include "Onnx/ExternalData.h"
#include "Onnx/FrontCut.h"
#include "Onnx/Scope.h"
#include "Onnx/Tensors.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Import/Onnx.h"
#include "npu/Support/Error.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace npu;
using namespace npu::frontend;

template <typename T>
static T orRefuse(llvm::Expected<T> value) {
  if (!value)
    throw Refusal{toString(value.takeError())};
  return std::move(*value);
}

static onnx::ModelProto parse(StringRef bytes) {
  if (bytes.empty())
    refuse("the file is empty");
  if (bytes.starts_with("version https://git-lfs"))
    refuse("this is a Git LFS pointer, not the model; run `git lfs pull`");
  if (bytes.substr(4, 4) == "TFL3")
    refuse("this is a TFLite model; convert it with tf2onnx, or to TOSA with "
           "tosa-converter-for-tflite");
  if (bytes.starts_with("PK\3\4"))
    refuse("this is a zip archive, such as a PyTorch or Keras checkpoint; "
           "export the model to ONNX");
  if (bytes.size() > INT_MAX)
    refuse("an ONNX file holds at most 2 GiB; save its weights as external "
           "data");
  onnx::ModelProto model;
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !model.has_graph())
    refuse("this is not an ONNX model, or it is truncated or damaged");
  checkNodes(model.graph().node_size());
  return model;
}

static SmallVector<StringRef> outputsOf(const onnx::GraphProto &graph,
                                        const OnnxOptions &options) {
  llvm::StringSet<> known;
  known.insert_range(namesOf(graph.input()));
  for (const onnx::NodeProto &node : graph.node())
    known.insert_range(node.output());
  llvm::SetVector<StringRef> names;
  for (StringRef name : options.outputs) {
    if (!known.contains(name))
      refuse("--outputs names '{0}', which is no tensor of the model; its own "
             "outputs are {1}",
             name, llvm::join(namesOf(graph.output()), ", "));
    names.insert(name);
  }
  if (names.empty())
    names.insert_range(namesOf(graph.output()));
  if (names.empty())
    refuse("the model has no outputs");
  return llvm::to_vector(names);
}

namespace {
class Importer {
public:
  Importer(const onnx::ModelProto &model, const OnnxOptions &options);
  OwningOpRef<ModuleOp> run(MLIRContext *context);

private:
  void chooseValue(const onnx::ValueInfoProto &input,
                   const onnx::TensorProto &byDefault);
  Shape inputShape(const onnx::ValueInfoProto &input) const;
  Expr addInput(ModelBuilder &builder, const onnx::ValueInfoProto &input) const;
  void build(ModelBuilder &builder, ImportState &state) const;
  std::optional<Refusal> freeze(ArrayRef<Port> ports, StringRef tensor);
  std::vector<FrozenInput> inputsLeftOut(func::FuncOp function) const;
  [[noreturn]] void refuseAt(ArrayRef<OrderedNode> path, StringRef cause) const;

  const onnx::ModelProto &model;
  const OnnxOptions &options;
  Functions functions;
  NodeOrder order;
  SupportCheck support;
  /// The graph's inputs, less those that keep their defaults.
  llvm::StringSet<> inputs;
  /// An input's default is the initializer of its name. Old exporters list
  /// every weight as an input.
  llvm::StringMap<const onnx::TensorProto *> defaults;
  /// Values from the calibration data: of inputs that decide a shape or a
  /// branch, and in place of defaults.
  std::map<std::string, HostArray> frozen;
  /// How many of them decide a shape or a branch.
  int64_t decidingInputs = 0;
};
} // namespace

Importer::Importer(const onnx::ModelProto &model, const OnnxOptions &options)
    : model(model), options(options), functions(model),
      order(model.graph().node(), outputsOf(model.graph(), options)),
      support(functions, order) {
  SmallVector<StringRef> names = namesOf(model.graph().input());
  for (StringRef name : names)
    if (!inputs.insert(name).second)
      refuse("two inputs are called '{0}'", name);
  for (const onnx::TensorProto &tensor : model.graph().initializer())
    if (inputs.erase(tensor.name()))
      defaults[tensor.name()] = &tensor;
  for (const onnx::ValueInfoProto &input : model.graph().input())
    if (const onnx::TensorProto *tensor = defaults.lookup(input.name()))
      chooseValue(input, *tensor);
  for (const std::string &name : options.inputs)
    if (!order.uses.contains(name))
      refuse("--inputs names '{0}', which the outputs do not need", name);
  llvm::erase_if(names, [&](StringRef name) { return !inputs.contains(name); });
  for (const auto &[name, shape] : options.shapes)
    if (!inputs.contains(name))
      refuse("--shape names '{0}', but the model's inputs are {1}", name,
             llvm::join(names, ", "));
}

/// An input keeps its default unless --shape names it or the data has it. If
/// the data has one value for it, it is frozen there, since it may be a weight.
void Importer::chooseValue(const onnx::ValueInfoProto &input,
                           const onnx::TensorProto &byDefault) {
  const std::string &name = input.name();
  bool isLone = model.graph().input_size() == 1;
  bool hasShape = options.shapes.contains(name);
  if (!hasShape && !(options.hasData && options.hasData(name, isLone)))
    return;
  inputs.insert(name);
  if (hasShape || !order.uses.contains(name))
    return;
  // The default's shape serves where the input declares none.
  Port port{name,
            hostTypeOf(scalarOf(byDefault.data_type()), name),
            input.type().tensor_type().has_shape()
                ? inputShape(input)
                : Shape(byDefault.dims().begin(), byDefault.dims().end()),
            {}};
  if (checkedCount(port.shape) == 0)
    return;
  if (std::optional<HostArray> value = orRefuse(options.constantValue(port)))
    frozen[name] = std::move(*value);
}

/// -1 if it is free.
static int64_t sizeOf(const onnx::TensorShapeProto::Dimension &dim) {
  return dim.has_dim_value() ? std::max<int64_t>(dim.dim_value(), -1) : -1;
}

Shape Importer::inputShape(const onnx::ValueInfoProto &input) const {
  const auto &type = input.type().tensor_type();
  Shape shape;
  for (const auto &dim : type.shape().dim())
    shape.push_back(sizeOf(dim));
  if (auto given = options.shapes.find(input.name());
      given != options.shapes.end()) {
    if (type.has_shape() && given->second.size() != shape.size())
      refuse("it has {0} axes, but --shape gives {1}", shape.size(),
             given->second.size());
    return given->second;
  }
  if (options.resolveShape && llvm::is_contained(shape, -1))
    return orRefuse(options.resolveShape(input.name(), shape));
  if (!shape.empty() && shape[0] < 0)
    shape[0] = 1;
  if (!type.has_shape() || llvm::is_contained(shape, -1))
    refuse("its shape is not fixed; give it with --shape {0}=1x3x224x224, say",
           input.name());
  return shape;
}

Expr Importer::addInput(ModelBuilder &builder,
                        const onnx::ValueInfoProto &input) const {
  try {
    if (!input.type().has_tensor_type())
      refuse("only tensors are supported");
    if (distributionOf(input.name()))
      refuse("such names are kept for the inputs of random operators");
    int64_t type = input.type().tensor_type().elem_type();
    if (auto found = frozen.find(input.name()); found != frozen.end()) {
      const HostArray &value = found->second;
      if (nameOf(value.type) != scalarOf(type).str())
        refuse("it is {0}, but its default is {1}", scalarOf(type).str(),
               nameOf(value.type));
      return decode(builder.graph(), value.shape, scalarOf(type),
                    llvm::toStringRef(value.bytes));
    }
    return builder.addInput(input.name(), scalarOf(type), inputShape(input));
  } catch (const Refusal &refusal) {
    refuse("input '{0}': {1}", input.name(), refusal.message);
  }
}

void Importer::build(ModelBuilder &builder, ImportState &state) const {
  const onnx::GraphProto &graph = model.graph();
  Scope scope(state, standardOpset(model.opset_import(), 0));
  scope.defineInitializers(graph);
  for (const onnx::ValueInfoProto &input : graph.input())
    if (inputs.contains(input.name()) && order.uses.contains(input.name()))
      scope.define(input.name(), addInput(builder, input));
  Exprs results = scope.run(order);
  for (auto [name, result] : llvm::zip(order.outputs, results))
    builder.addOutput(name, result);
}

/// Freezes the inputs that a tensor is computed from, or says why it cannot.
std::optional<Refusal> Importer::freeze(ArrayRef<Port> ports,
                                        StringRef tensor) {
  for (const Port &port : ports)
    if (distributionOf(port.name))
      return Refusal{llvm::formatv(
          "'{0}' must be a constant, but depends on the random input '{1}'",
          tensor, port.name)};
  for (const Port &port : ports) {
    std::string cause = llvm::formatv(
        "'{0}' must be a constant, but depends on the input '{1}'", tensor,
        port.name);
    if (elementCount(port.shape) > limits::frozenElements)
      return Refusal{cause + ", so a shape or a branch is data-dependent"};
    if (decidingInputs++ == limits::frozenInputs)
      return Refusal{
          llvm::formatv("{0}, which is past the limit of {1} frozen inputs",
                        cause, limits::frozenInputs)};
    if (!options.constantValue)
      return Refusal{cause + "; give --calib data in which that has one value"};
    std::optional<HostArray> value = orRefuse(options.constantValue(port));
    if (!value)
      return Refusal{cause + ", which varies between calibration samples"};
    frozen[port.name] = std::move(*value);
  }
  return std::nullopt;
}

/// The model's inputs that are not the function's, so that a run can check the
/// data that it is given for them.
std::vector<FrozenInput> Importer::inputsLeftOut(func::FuncOp function) const {
  llvm::StringSet<> arguments;
  for (const Port &port : getInputPorts(function))
    arguments.insert(port.name);
  std::vector<FrozenInput> result;
  for (const onnx::ValueInfoProto &input : model.graph().input()) {
    const std::string &name = input.name();
    if (arguments.contains(name))
      continue;
    const onnx::TensorProto *byDefault = defaults.lookup(name);
    if (auto found = frozen.find(name); found != frozen.end())
      result.push_back(byDefault ? FrozenInput::compact(name, found->second)
                                 : FrozenInput{name, found->second});
    else if (!inputs.contains(name) && order.uses.contains(name))
      result.push_back(
          FrozenInput::compact(name, readHostArray(*byDefault, options)));
    else
      result.push_back(FrozenInput::unused(name));
  }
  return result;
}

/// Adds the node at fault, and how to cut the graph to leave it out.
void Importer::refuseAt(ArrayRef<OrderedNode> path, StringRef cause) const {
  std::string message;
  if (!path.empty())
    message = llvm::formatv("node '{0}' ({1})", path.back().name,
                            operatorName(*path.back().node));
  if (path.size() > 1)
    message += llvm::formatv(" in '{0}'", path.front().name);
  message += (path.empty() ? "" : ": ") + cause.str();
  auto isRefused = [&](const OrderedNode &step) {
    return !support.isSupported(step) ||
           (!path.empty() && step.node == path.front().node);
  };
  throw Refusal{message + adviseCut(model.graph(), order, inputs, isRefused)};
}

OwningOpRef<ModuleOp> Importer::run(MLIRContext *context) {
  try {
    support.check();
  } catch (const Refusal &refusal) {
    refuseAt({}, refusal.message);
  }
  // Each round but the last ends by freezing an input.
  while (true) {
    ModelBuilder builder(context);
    builder.graph().hasFreeSizes = options.hasFreeSizes;
    ImportState state{builder, functions, options, model.graph().node_size()};
    try {
      build(builder, state);
    } catch (const NeedsConstant &need) {
      if (auto refusal = freeze(builder.inputsOf(need.value), need.tensor))
        refuseAt(state.path, refusal->message);
      continue;
    } catch (const Refusal &refusal) {
      if (state.path.empty())
        throw;
      refuseAt(state.path, refusal.message);
    }
    if (state.droppedRoundings > 0)
      emitWarning(UnknownLoc::get(context))
          << "dropped the model's own rounding of " << state.droppedRoundings
          << (state.droppedRoundings == 1 ? " tensor" : " tensors")
          << " before products, so accuracy is against the model without it; "
             "--keep-rounding keeps it";
    OwningOpRef<ModuleOp> module = builder.finish();
    setFrozenInputs(*module,
                    inputsLeftOut(*module->getOps<func::FuncOp>().begin()));
    return module;
  }
}

OwningOpRef<ModuleOp> npu::importOnnx(llvm::MemoryBufferRef model,
                                      const OnnxOptions &options,
                                      MLIRContext *context) {
  context->loadDialect<NpuDialect, func::FuncDialect>();
  try {
    onnx::ModelProto proto = parse(model.getBuffer());
    for (const std::string &name :
         cutFront(*proto.mutable_graph(), options.inputs))
      emitWarning(UnknownLoc::get(context))
          << "the model gives no type for '" << name
          << "', so --inputs takes it for float32";
    OwningOpRef<ModuleOp> module = Importer(proto, options).run(context);
    return succeeded(verify(*module)) ? std::move(module) : nullptr;
  } catch (const Refusal &refusal) {
    emitError(UnknownLoc::get(context))
        << model.getBufferIdentifier() << ": " << refusal.message;
    return nullptr;
  }
}

llvm::Expected<Signature> npu::readSignature(llvm::MemoryBufferRef model) {
  try {
    onnx::ModelProto proto = parse(model.getBuffer());
    const onnx::GraphProto &graph = proto.graph();
    llvm::StringSet<> defaults;
    defaults.insert_range(namesOf(graph.initializer()));
    Signature signature;
    for (const onnx::ValueInfoProto &input : graph.input()) {
      DeclaredInput &own = signature.inputs.emplace_back(input.name());
      own.hasDefault = defaults.contains(own.name);
      for (const auto &dim : input.type().tensor_type().shape().dim()) {
        own.shape.push_back(sizeOf(dim));
        own.dims.push_back(dim.dim_param());
      }
    }
    for (const onnx::ValueInfoProto &output : graph.output()) {
      signature.outputs.push_back(output.name());
      int type = output.type().tensor_type().elem_type();
      signature.hasByteOutputs &=
          type == onnx::TensorProto::INT8 || type == onnx::TensorProto::UINT8;
    }
    return signature;
  } catch (const Refusal &refusal) {
    return makeError("{0}: {1}", model.getBufferIdentifier(), refusal.message);
  }
}

llvm::Expected<std::vector<std::string>>
npu::listExternalData(llvm::MemoryBufferRef model) {
  StringRef path = model.getBufferIdentifier();
  try {
    std::set<std::string> files = externalFiles(parse(model.getBuffer()), path);
    return std::vector(files.begin(), files.end());
  } catch (const Refusal &refusal) {
    return makeError("{0}: {1}", path, refusal.message);
  }
}
