// A dataset as the inputs of a program, and a run over all of it.
#include "npu/Run/Feed.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace npu;
using llvm::Error;
using llvm::Expected;

static Expected<size_t> findPort(llvm::ArrayRef<Binding> bindings,
                                 llvm::StringRef name, llvm::StringRef kind) {
  auto names = llvm::map_range(
      bindings, [](const Binding &binding) { return binding.port.name; });
  auto found = llvm::find(names, name);
  if (found == names.end())
    return makeError("--state: the program has no {0} '{1}'; its {0}s are {2}",
                     kind, name, llvm::join(names, ", "));
  return found - names.begin();
}

Error Feed::addLoop(const Feedback &feedback) {
  for (const FrozenInput &input : program->frozen)
    if (input.name == feedback.input && !input.isUnused())
      return makeError(
          "--state: input '{0}' was frozen when the model was compiled; if it "
          "has a default, name it in --shape to keep it an input",
          input.name);
  Loop loop;
  if (Error error = findPort(program->outputs, feedback.output, "output")
                        .moveInto(loop.output))
    return error;
  if (Error error = findPort(program->inputs, feedback.input, "input")
                        .moveInto(loop.input))
    return error;
  if (llvm::is_contained(llvm::map_range(loops, std::mem_fn(&Loop::input)),
                         loop.input))
    return makeError("--state: input '{0}' is fed twice", feedback.input);
  const Port &from = program->outputs[loop.output].port;
  const Port &to = program->inputs[loop.input].port;
  if (from.shape != to.shape)
    return makeError("--state: output '{0}' is {1:$[x]}, but input '{2}' is "
                     "{3:$[x]}; they must be alike",
                     from.name, llvm::iterator_range(from.shape), to.name,
                     llvm::iterator_range(to.shape));
  loops.push_back(loop);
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

Expected<Feed> Feed::bind(const Program &program, const Dataset &dataset,
                          llvm::ArrayRef<Feedback> feedback,
                          RandomState random) {
  Feed feed(program);
  feed.isGiven.assign(program.inputs.size(), true);
  for (const Feedback &each : feedback) {
    if (Error error = feed.addLoop(each))
      return error;
    feed.isGiven[feed.loops.back().input] = dataset.contains(each.input);
  }
  std::vector<Port> ports;
  for (auto [index, binding] : llvm::enumerate(program.inputs))
    if (feed.isGiven[index])
      ports.push_back(binding.port);
  if (Error error =
          Samples::bind(dataset, ports, random).moveInto(feed.samples))
    return error;
  bool isLone = program.inputs.size() + program.frozen.size() == 1;
  for (const FrozenInput &input : program.frozen)
    if (!input.isUnused() && dataset.hasDataFor(input.name, isLone)) {
      Expected<Samples> checked = checkFrozen(input, dataset);
      if (!checked)
        return checked.takeError();
      // With no other input, these say how many samples there are.
      if (ports.empty() && checked->size() > feed.size())
        feed.samples = std::move(*checked);
    }
  return feed;
}

Expected<std::vector<HostArray>> Feed::read(size_t sample) const {
  Expected<std::vector<HostArray>> arrays = samples.read(sample);
  if (!arrays)
    return arrays.takeError();
  auto given = arrays->begin();
  std::vector<HostArray> inputs;
  for (auto [index, binding] : llvm::enumerate(program->inputs)) {
    const Port &port = binding.port;
    if (isGiven[index])
      inputs.push_back(std::move(*given++));
    else
      inputs.push_back({port.type, port.shape,
                        std::vector<uint8_t>(elementCount(port.shape) *
                                             byteWidth(port.type))});
  }
  return inputs;
}

Error Feed::runInTurn(Emulator &emulator, Emulator::Sink sink) const {
  std::vector<HostArray> previous;
  for (size_t sample = 0; sample < size(); ++sample) {
    Expected<std::vector<HostArray>> inputs = read(sample);
    if (!inputs)
      return inputs.takeError();
    if (sample > 0)
      for (auto [output, input] : loops) {
        const Port &port = program->inputs[input].port;
        (*inputs)[input] = HostArray::from<double>(
            port.type, port.shape, previous[output].values<double>());
      }
    Expected<Inference> result = ofSample(sample, emulator.run(*inputs));
    if (!result)
      return result.takeError();
    previous = result->outputs;
    if (Error error = sink(sample, std::move(*result)))
      return error;
  }
  return Error::success();
}

Error Feed::run(Emulator &emulator, unsigned threads, Watch &watch,
                Emulator::Sink sink) const {
  auto source = [&](size_t sample) { return read(sample); };
  auto watched = [&](size_t sample, Inference result) {
    if (Error error = watch.add(result))
      return within("sample " + llvm::Twine(sample), std::move(error));
    return sink(sample, std::move(result));
  };
  return loops.empty() ? emulator.runAll(size(), threads, source, watched)
                       : runInTurn(emulator, watched);
}
