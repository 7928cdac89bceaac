// A dataset as the inputs of a binary, and a run over all of it.
#include "npu/Run/Feed.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace npu;
using llvm::Error;
using llvm::Expected;

static std::vector<std::string> namesOf(llvm::ArrayRef<Binding> bindings) {
  std::vector<std::string> names;
  for (const Binding &binding : bindings)
    names.push_back(binding.port.name);
  return names;
}

static Expected<size_t> findPort(llvm::ArrayRef<Binding> bindings,
                                 llvm::StringRef name, llvm::StringRef kind) {
  std::vector<std::string> names = namesOf(bindings);
  auto found = llvm::find(names, name);
  if (found == names.end())
    return makeError("--state: the program has no {0} '{1}'; its {0}s are {2}",
                     kind, name, llvm::join(names, ", "));
  return found - names.begin();
}

Error Feed::addLoop(const Feedback &feedback) {
  const Program &program = session->binary[0];
  // The device keeps such a state itself.
  if (!matchingNames(feedback.input,
                     llvm::map_to_vector(program.lasting,
                                         std::mem_fn(&LastingRegion::name)))
           .empty())
    return Error::success();
  for (const FrozenInput &input : program.frozen)
    if (input.name == feedback.input && !input.isUnused())
      return makeError(
          "--state: input '{0}' was frozen when the model was compiled; if it "
          "has a default, name it in --shape to keep it an input",
          input.name);
  Loop loop;
  if (Error error = findPort(program.outputs, feedback.output, "output")
                        .moveInto(loop.output))
    return error;
  if (Error error = findPort(program.inputs, feedback.input, "input")
                        .moveInto(loop.input))
    return error;
  if (llvm::is_contained(llvm::map_range(loops, std::mem_fn(&Loop::input)),
                         loop.input))
    return makeError("--state: input '{0}' is fed twice", feedback.input);
  loops.push_back(loop);
  return Error::success();
}

/// Takes from the data the sizes in which entry points differ.
Error Feed::choosePorts(const Dataset &dataset) {
  const Dispatcher &dispatcher = session->dispatcher;
  std::vector<Shape> shapes;
  for (auto [index, binding] : llvm::enumerate(session->binary[0].inputs)) {
    Port &port = inputPorts.emplace_back(binding.port);
    if (Shape free = freeShapeOf(session->binary, &Program::inputs, index);
        isGiven[index] && free != port.shape)
      if (Error error =
              dataset.resolveShape(port.name, free).moveInto(port.shape))
        return error;
    shapes.push_back(port.shape);
  }
  Expected<std::vector<size_t>> entries =
      dispatcher.choose(shapes, session->held());
  if (!entries)
    return entries.takeError();
  entry = entries->front();
  outputPorts = dispatcher.outputsOf(*entries);
  for (auto [output, input] : loops)
    if (const Port &from = outputPorts[output], &to = inputPorts[input];
        from.shape != to.shape)
      return makeError("--state: output '{0}' is {1:$[x]}, but input '{2}' is "
                       "{3:$[x]}; they must be alike",
                       from.name, llvm::iterator_range(from.shape), to.name,
                       llvm::iterator_range(to.shape));
  return Error::success();
}

/// Its samples, of which there may be one for all, if they have the right
/// value.
static Expected<Samples> checkFrozen(const FrozenInput &input,
                                     const Dataset &dataset) {
  Expected<Samples> samples = Samples::bind(
      dataset, Port{input.name, input.value.type, input.value.shape, {}});
  if (!samples)
    return samples;
  for (size_t sample = 0; sample < samples->size(); ++sample) {
    Expected<std::vector<HostArray>> given = samples->read(sample);
    if (!given)
      return given.takeError();
    if (Error error = input.check(given->front()))
      return within(samples->origin() + ": sample " + llvm::Twine(sample),
                    std::move(error));
  }
  return samples;
}

/// The data's arrays for inputs that the program does not read.
Error Feed::bindChecked(const Dataset &dataset) {
  const Program &program = session->binary[0];
  bool isLone = program.inputs.size() + program.frozen.size() == 1;
  for (const FrozenInput &input : program.frozen)
    if (!input.isUnused() && dataset.hasDataFor(input.name, isLone)) {
      Expected<Samples> checked = checkFrozen(input, dataset);
      if (!checked)
        return checked.takeError();
      // With no other input, these say how many samples there are.
      if (!llvm::is_contained(isGiven, true) && checked->size() > size())
        samples = std::move(*checked);
    }
  CacheUse cache = program.entry.cache.value_or(CacheUse());
  for (const std::string &name : {cache.mask, cache.positions}) {
    if (!session->dispatcher.makes(name) || !dataset.contains(name))
      continue;
    Port port{name, HostType::Float64, {}, {}};
    if (Error error = dataset.resolveShape(name, {-1, -1}).moveInto(port.shape))
      return error;
    if (Error error = Samples::bind(dataset, port)
                          .moveInto(made.emplace_back(name, Samples()).second))
      return error;
  }
  return Error::success();
}

Expected<Feed> Feed::bind(Session &session, const Dataset &dataset,
                          llvm::ArrayRef<Feedback> feedback,
                          RandomState random) {
  Feed feed(session);
  const Program &program = session.binary[0];
  for (const Feedback &pattern : feedback)
    for (const Feedback &each : pattern.expand(namesOf(program.outputs)))
      if (Error error = feed.addLoop(each))
        return error;
  feed.isGiven.assign(program.inputs.size(), true);
  for (auto [output, input] : feed.loops)
    feed.isGiven[input] = dataset.contains(program.inputs[input].port.name);
  if (Error error = feed.choosePorts(dataset))
    return error;
  std::vector<Port> ports;
  for (auto [index, port] : llvm::enumerate(feed.inputPorts))
    if (feed.isGiven[index])
      ports.push_back(port);
  if (Error error =
          Samples::bind(dataset, ports, random).moveInto(feed.samples))
    return error;
  if (Error error = feed.bindChecked(dataset))
    return error;
  return feed;
}

Expected<std::vector<HostArray>> Feed::read(size_t sample) const {
  Expected<std::vector<HostArray>> arrays = samples.read(sample);
  if (!arrays)
    return arrays.takeError();
  auto given = arrays->begin();
  std::vector<HostArray> inputs;
  for (auto [index, port] : llvm::enumerate(inputPorts))
    inputs.push_back(isGiven[index] ? std::move(*given++)
                                    : HostArray::zeros(port.type, port.shape));
  return inputs;
}

/// `previous` has the outputs of the sample before, unless this one starts the
/// stream.
Expected<Inference> Feed::runNext(size_t sample, std::vector<HostArray> inputs,
                                  Watch &watch,
                                  llvm::ArrayRef<HostArray> previous) const {
  if (!previous.empty())
    for (auto [output, input] : loops)
      inputs[input] = HostArray::from<double>(
          inputPorts[input].type, inputPorts[input].shape,
          previous[output].values<double>());
  for (const auto &[name, own] : made) {
    Expected<std::vector<HostArray>> given = own.read(sample % own.size());
    if (!given)
      return given.takeError();
    if (Error error = session->dispatcher.checkMade(name, given->front(),
                                                    session->held()))
      return error;
  }
  return session->run(std::move(inputs), watch);
}

Error Feed::run(unsigned threads, Watch &watch, Emulator::Sink sink,
                Preview preview) const {
  auto source = [&](size_t sample) -> Expected<std::vector<HostArray>> {
    Expected<std::vector<HostArray>> inputs = read(sample);
    if (inputs && preview)
      if (Error error = preview(sample, *inputs))
        return within("sample " + llvm::Twine(sample), std::move(error));
    return inputs;
  };
  if (!isStream()) {
    Expected<Emulator &> emulator = session->emulatorOf(entry);
    if (!emulator)
      return emulator.takeError();
    auto watched = [&](size_t sample, Inference result) {
      result.entry = entry;
      if (Error error = watch.add(result))
        return within("sample " + llvm::Twine(sample), std::move(error));
      return sink(sample, std::move(result));
    };
    return emulator->runAll(size(), threads, source, watched);
  }
  std::vector<HostArray> previous;
  for (size_t sample = 0; sample < size(); ++sample) {
    if (sample > 0 && sample % period == 0) {
      session->reset();
      previous.clear();
    }
    Expected<std::vector<HostArray>> inputs = source(sample);
    if (!inputs)
      return inputs.takeError();
    Expected<Inference> result =
        runNext(sample, std::move(*inputs), watch, previous);
    if (!result)
      return within("sample " + llvm::Twine(sample), result.takeError());
    if (!loops.empty())
      previous = result->outputs;
    if (Error error = sink(sample, std::move(*result)))
      return error;
  }
  return Error::success();
}
