// Runs samples, one at a time or on several threads.
#include "npu/Emulator/Emulator.h"

#include "Fast/Plan.h"
#include "Fast/Weights.h"
#include "Host.h"
#include "InputExcess.h"
#include "Order.h"
#include "Step/Step.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"

#include <cfenv>
#include <condition_variable>
#include <list>
#include <map>

using namespace npu;
using llvm::Expected;

namespace {
/// What is worked out once for a program, and shared by threads.
struct Prepared {
  Prepared(const Program &program, EmulatorOptions options,
           std::vector<uint32_t> order)
      : program(program), options(std::move(options)), order(std::move(order)),
        map(program) {}

  /// Made for the first sample that no observer watches.
  const fast::Plan &plan() const {
    std::scoped_lock lock(mutex);
    if (!made)
      made.emplace(program, order, map, options.simd, *options.weights);
    return *made;
  }

  const Program &program;
  EmulatorOptions options;
  std::vector<uint32_t> order;
  MemoryMap map;

private:
  mutable std::mutex mutex;
  mutable std::optional<fast::Plan> made;
};

/// What each thread has for itself.
class Runner {
public:
  using Lasting = llvm::MutableArrayRef<std::vector<uint8_t>>;

  explicit Runner(const Prepared &prepared, Lasting lasting = {})
      : prepared(prepared), lasting(lasting) {}
  Expected<Inference> run(llvm::ArrayRef<HostArray> inputs,
                          const Observer &observer, unsigned threads = 1);

private:
  /// Calls `work(device)`, and notes what that saturates.
  void runOn(int64_t device, int64_t layer, Inference &inference, auto work);
  void runPlan(const fast::Plan &plan, unsigned threads, Inference &inference);
  void runOneByOne(const Observer &observer, Inference &inference);

  const Prepared &prepared;
  Lasting lasting;
  /// Allocated at the first sample.
  std::optional<Memories> memories;
  fast::Scratch scratch;
};

/// Hands out samples in order, and passes their results on in order.
class Batch {
public:
  Batch(size_t count, size_t window, Emulator::Sink sink)
      : count(count), window(window), sink(sink) {}

  /// Waits while too many results wait for an earlier one.
  std::optional<size_t> take();
  void finish(size_t index, Expected<Inference> result);
  llvm::Error takeError() { return std::move(error); }

private:
  std::mutex mutex;
  std::condition_variable progress;
  size_t count, window, taken = 0, delivered = 0;
  Emulator::Sink sink;
  std::map<size_t, Expected<Inference>> waiting;
  llvm::Error error = llvm::Error::success();
};
} // namespace

void Runner::runOn(int64_t device, int64_t layer, Inference &inference,
                   auto work) {
  Excess excess;
  work(Device{prepared.program.target, *memories, device, prepared.options.simd,
              &excess});
  if (excess.squares > 0) {
    Excess &total = inference.layers[{layer, excess.high}];
    total = {excess.high, total.squares + excess.squares,
             total.count + excess.count};
  }
}

void Runner::runPlan(const fast::Plan &plan, unsigned threads,
                     Inference &inference) {
  // Starting a thread takes as long as some million products. Smaller steps
  // lose more to moving their data between caches than they gain.
  constexpr int64_t leastProducts = 100'000'000, leastPerStep = 150'000;
  constexpr unsigned mostThreads = 4;
  std::optional<fast::Team> team;
  if (unsigned size = std::min(threads, mostThreads);
      size > 1 &&
      plan.products >=
          std::max(leastProducts, leastPerStep * std::ssize(plan.steps))) {
    scratch.helpers.resize(size - 1);
    team.emplace(size);
  }
  scratch.team = team ? &*team : nullptr;
  llvm::scope_exit disband([&] { scratch.team = nullptr; });
  for (const fast::Plan::Step &step : plan.steps) {
    // A large plan is out of the caches by the time that it comes round again.
    if (&step != &plan.steps.back())
      for (size_t byte = 0; byte < 768; byte += 64)
        __builtin_prefetch(reinterpret_cast<char *>((&step)[1].task.get()) +
                           byte);
    runOn(step.device, step.layer, inference,
          [&](const Device &device) { step.task->run(device, scratch); });
  }
}

void Runner::runOneByOne(const Observer &observer, Inference &inference) {
  if (observer.started)
    observer.started(*memories);
  for (uint32_t index : prepared.order) {
    const Instruction &instruction = prepared.program.instructions[index];
    runOn(instruction.device, instruction.layer, inference,
          [&](const Device &device) {
            if (prepared.options.engine == Engine::Fast)
              fast::execute(device, instruction.body, scratch);
            else
              step::execute(device, instruction.body);
          });
    if (observer.executed)
      observer.executed(index, *memories);
  }
}

Expected<Inference> Runner::run(llvm::ArrayRef<HostArray> inputs,
                                const Observer &observer, unsigned threads) {
  const Program &program = prepared.program;
  if (inputs.size() != program.inputs.size())
    return makeError("the program has {0} inputs, but was given {1}",
                     program.inputs.size(), inputs.size());
  if (!memories) {
    Expected<Memories> allocated = Memories::allocate(prepared.map, lasting);
    if (!allocated)
      return allocated.takeError();
    memories = std::move(*allocated);
  }
  Memories &state = *memories;
  // A host may flush subnormals or round its own way, and the device does not.
  std::fenv_t hostMode;
  std::fegetenv(&hostMode);
  std::fesetenv(FE_DFL_ENV);
  llvm::scope_exit restoreMode([&] { std::fesetenv(&hostMode); });

  bool isObserved = observer.started || observer.executed;
  bool hasTwin = prepared.options.cosimulate && !isObserved;
  bool isPlanned =
      prepared.options.engine == Engine::Fast && !isObserved && !hasTwin;
  const fast::Plan *plan = isPlanned ? &prepared.plan() : nullptr;
  state.reset(plan ? &plan->clearing : nullptr);
  Inference inference;
  for (auto [binding, array] : llvm::zip(program.inputs, inputs)) {
    if (llvm::Error error =
            writeInput(binding, array, state, prepared.options.simd))
      return error;
    inference.inputs.push_back(measureExcess(
        binding, program.toleranceOf(binding), array, prepared.options.simd));
  }
  if (plan)
    runPlan(*plan, threads, inference);
  else if (!hasTwin)
    runOneByOne(observer, inference);
  else if (llvm::Error error =
               prepared.options.cosimulate(program, [&](const Observer &own) {
                 runOneByOne(own, inference);
               }))
    return error;
  for (const Check &check : program.checks)
    if (llvm::Error error = readCheck(check, state))
      return error;
  for (const Binding &binding : program.outputs)
    inference.outputs.push_back(
        readOutput(binding, state, prepared.options.simd));
  return inference;
}

std::optional<size_t> Batch::take() {
  std::unique_lock lock(mutex);
  progress.wait(lock,
                [&] { return taken >= count || taken < delivered + window; });
  return taken < count ? std::optional(taken++) : std::nullopt;
}

void Batch::finish(size_t index, Expected<Inference> result) {
  std::scoped_lock lock(mutex);
  waiting.emplace(index, std::move(result));
  for (; auto node = waiting.extract(delivered); ++delivered) {
    Expected<Inference> &next = node.mapped();
    if (error)
      llvm::consumeError(next.takeError());
    else
      error = next ? sink(delivered, std::move(*next)) : next.takeError();
  }
  if (error)
    count = taken;
  progress.notify_all();
}

LastingBytes npu::makeLastingBytes(const Program &program) {
  LastingBytes all;
  for (const LastingRegion &region : program.lasting)
    all.emplace_back(region.bytes + Memories::slack);
  return all;
}

struct Emulator::Impl {
  Impl(const Program &program, EmulatorOptions options,
       std::vector<uint32_t> order, Runner::Lasting lasting)
      : prepared(program, std::move(options), std::move(order)),
        runner(prepared, lasting) {}

  Prepared prepared;
  Runner runner;

  /// Calls of runAll() hand their runners on, whose memory is slow to come by.
  void withSpareRunner(llvm::function_ref<void(Runner &)> work) {
    std::list<Runner> own;
    if (std::scoped_lock lock(mutex); spare.empty())
      own.emplace_back(prepared);
    else
      own.splice(own.end(), spare, spare.begin());
    work(own.front());
    std::scoped_lock lock(mutex);
    spare.splice(spare.begin(), own);
  }

private:
  std::mutex mutex;
  std::list<Runner> spare;
};

Emulator::Emulator(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Emulator::Emulator(Emulator &&) noexcept = default;
Emulator &Emulator::operator=(Emulator &&) noexcept = default;
Emulator::~Emulator() = default;

Expected<Emulator> Emulator::create(const Program &program,
                                    EmulatorOptions options,
                                    Runner::Lasting lasting) {
  if (options.simd > bestSimd())
    return makeError("this processor has no {0}; its widest set is {1}",
                     nameOf(options.simd), nameOf(bestSimd()));
  Expected<std::vector<uint32_t>> order = findOrder(program, options.shuffle);
  if (!order)
    return order.takeError();
  if (!options.weights)
    options.weights = std::make_shared<fast::WeightCache>(options.weightBudget);
  return Emulator(std::make_unique<Impl>(program, std::move(options),
                                         std::move(*order), lasting));
}

Expected<Inference> Emulator::run(llvm::ArrayRef<HostArray> inputs,
                                  const Observer &observer) {
  return impl->runner.run(inputs, observer);
}

llvm::Error Emulator::runAll(size_t count, unsigned threads, Source source,
                             Sink sink) const {
  unsigned each = std::max<size_t>(threads / std::max<size_t>(count, 1), 1);
  threads = std::max<size_t>(std::min<size_t>(threads, count), 1);
  Batch batch(count, size_t{4} * threads, sink);
  auto runSample = [&](Runner &runner, size_t index) -> Expected<Inference> {
    // The other threads would wait for this sample for ever.
    try {
      Expected<std::vector<HostArray>> inputs = source(index);
      if (!inputs)
        return inputs.takeError();
      Expected<Inference> result = runner.run(*inputs, {}, each);
      if (!result)
        return within("sample " + llvm::Twine(index), result.takeError());
      return result;
    } catch (const std::bad_alloc &) {
      return makeError("sample {0}: out of memory", index);
    }
  };
  auto work = [&] {
    impl->withSpareRunner([&](Runner &runner) {
      while (std::optional<size_t> index = batch.take())
        batch.finish(*index, runSample(runner, *index));
    });
  };
  {
    std::vector<std::jthread> others;
    for (unsigned thread = 1; thread < threads; ++thread)
      others.emplace_back(work);
    work();
  }
  return batch.takeError();
}
