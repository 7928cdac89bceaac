// From an ONNX file to a module: its inputs, outputs and error messages.
#include "Builder/Model.h"
#include "Onnx/Scope.h"
#include "Onnx/Tensors.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Import/Onnx.h"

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
  Shape inputShape(const onnx::ValueInfoProto &input) const;
  Expr addInput(ModelBuilder &builder, const onnx::ValueInfoProto &input) const;
  void build(ModelBuilder &builder, Session &session) const;
  std::optional<Refusal> freeze(ArrayRef<Port> ports, StringRef tensor);
  [[noreturn]] void refuseAt(ArrayRef<Step> path, StringRef cause) const;

  const onnx::ModelProto &model;
  const OnnxOptions &options;
  Functions functions;
  Plan plan;
  Survey survey;
  /// The graph's inputs, less the initializers that old models list there.
  llvm::StringSet<> inputs;
  std::map<std::string, HostArray> frozen;
};
} // namespace

Importer::Importer(const onnx::ModelProto &model, const OnnxOptions &options)
    : model(model), options(options), functions(model),
      plan(model.graph().node(), outputsOf(model.graph(), options)),
      survey(functions, plan) {
  SmallVector<StringRef> names = namesOf(model.graph().input());
  for (StringRef name : names)
    if (!inputs.insert(name).second)
      refuse("two inputs are called '{0}'", name);
  for (StringRef name : namesOf(model.graph().initializer()))
    inputs.erase(name);
  llvm::erase_if(names, [&](StringRef name) { return !inputs.contains(name); });
  for (const auto &[name, shape] : options.shapes)
    if (!inputs.contains(name))
      refuse("--shape names '{0}', but the model's inputs are {1}", name,
             llvm::join(names, ", "));
}

Shape Importer::inputShape(const onnx::ValueInfoProto &input) const {
  const auto &type = input.type().tensor_type();
  Shape shape;
  for (const auto &dim : type.shape().dim())
    shape.push_back(dim.has_dim_value() ? std::max<int64_t>(dim.dim_value(), -1)
                                        : -1);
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
    int64_t type = input.type().tensor_type().elem_type();
    if (auto value = frozen.find(input.name()); value != frozen.end()) {
      std::vector<double> values = value->second.values<double>();
      return builder.graph().tabulate(
          value->second.shape, scalarOf(type),
          [&](int64_t index) { return values[index]; });
    }
    return builder.addInput(input.name(), scalarOf(type), inputShape(input));
  } catch (const Refusal &refusal) {
    refuse("input '{0}': {1}", input.name(), refusal.message);
  }
}

void Importer::build(ModelBuilder &builder, Session &session) const {
  const onnx::GraphProto &graph = model.graph();
  Scope scope(session, standardOpset(model.opset_import(), 0));
  if (scope.opset() == 0)
    refuse("the model does not say which opset it uses");
  scope.defineInitializers(graph);
  for (const onnx::ValueInfoProto &input : graph.input())
    if (inputs.contains(input.name()) && plan.uses.contains(input.name()))
      scope.define(input.name(), addInput(builder, input));
  Exprs results = scope.run(plan);
  for (auto [name, result] : llvm::zip(plan.outputs, results))
    builder.addOutput(name, result);
}

/// Freezes the inputs that a tensor is computed from, or says why it cannot.
std::optional<Refusal> Importer::freeze(ArrayRef<Port> ports,
                                        StringRef tensor) {
  for (const Port &port : ports) {
    std::string cause = llvm::formatv(
        "'{0}' must be a constant, but depends on the input '{1}'", tensor,
        port.name);
    if (elementCount(port.shape) > limits::frozenElements)
      return Refusal{cause + ", so a shape or a branch is data-dependent"};
    if (std::ssize(frozen) == limits::frozenInputs)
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

/// Quotes a model's own names where need be, so that they are safe to paste.
static std::string shellWord(StringRef text) {
  if (llvm::all_of(text, [](char c) {
        return llvm::isAlnum(c) || StringRef("_-+.,/:").contains(c);
      }))
    return text.str();
  return "'" + llvm::join(llvm::split(text, '\''), R"('\'')") + "'";
}

/// Adds the node at fault, and the outputs of the graph before it.
void Importer::refuseAt(ArrayRef<Step> path, StringRef cause) const {
  std::string message;
  if (!path.empty())
    message = llvm::formatv("node '{0}' ({1})", path.back().name,
                            operatorName(*path.back().node));
  if (path.size() > 1)
    message += llvm::formatv(" in '{0}'", path.front().name);
  message += (path.empty() ? "" : ": ") + cause.str();
  SmallVector<StringRef> cut = plan.cutBefore(
      [&](const Step &step) {
        return !survey.isSupported(step) ||
               (!path.empty() && step.node == path.front().node);
      },
      inputs);
  if (!cut.empty())
    message += "; to compile the graph up to there, pass --outputs " +
               shellWord(llvm::join(cut, ","));
  throw Refusal{message};
}

OwningOpRef<ModuleOp> Importer::run(MLIRContext *context) {
  try {
    survey.check();
  } catch (const Refusal &refusal) {
    refuseAt({}, refusal.message);
  }
  // Each round but the last ends by freezing an input.
  while (true) {
    ModelBuilder builder(context);
    Session session{builder.graph(), functions, options,
                    model.graph().node_size()};
    try {
      build(builder, session);
    } catch (const NeedsConstant &need) {
      if (auto refusal = freeze(builder.inputsOf(need.value), need.tensor))
        refuseAt(session.path, refusal->message);
      continue;
    } catch (const Refusal &refusal) {
      if (session.path.empty())
        throw;
      refuseAt(session.path, refusal.message);
    }
    OwningOpRef<ModuleOp> module = builder.finish();
    SmallVector<FrozenInput, 2> values;
    for (const auto &[name, value] : frozen)
      values.push_back({name, value});
    setFrozenInputs(*module, values);
    return module;
  }
}

OwningOpRef<ModuleOp> npu::importOnnx(llvm::MemoryBufferRef model,
                                      const OnnxOptions &options,
                                      MLIRContext *context) {
  context->loadDialect<NpuDialect, func::FuncDialect>();
  try {
    onnx::ModelProto proto = parse(model.getBuffer());
    OwningOpRef<ModuleOp> module = Importer(proto, options).run(context);
    return succeeded(verify(*module)) ? std::move(module) : nullptr;
  } catch (const Refusal &refusal) {
    emitError(UnknownLoc::get(context))
        << model.getBufferIdentifier() << ": " << refusal.message;
    return nullptr;
  }
}
