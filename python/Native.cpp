// The emulator, as `shiftnpu._native`. Arrays cross as their bytes.
#include "npu/Data/Npy.h"
#include "npu/Machine/Statistics.h"
#include "npu/Run/Feed.h"
#include "npu/Support/Text.h"
#include "npu/Support/Tool.h"

#include "llvm/ADT/StringExtras.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <mutex>
#include <thread>

namespace nb = nanobind;
using namespace npu;

namespace {

struct UserError : std::runtime_error {
  using runtime_error::runtime_error;
};

void check(llvm::Error error, const std::string &context = "") {
  if (error)
    throw UserError(asUtf8(context + toString(std::move(error))));
}

template <typename T>
T unwrap(llvm::Expected<T> value, const std::string &context = "") {
  check(value.takeError(), context);
  return std::move(*value);
}

using Sizes = std::vector<int64_t>;
using InputBytes =
    nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using OutputBytes = nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>;
/// By name: the element type, the shape and the bytes.
using Arrays =
    std::map<std::string, std::tuple<std::string, Sizes, InputBytes>>;

/// An array that has the rank of its port in `lone` is one sample.
std::unique_ptr<Dataset> toDataset(const Arrays &arrays,
                                   llvm::ArrayRef<Binding> lone) {
  std::vector<ArrayView> views;
  for (const auto &[name, array] : arrays) {
    const auto &[typeName, shape, bytes] = array;
    std::optional<HostType> type = parseEnum<HostType>(typeName);
    if (!type)
      check(makeError(
          "input '{0}' is {1}, which no model takes; convert it to float32",
          name, typeName));
    views.push_back({name,
                     *type,
                     Shape(shape.begin(), shape.end()),
                     {bytes.data(), bytes.size()}});
    for (const Binding &input : lone)
      if (input.port.name == name && input.port.shape.size() == shape.size())
        views.back().shape.insert(views.back().shape.begin(), 1);
  }
  return memoryDataset(views);
}

OutputBytes toNumpy(std::vector<uint8_t> bytes) {
  auto *owned = new std::vector<uint8_t>(std::move(bytes));
  nb::capsule owner(owned, [](void *pointer) noexcept {
    delete static_cast<std::vector<uint8_t> *>(pointer);
  });
  return OutputBytes(owned->data(), {owned->size()}, owner);
}

/// Each port's name, shape and type, and the type of its arrays in NumPy. A
/// size that differs between entry points is -1.
auto describe(const Binary &binary, std::vector<Binding> Program::*bindings) {
  std::vector<std::tuple<std::string, Sizes, std::string, std::string>> ports;
  for (auto [index, binding] : llvm::enumerate(binary[0].*bindings)) {
    const Port &port = binding.port;
    Shape shape = freeShapeOf(binary, bindings, index);
    ports.emplace_back(asUtf8(port.name), Sizes(shape.begin(), shape.end()),
                       nameOf(port.type), nameOf(numpyType(port.type)));
  }
  return ports;
}

/// Lets Python's signal handlers run during long work, so that Ctrl-C stops it.
class SignalPoll {
public:
  /// Fails if a handler raised, and leaves its exception pending.
  llvm::Error operator()() {
    // Handlers run only on Python's own thread, and the GIL is slow to take.
    if (std::this_thread::get_id() != caller || Clock::now() < next)
      return llvm::Error::success();
    next = Clock::now() + period;
    nb::gil_scoped_acquire acquired;
    return PyErr_CheckSignals() == 0 ? llvm::Error::success()
                                     : makeError("interrupted");
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds period{100};

  std::thread::id caller = std::this_thread::get_id();
  Clock::time_point next = Clock::now() + period;
};

class PythonSession {
public:
  PythonSession(const nb::bytes &bytes, const std::string &origin,
                const std::string &engine, bool allowsSaturation, uint64_t seed)
      : binary(unwrap(deserialize({static_cast<const uint8_t *>(bytes.data()),
                                   bytes.size()}),
                      origin + ": ")),
        session(binary, {engineNamed(engine)}),
        allowsSaturation(allowsSaturation), random{seed} {
    singles.allowSaturation(allowsSaturation);
  }

  auto inputs() const { return describe(binary, &Program::inputs); }
  auto outputs() const { return describe(binary, &Program::outputs); }

  std::string stats() const {
    nb::gil_scoped_release released;
    std::string json;
    llvm::raw_string_ostream os(json);
    writeJson(unwrap(measureAll(binary)), os);
    return json;
  }

  void reset() {
    std::unique_lock lock = lockState();
    session.reset();
  }

  Sizes runs() {
    std::unique_lock lock = lockState();
    Sizes all = session.runs();
    for (auto [count, further] : llvm::zip(all, independentRuns))
      count += further;
    return all;
  }

  auto run(const Arrays &arrays, bool single, unsigned threads) {
    std::unique_lock lock = lockState();
    llvm::ArrayRef<Binding> lone;
    if (single && binary.size() > 1)
      lone = binary[0].inputs;
    std::unique_ptr<Dataset> dataset = toDataset(arrays, lone);
    Feed feed = unwrap(Feed::bind(session, *dataset, {}, random));
    checkNames(arrays);
    if (single && feed.size() > 1)
      check(makeError(
          "the data has {0} samples; run takes one, and run_many several",
          feed.size()));
    random.inference += feed.size();
    std::vector<std::vector<uint8_t>> results(feed.outputs().size());
    SignalPoll poll;
    auto gather = [&](size_t, const Inference &inference) {
      for (auto [result, output] : llvm::zip(results, inference.outputs))
        llvm::append_range(
            result,
            llvm::cantFail(convert(output, numpyType(output.type))).bytes);
      return poll();
    };
    // Many samples are a run of their own, and single ones make one together.
    std::optional<Watch> own;
    if (!single)
      own.emplace(binary).allowSaturation(allowsSaturation);
    Watch &watch = own ? *own : singles;
    llvm::Error error = [&] {
      nb::gil_scoped_release released;
      return feed.run(threads, watch, gather);
    }();
    if (PyErr_Occurred()) {
      llvm::consumeError(std::move(error));
      throw nb::python_error();
    }
    check(std::move(error));
    check(single ? watch.checkSoFar() : watch.finish());
    if (!feed.isStream())
      independentRuns[feed.firstEntry()] += std::ssize(feed);
    std::vector<std::string> warnings;
    if (binary[0].timingOnly)
      warnings.push_back(timingOnlyWarning("the program"));
    for (const std::string &warning : watch.takeWarnings())
      warnings.push_back(asUtf8(warning));
    nb::list outputs;
    for (auto [result, port] : llvm::zip(results, feed.outputs()))
      outputs.append(
          nb::make_tuple(toNumpy(std::move(result)),
                         Sizes(port.shape.begin(), port.shape.end())));
    return std::tuple(outputs, warnings);
  }

private:
  /// Threads take turns on a state. Without one they run at once.
  std::unique_lock<std::mutex> lockState() {
    if (!session.hasState())
      return {};
    nb::gil_scoped_release released;
    return std::unique_lock(stateMutex);
  }

  /// The empty name is that of a lone array.
  void checkNames(const Arrays &arrays) const {
    auto names = llvm::map_range(binary[0].inputs, [](const Binding &binding) {
      return binding.port.name;
    });
    auto frozen =
        llvm::map_range(binary[0].frozen, std::mem_fn(&FrozenInput::name));
    auto kept =
        llvm::map_range(binary[0].lasting, std::mem_fn(&LastingRegion::name));
    for (const std::string &name : llvm::make_first_range(arrays))
      if (llvm::is_contained(kept, name))
        check(
            makeError("the device keeps the state '{0}'; leave it out", name));
      else if (!name.empty() && !llvm::is_contained(names, name) &&
               !llvm::is_contained(frozen, name) &&
               !session.dispatcher.makes(name))
        check(makeError("no input '{0}'; the model has '{1}'", name,
                        llvm::join(names, "', '")));
  }

  static Engine engineNamed(const std::string &name) {
    Engine engine{};
    check(parseFlag("engine", name, engine));
    return engine;
  }

  Binary binary;
  Session session;
  bool allowsSaturation;
  /// Read and advanced only while the GIL is held.
  RandomState random;
  Watch singles{binary};
  std::mutex stateMutex;
  /// By entry point.
  Sizes independentRuns = Sizes(binary.size());
};

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's signature.
NB_MODULE(_native, module) {
  module.attr("__version__") = NPU_VERSION;
  nb::exception<UserError>(module, "Error").doc() =
      "A mistake in a model, its data or an option, in the words of the tools.";
  module.def("is_preset", [](const nb::bytes &target) {
    return Target::preset({target.c_str(), target.size()}).has_value();
  });
  module.def("is_named_table", [](const nb::bytes &table) {
    llvm::StringRef name =
        llvm::StringRef(table.c_str(), table.size()).split(':').first;
    return parseEnum<TableName>(name).has_value();
  });
  nb::class_<PythonSession>(module, "Emulator")
      .def(nb::init<const nb::bytes &, const std::string &, const std::string &,
                    bool, uint64_t>())
      .def("inputs", &PythonSession::inputs)
      .def("outputs", &PythonSession::outputs)
      .def("stats", &PythonSession::stats)
      .def("reset", &PythonSession::reset)
      .def("runs", &PythonSession::runs)
      .def("run", &PythonSession::run);
}
