// The C interface, over Session.
#include "npu/CApi/shiftnpu.h"

#include "npu/Emulator/Session.h"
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

namespace {
/// The inputs or the outputs, as C sees them.
struct Ports {
  explicit Ports(llvm::ArrayRef<Binding> bindings) {
    shapes.reserve(bindings.size());
    for (const Binding &binding : bindings) {
      const Shape &shape = shapes.emplace_back(binding.port.shape);
      list.push_back({binding.port.name.c_str(),
                      static_cast<shiftnpu_type>(binding.port.type),
                      shape.size(), shape.data(),
                      static_cast<size_t>(elementCount(shape))});
    }
  }

  /// Gives them the arrays' shapes, in place.
  void follow(llvm::ArrayRef<HostArray> arrays) {
    for (auto [port, shape, array] : llvm::zip(list, shapes, arrays)) {
      llvm::copy(array.shape, shape.begin());
      port.elements = elementCount(shape);
    }
  }

  std::vector<Shape> shapes;
  std::vector<shiftnpu_port> list;
};

struct Entry {
  std::string name;
  std::optional<shiftnpu_statistics> statistics = {};
  std::string json = {};
};
} // namespace

struct shiftnpu_device {
  explicit shiftnpu_device(Binary own) : binary(std::move(own)) {
    for (const Program &program : binary)
      entries.push_back({program.entry.name()});
  }

  Binary binary;
  Session session{binary};
  Watch watch{binary};
  Ports inputPorts{binary[0].inputs}, outputPorts{binary[0].outputs};
  /// An input that was never written has no bytes.
  std::vector<HostArray> inputs =
      std::vector<HostArray>(binary[0].inputs.size());
  /// For the random inputs among those.
  RandomState random;
  std::optional<Inference> last;
  std::vector<Entry> entries;
  /// Empty until they are asked for.
  std::vector<Statistics> statistics;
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

static shiftnpu_error *load(const void *source, shiftnpu_device **result,
                            llvm::function_ref<Expected<Binary>()> read) {
  if (result)
    *result = nullptr;
  return guard(source && result, [&]() -> Error {
    Expected<Binary> binary = read();
    if (binary)
      *result = new shiftnpu_device(std::move(*binary));
    return binary.takeError();
  });
}

shiftnpu_error *shiftnpu_load_file(const char *path, shiftnpu_device **device) {
  return load(path, device, [&] { return loadBinary(path); });
}

shiftnpu_error *shiftnpu_load_memory(const void *bytes, size_t size,
                                     shiftnpu_device **device) {
  return load(bytes, device, [&] {
    return deserialize({static_cast<const uint8_t *>(bytes), size});
  });
}

void shiftnpu_free(shiftnpu_device *device) { delete device; }

size_t shiftnpu_input_count(const shiftnpu_device *device) {
  return device ? device->inputPorts.list.size() : 0;
}

size_t shiftnpu_output_count(const shiftnpu_device *device) {
  return device ? device->outputPorts.list.size() : 0;
}

const shiftnpu_port *shiftnpu_input(const shiftnpu_device *device,
                                    size_t index) {
  return index < shiftnpu_input_count(device) ? &device->inputPorts.list[index]
                                              : nullptr;
}

const shiftnpu_port *shiftnpu_output(const shiftnpu_device *device,
                                     size_t index) {
  return index < shiftnpu_output_count(device)
             ? &device->outputPorts.list[index]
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

/// The shape that so many elements have as an input.
static Expected<Shape> shapeFor(const Binary &binary, size_t input,
                                size_t elements) {
  Shape shape = freeShapeOf(binary, &Program::inputs, input);
  if (llvm::count(shape, -1) > 1)
    return makeError("input '{0}' has several free sizes; give them with "
                     "shiftnpu_write_shaped",
                     binary[0].inputs[input].port.name);
  auto others = static_cast<size_t>(std::abs(elementCount(shape)));
  llvm::replace(shape, int64_t{-1},
                std::clamp<int64_t>(static_cast<int64_t>(elements / others), 1,
                                    maxOperandElements));
  return shape;
}

static Error write(shiftnpu_device &device, const char *name,
                   shiftnpu_type type, const void *values, size_t elements,
                   std::optional<Shape> shape) {
  const Program &program = device.binary[0];
  for (const FrozenInput &frozen : program.frozen)
    if (frozen.name == name) {
      if (frozen.isUnused())
        return Error::success();
      auto given = copyArray(name, frozen.value.shape, type, values, elements);
      return given ? frozen.check(*given) : given.takeError();
    }
  if (const Dispatcher &dispatcher = device.session.dispatcher;
      dispatcher.makes(name)) {
    Shape row = {static_cast<int64_t>(elements)};
    auto given = copyArray(name, shape.value_or(row), type, values, elements);
    return given ? dispatcher.checkMade(name, *given, device.session.held())
                 : given.takeError();
  }
  Expected<size_t> index = findPort(device.inputPorts.list, "input", name);
  if (!index)
    return index.takeError();
  const Port &port = program.inputs[*index].port;
  if (!shape)
    if (Error error = shapeFor(device.binary, *index, elements).moveInto(shape))
      return error;
  auto allows = [](int64_t own, int64_t given) {
    return own < 0 || own == given;
  };
  if (Shape free = freeShapeOf(device.binary, &Program::inputs, *index);
      !llvm::equal(free, *shape, allows))
    return makeError("input '{0}' is [{1}], not [{2}]", name,
                     llvm::iterator_range(free), llvm::iterator_range(*shape));
  Expected<HostArray> array = copyArray(name, *shape, type, values, elements);
  if (!array)
    return array.takeError();
  if (Error error =
          convert(std::move(*array), port.type).moveInto(device.inputs[*index]))
    return within("input '" + port.name + "'", std::move(error));
  return Error::success();
}

shiftnpu_error *shiftnpu_write(shiftnpu_device *device, const char *name,
                               shiftnpu_type type, const void *values,
                               size_t elements) {
  return guard(device && name && values, [&] {
    return write(*device, name, type, values, elements, std::nullopt);
  });
}

shiftnpu_error *shiftnpu_write_shaped(shiftnpu_device *device, const char *name,
                                      shiftnpu_type type, const void *values,
                                      size_t rank, const int64_t *shape) {
  return guard(
      device && name && values && (shape || rank == 0), [&]() -> Error {
        uint64_t elements = 1;
        for (int64_t size : llvm::ArrayRef(shape, rank))
          elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
        if (elements < 1 || elements > maxOperandElements)
          return makeError("a shape must have 1 to {0} elements",
                           maxOperandElements);
        return write(*device, name, type, values, elements,
                     Shape(shape, shape + rank));
      });
}

shiftnpu_error *shiftnpu_run(shiftnpu_device *device) {
  return guard(device != nullptr, [&]() -> Error {
    device->last.reset();
    std::vector<HostArray> inputs = device->inputs;
    for (auto [binding, array] : llvm::zip(device->binary[0].inputs, inputs)) {
      if (array.bytes.empty() && distributionOf(binding.port.name))
        array = drawRandomInput(binding.port, device->random);
      if (array.bytes.empty())
        return makeError("input '{0}' has no value; call shiftnpu_write first",
                         binding.port.name);
    }
    ++device->random.inference;
    device->inputPorts.follow(inputs);
    Expected<Inference> result =
        device->session.run(std::move(inputs), device->watch);
    if (!result)
      return result.takeError();
    if (Error voided = device->watch.checkSoFar())
      return voided;
    device->outputPorts.follow(result->outputs);
    device->last = std::move(*result);
    return Error::success();
  });
}

shiftnpu_error *shiftnpu_reset_state(shiftnpu_device *device) {
  return guard(device, [&]() -> Error {
    device->session.reset();
    return Error::success();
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
    device->watch.allowSaturation(allow != 0);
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
    auto index = findResult(*device, device->outputPorts.list, "output", name);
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
    auto index = findResult(*device, device->inputPorts.list, "input", name);
    if (!index)
      return index.takeError();
    *count = device->last->inputs[*index].saturated;
    return Error::success();
  });
}

size_t shiftnpu_entry_count(const shiftnpu_device *device) {
  return device ? device->entries.size() : 0;
}

const char *shiftnpu_entry_name(const shiftnpu_device *device, size_t index) {
  return index < shiftnpu_entry_count(device)
             ? device->entries[index].name.c_str()
             : nullptr;
}

shiftnpu_error *
shiftnpu_get_entry_statistics(shiftnpu_device *device, size_t index,
                              const shiftnpu_statistics **statistics) {
  return guard(device && statistics, [&]() -> Error {
    if (index >= device->entries.size())
      return makeError("the program has {0} entry points, and none at {1}",
                       device->entries.size(), index);
    if (device->statistics.empty())
      if (Error error = measureAll(device->binary).moveInto(device->statistics))
        return error;
    Entry &entry = device->entries[index];
    if (!entry.statistics) {
      llvm::raw_string_ostream json(entry.json);
      writeJson(device->statistics, json, {index});
      const Statistics &all = device->statistics[index];
      entry.statistics = {
          all.cycles,         all.intervalCycles, all.macs,
          all.dramBytes,      all.utilization,    all.passesPerMac,
          all.energy.total(), all.timingOnly,     entry.json.c_str()};
    }
    *statistics = &*entry.statistics;
    return Error::success();
  });
}

shiftnpu_error *
shiftnpu_get_statistics(shiftnpu_device *device,
                        const shiftnpu_statistics **statistics) {
  size_t index = device && device->last ? device->last->entry : 0;
  return shiftnpu_get_entry_statistics(device, index, statistics);
}
