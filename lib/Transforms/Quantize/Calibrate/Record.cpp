// Converts a profile to attributes and back. MLIR may have been edited, so what
// is read is checked against the model.
#include "Calibrate/Record.h"

#include "Common/Attributes.h"

using namespace mlir;
using namespace npu;
using namespace npu::calib;
using namespace npu::quantizer;

static ProfileAttr toAttr(MLIRContext *context, const TensorProfile &tensor) {
  auto numbers = [&](const auto &values) {
    return values.empty() ? nullptr : toElements(context, values);
  };
  return ProfileAttr::get(
      context, numbers(tensor.peaks), numbers(tensor.runnersUp),
      numbers(tensor.nonzeros), tensor.hasNegatives, tensor.isWhole,
      tensor.isFinite, numbers(tensor.sensitivity),
      numbers(tensor.relativeSensitivity), numbers(tensor.powers),
      numbers(tensor.sumSensitivity), numbers(tensor.coherentSensitivity));
}

static bool read(ProfileAttr attr, Value value, TensorProfile &tensor) {
  auto readChannels = [&](DenseElementsAttr elements, auto &values) {
    return elements && elements.size() == channelsOf(value) &&
           fromElements(elements, values);
  };
  tensor.hasNegatives = attr.getHasNegatives();
  tensor.isWhole = attr.getIsWhole();
  tensor.isFinite = attr.getIsFinite();
  return readChannels(attr.getPeaks(), tensor.peaks) &&
         readChannels(attr.getRunnersUp(), tensor.runnersUp) &&
         readChannels(attr.getNonzeros(), tensor.nonzeros) &&
         readChannels(attr.getSensitivity(), tensor.sensitivity) &&
         readChannels(attr.getRelativeSensitivity(),
                      tensor.relativeSensitivity) &&
         readChannels(attr.getPowers(), tensor.powers) &&
         (!value.getDefiningOp<ProductOpInterface>() ||
          (readChannels(attr.getSumSensitivity(), tensor.sumSensitivity) &&
           readChannels(attr.getCoherentSensitivity(),
                        tensor.coherentSensitivity)));
}

static PartsAttr toAttr(MLIRContext *context, const Parts &parts) {
  Builder builder(context);
  auto number = [&](std::optional<double> value) {
    return value ? builder.getF64FloatAttr(*value) : nullptr;
  };
  auto list = llvm::map_to_vector(parts.list, [&](const Part &part) {
    return PartAttr::get(context, builder.getStringAttr(part.description),
                         number(part.size), number(part.signal),
                         number(part.variation), number(part.leastSignal));
  });
  auto splits =
      llvm::map_to_vector(parts.splits, [&](const Parts::Split &split) {
        auto make = [&](int64_t length, DenseIntElementsAttr picked,
                        FloatAttr fill, FloatAttr power) {
          return SplitAttr::get(context, split.from, split.to, length, picked,
                                fill, power);
        };
        return std::visit(
            llvm::makeVisitor(
                [&](const rule::AtIndices &at) {
                  return make(at.stride, toElements(context, at.isPicked), {},
                              {});
                },
                [&](rule::EqualTo equal) {
                  return make(1, {}, number(equal.fill), {});
                },
                [&](rule::LouderThan louder) {
                  return make(louder.length, {}, {}, number(louder.power));
                }),
            split.rule);
      });
  return PartsAttr::get(context, list, toElements(context, parts.origins),
                        splits, toElements(context, parts.partOfGroup));
}

static bool read(PartsAttr attr, Value value, Parts &parts) {
  bool isSound = fromElements(attr.getOrigins(), parts.origins) &&
                 fromElements(attr.getPartOfGroup(), parts.partOfGroup);
  for (PartAttr part : attr.getParts()) {
    FloatAttr variation = part.getVariation();
    parts.list.push_back(
        {part.getDescription().str(), part.getSize().getValueAsDouble(),
         part.getSignal().getValueAsDouble(),
         variation ? std::optional(variation.getValueAsDouble()) : std::nullopt,
         part.getLeastSignal().getValueAsDouble()});
  }
  for (SplitAttr split : attr.getSplits()) {
    Rule own = rule::AtIndices{split.getLength(), {}};
    isSound &= fromElements(split.getPicked(), std::get<0>(own).isPicked);
    if (FloatAttr fill = split.getFill())
      own = rule::EqualTo{static_cast<float>(fill.getValueAsDouble())};
    if (FloatAttr power = split.getPower())
      own = rule::LouderThan{split.getLength(), power.getValueAsDouble()};
    parts.splits.push_back({own, static_cast<uint8_t>(split.getFrom()),
                            static_cast<uint8_t>(split.getTo())});
  }
  return isSound && parts.suits(sizeOf(value));
}

void quantizer::recordTensors(const QuantizeContext &context,
                              const Profile &profile) {
  for (Value value : valuesIn(context.body()))
    if (auto found = profile.tensors.find(value);
        found != profile.tensors.end())
      setValueAttr(value, profileAttrName,
                   toAttr(value.getContext(), found->second));
}

void quantizer::recordCalibration(const QuantizeContext &context,
                                  const Profile &profile) {
  func::FuncOp model = context.model;
  Builder builder(model);
  auto indices = [&](ArrayRef<size_t> samples) {
    return builder.getDenseI64ArrayAttr(llvm::to_vector_of<int64_t>(samples));
  };
  model->setAttr(samplesAttrName,
                 builder.getAttr<SamplesAttr>(
                     indices(context.distinct), indices(context.outliers),
                     indices(context.fitted), indices(context.measured)));
  auto tensors =
      llvm::map_to_vector(profile.criteria, [&](const Criterion &each) {
        return toAttr(model.getContext(), each.parts);
      });
  OperandRange outputs = context.body().getTerminator()->getOperands();
  auto states = llvm::map_to_vector(profile.states, [&](const State &state) {
    return builder.getAttr<calib::StateAttr>(llvm::find(outputs, state.output) -
                                                 outputs.begin(),
                                             state.input.getArgNumber());
  });
  model->setAttr(criteriaAttrName,
                 builder.getAttr<CriteriaAttr>(tensors, states));
  recordTensors(context, profile);
}

static LogicalResult readSampleUse(QuantizeContext &context) {
  auto samples = context.model->getAttrOfType<SamplesAttr>(samplesAttrName);
  if (!samples ||
      (samples.getMeasured().empty() && !context.options.timingOnly))
    return reportMissing(context, "npu-calibrate");
  auto list = [](ArrayRef<int64_t> indices) {
    return std::vector<size_t>(indices.begin(), indices.end());
  };
  context.distinct = list(samples.getDistinct());
  context.outliers = list(samples.getOutliers());
  context.fitted = list(samples.getFitted());
  context.measured = list(samples.getMeasured());
  return success();
}

static bool readTensors(const QuantizeContext &context, Profile &profile) {
  for (Value value : valuesIn(context.body())) {
    auto attr =
        dyn_cast_if_present<ProfileAttr>(getValueAttr(value, profileAttrName));
    if (attr ? !read(attr, value, profile.tensors[value])
             : holdsFloats(value) && !isConstant(value))
      return false;
  }
  return llvm::all_of(context.products(), [&](ProductOpInterface op) {
    return llvm::all_of(tensorOperands(op), [&](OpOperand &use) {
      return profile.tensors.contains(use.get());
    });
  });
}

static bool readCriteria(const QuantizeContext &context, Profile &profile) {
  auto attr = context.model->getAttrOfType<CriteriaAttr>(criteriaAttrName);
  profile.criteria = listCriteria(context);
  if (!attr || attr.getTensors().size() != profile.criteria.size())
    return false;
  for (auto [criterion, parts] : llvm::zip(profile.criteria, attr.getTensors()))
    if (!read(parts, criterion.value, criterion.parts))
      return false;
  std::vector<Port> inputs = getInputPorts(context.model);
  std::vector<Port> outputs = getOutputPorts(context.model);
  for (calib::StateAttr state : attr.getStates()) {
    unsigned output = state.getOutput(), input = state.getInput();
    if (output >= outputs.size() || input >= inputs.size() ||
        outputs[output].shape != inputs[input].shape ||
        !holdsFloats(context.body().getArgument(input)))
      return false;
    profile.states.push_back(
        {context.body().getTerminator()->getOperand(output),
         context.body().getArgument(input), outputs[output], inputs[input]});
  }
  return true;
}

FailureOr<Profile> quantizer::readCalibration(QuantizeContext &context) {
  if (failed(readSampleUse(context)))
    return failure();
  Profile profile;
  if (!readTensors(context, profile) || !readCriteria(context, profile))
    return reportMissing(context, "npu-calibrate");
  return profile;
}

LogicalResult quantizer::rewriteChannels(
    QuantizeContext &context,
    function_ref<void(const QuantizeContext &, Profile &)> rewrite) {
  if (context.products().empty())
    return success();
  if (failed(readSampleUse(context)))
    return failure();
  if (!context.compensates())
    return success();
  FailureOr<Profile> profile = readCalibration(context);
  if (failed(profile))
    return failure();
  rewrite(context, *profile);
  recordTensors(context, *profile);
  return success();
}
