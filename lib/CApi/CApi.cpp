// The C interface, over Emulator.
#include "npu/CApi/shiftnpu.h"

#include "npu/Emulator/Watch.h"
#include "npu/Machine/RandomInput.h"
#include "npu/Machine/Statistics.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace npu;
using llvm::Error;
using llvm::Expected;

static_assert(SHIFTNPU_BFLOAT16 == static_cast<int>(HostType::BFloat16),
              "shiftnpu_type counts as HostType does");

struct shiftnpu_error {
  std::string message;
};

struct shiftnpu_device {
  Program program;
  std::optional<Emulator> emulator;
  std::optional<Watch> watch;
  std::vector<shiftnpu_port> inputPorts, outputPorts;
  /// An input that was never written has no bytes.
  std::vector<HostArray> inputs;
  /// For the random inputs among those.
  RandomState random;
  std::optional<Inference> last;
  std::optional<shiftnpu_statistics> statistics;
  std::string json;
};

/// Runs `body` unless a pointer is null. No exception may reach C.
static shiftnpu_error *guard(bool hasPointers, auto body) {
  if (!hasPointers)
    return new shiftnpu_error{"an argument is NULL"};
  try {
    if (Error error = body())
      return new shiftnpu_error{toString(std::move(error))};
    return nullptr;
  } catch (const std::bad_alloc &) {
    return new shiftnpu_error{"out of memory"};
  }
}

const char *shiftnpu_error_message(const shiftnpu_error *error) {
  return error ? error->message.c_str() : "no error";
}

void shiftnpu_error_free(shiftnpu_error *error) { delete error; }

static std::vector<shiftnpu_port> portsOf(llvm::ArrayRef<Binding> bindings) {
  std::vector<shiftnpu_port> ports;
  for (const Binding &binding : bindings) {
    const Port &port = binding.port;
    ports.push_back({port.name.c_str(), static_cast<shiftnpu_type>(port.type),
                     port.shape.size(), port.shape.data(),
                     static_cast<size_t>(elementCount(port.shape))});
  }
  return ports;
}

static shiftnpu_error *load(const void *source, shiftnpu_device **result,
                            llvm::function_ref<Expected<Program>()> read) {
  if (result)
    *result = nullptr;
  return guard(source && result, [&]() -> Error {
    auto device = std::make_unique<shiftnpu_device>();
    if (Error error = read().moveInto(device->program))
      return error;
    if (Error error =
            Emulator::create(device->program).moveInto(device->emulator))
      return error;
    device->watch.emplace(device->program);
    device->inputPorts = portsOf(device->program.inputs);
    device->outputPorts = portsOf(device->program.outputs);
    device->inputs.resize(device->inputPorts.size());
    *result = device.release();
    return Error::success();
  });
}

shiftnpu_error *shiftnpu_load_file(const char *path, shiftnpu_device **device) {
  return load(path, device, [&] { return loadProgram(path); });
}

shiftnpu_error *shiftnpu_load_memory(const void *bytes, size_t size,
                                     shiftnpu_device **device) {
  return load(bytes, device, [&] {
    return deserialize({static_cast<const uint8_t *>(bytes), size});
  });
}

void shiftnpu_free(shiftnpu_device *device) { delete device; }

size_t shiftnpu_input_count(const shiftnpu_device *device) {
  return device ? device->inputPorts.size() : 0;
}

size_t shiftnpu_output_count(const shiftnpu_device *device) {
  return device ? device->outputPorts.size() : 0;
}

const shiftnpu_port *shiftnpu_input(const shiftnpu_device *device,
                                    size_t index) {
  return index < shiftnpu_input_count(device) ? &device->inputPorts[index]
                                              : nullptr;
}

const shiftnpu_port *shiftnpu_output(const shiftnpu_device *device,
                                     size_t index) {
  return index < shiftnpu_output_count(device) ? &device->outputPorts[index]
                                               : nullptr;
}

static Expected<size_t> findPort(llvm::ArrayRef<shiftnpu_port> ports,
                                 const char *kind, llvm::StringRef name) {
  llvm::SmallVector<std::string> names;
  for (auto [index, port] : llvm::enumerate(ports)) {
    if (name == port.name)
      return index;
    names.push_back(llvm::formatv("'{0}'", port.name));
  }
  return makeError("the program has no {0} '{1}'; it has {2}", kind, name,
                   names.empty() ? "none" : llvm::join(names, ", "));
}

/// Checks what the caller says of an array that should have `shape`.
static Error checkArray(const char *name, const Shape &shape,
                        shiftnpu_type type, size_t elements) {
  if (type < SHIFTNPU_FLOAT32 || type > SHIFTNPU_BFLOAT16)
    return makeError("{0} is not a shiftnpu_type", type);
  if (std::cmp_not_equal(elements, elementCount(shape)))
    return makeError("'{0}' has {1} elements, not {2}", name,
                     elementCount(shape), elements);
  return Error::success();
}

static Expected<HostArray> copyArray(const char *name, const Shape &shape,
                                     shiftnpu_type type, const void *values,
                                     size_t elements) {
  if (Error error = checkArray(name, shape, type, elements))
    return error;
  auto hostType = static_cast<HostType>(type);
  const auto *bytes = static_cast<const uint8_t *>(values);
  return HostArray{
      hostType, shape, {bytes, bytes + elements * byteWidth(hostType)}};
}

shiftnpu_error *shiftnpu_write(shiftnpu_device *device, const char *name,
                               shiftnpu_type type, const void *values,
                               size_t elements) {
  return guard(device && name && values, [&]() -> Error {
    for (const FrozenInput &frozen : device->program.frozen)
      if (frozen.name == name) {
        if (frozen.isUnused())
          return Error::success();
        auto given =
            copyArray(name, frozen.value.shape, type, values, elements);
        return given ? frozen.check(*given) : given.takeError();
      }
    Expected<size_t> index = findPort(device->inputPorts, "input", name);
    if (!index)
      return index.takeError();
    const Port &port = device->program.inputs[*index].port;
    Expected<HostArray> array =
        copyArray(name, port.shape, type, values, elements);
    if (!array)
      return array.takeError();
    if (Error error = convert(std::move(*array), port.type)
                          .moveInto(device->inputs[*index]))
      return within("input '" + port.name + "'", std::move(error));
    return Error::success();
  });
}

shiftnpu_error *shiftnpu_run(shiftnpu_device *device) {
  return guard(device != nullptr, [&]() -> Error {
    device->last.reset();
    std::vector<HostArray> inputs = device->inputs;
    for (auto [binding, array] : llvm::zip(device->program.inputs, inputs)) {
      if (array.bytes.empty() && distributionOf(binding.port.name))
        array = drawRandomInput(binding.port, device->random);
      if (array.bytes.empty())
        return makeError("input '{0}' has no value; call shiftnpu_write first",
                         binding.port.name);
    }
    ++device->random.inference;
    if (Error error = device->emulator->run(inputs).moveInto(device->last))
      return error;
    Error voided = device->watch->add(*device->last);
    if (!voided)
      voided = device->watch->checkSoFar();
    if (voided)
      device->last.reset();
    return voided;
  });
}

shiftnpu_error *shiftnpu_seed(shiftnpu_device *device, uint64_t seed) {
  return guard(device, [&]() -> Error {
    device->random = {seed};
    return Error::success();
  });
}

shiftnpu_error *shiftnpu_allow_saturation(shiftnpu_device *device,
                                          int32_t allow) {
  return guard(device, [&]() -> Error {
    device->watch->allowSaturation(allow != 0);
    return Error::success();
  });
}

/// A port of a device that has results.
static Expected<size_t> findResult(const shiftnpu_device &device,
                                   llvm::ArrayRef<shiftnpu_port> ports,
                                   const char *kind, const char *name) {
  if (!device.last)
    return makeError("there are no results; call shiftnpu_run first");
  return findPort(ports, kind, name);
}

shiftnpu_error *shiftnpu_read(const shiftnpu_device *device, const char *name,
                              shiftnpu_type type, void *values,
                              size_t elements) {
  return guard(device && name && values, [&]() -> Error {
    auto index = findResult(*device, device->outputPorts, "output", name);
    if (!index)
      return index.takeError();
    const HostArray &output = device->last->outputs[*index];
    if (Error error = checkArray(name, output.shape, type, elements))
      return error;
    // A float64 holds every value that the device can give.
    HostArray converted = HostArray::from<double>(
        static_cast<HostType>(type), output.shape, output.values<double>());
    llvm::copy(converted.bytes, static_cast<uint8_t *>(values));
    return Error::success();
  });
}

shiftnpu_error *shiftnpu_saturated(const shiftnpu_device *device,
                                   const char *name, int64_t *count) {
  return guard(device && name && count, [&]() -> Error {
    auto index = findResult(*device, device->inputPorts, "input", name);
    if (!index)
      return index.takeError();
    *count = device->last->inputs[*index].saturated;
    return Error::success();
  });
}

shiftnpu_error *
shiftnpu_get_statistics(shiftnpu_device *device,
                        const shiftnpu_statistics **statistics) {
  return guard(device && statistics, [&]() -> Error {
    if (!device->statistics) {
      Expected<Statistics> all = measure(device->program);
      if (!all)
        return all.takeError();
      llvm::raw_string_ostream json(device->json);
      writeJson(*all, json);
      device->statistics = {
          all->cycles,         all->intervalCycles, all->macs,
          all->dramBytes,      all->utilization,    all->passesPerMac,
          all->energy.total(), all->timingOnly,     device->json.c_str()};
    }
    *statistics = &*device->statistics;
    return Error::success();
  });
}
