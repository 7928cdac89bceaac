#include "npu/Machine/Dispatch.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace npu;
using llvm::ArrayRef;
using llvm::Expected;

/// Whether a port has as many indices along an axis as its entry point has
/// tokens, in each entry point, and is alike in all else.
static bool countsTokens(ArrayRef<Program> binary,
                         std::vector<Binding> Program::*ports, size_t port,
                         size_t axis) {
  return llvm::all_of(binary, [&](const Program &program) {
    Shape expected = (binary[0].*ports)[port].port.shape;
    expected[axis] = program.entry.cache ? program.entry.cache->tokens : 0;
    return (program.*ports)[port].port.shape == expected;
  });
}

static std::vector<std::optional<size_t>>
findTokenAxes(ArrayRef<Program> binary, std::vector<Binding> Program::*ports) {
  std::vector<std::optional<size_t>> axes((binary[0].*ports).size());
  for (const Program &other : binary)
    for (auto [port, found] : llvm::enumerate(axes))
      if (auto axis = differingAxis((binary[0].*ports)[port].port.shape,
                                    (other.*ports)[port].port.shape);
          axis && !found && countsTokens(binary, ports, port, *axis))
        found = axis;
  return axes;
}

Dispatcher::Dispatcher(ArrayRef<Program> binary)
    : binary(binary), inputAxes(findTokenAxes(binary, &Program::inputs)),
      outputAxes(findTokenAxes(binary, &Program::outputs)) {
  if (llvm::is_contained(outputAxes, std::nullopt))
    llvm::fill(inputAxes, std::nullopt);
}

int64_t Dispatcher::tokensOf(size_t entry) const {
  const std::optional<CacheUse> &cache = binary[entry].entry.cache;
  return cache ? cache->tokens : 0;
}

Shape npu::freeShapeOf(ArrayRef<Program> binary,
                       std::vector<Binding> Program::*ports, size_t port) {
  Shape shape = (binary[0].*ports)[port].port.shape;
  for (const Program &program : binary)
    for (auto [size, own] : llvm::zip(shape, (program.*ports)[port].port.shape))
      size = size == own ? size : -1;
  return shape;
}

bool Dispatcher::takes(size_t entry, ArrayRef<Shape> inputs) const {
  return llvm::equal(binary[entry].inputs, inputs,
                     [](const Binding &binding, const Shape &shape) {
                       return binding.port.shape == shape;
                     });
}

llvm::Error Dispatcher::refuse(ArrayRef<Shape> inputs) const {
  auto text = [](ArrayRef<int64_t> shape) {
    return llvm::formatv("{0:$[x]}", llvm::iterator_range(shape)).str();
  };
  std::vector<std::string> complaints;
  for (auto [index, shape] : llvm::enumerate(inputs)) {
    llvm::SetVector<std::string, std::vector<std::string>,
                    std::set<std::string>>
        known;
    for (const Program &program : binary)
      known.insert(text(program.inputs[index].port.shape));
    if (known.size() > 1 || !known.contains(text(shape)))
      complaints.push_back(
          llvm::formatv("input '{0}' is {1}, and the program takes {2}",
                        binary[0].inputs[index].port.name, text(shape),
                        llvm::join(known, " or ")));
  }
  return makeError("no entry point fits: {0}; --dim compiles for other sizes",
                   llvm::join(complaints, "; "));
}

Expected<std::vector<size_t>> Dispatcher::choose(ArrayRef<Shape> inputs,
                                                 int64_t held) const {
  // The tokens that are left, if they may run in pieces.
  std::optional<int64_t> left;
  for (auto [shape, axis] : llvm::zip(inputs, inputAxes))
    if (axis) {
      if (*axis >= shape.size() || shape[*axis] != left.value_or(shape[*axis]))
        return refuse(inputs);
      left = shape[*axis];
    }
  auto fits = [&](size_t entry) {
    std::vector<Shape> piece = inputs;
    for (auto [shape, axis] : llvm::zip(piece, inputAxes))
      if (axis)
        shape[*axis] = std::min(*left, tokensOf(entry));
    const std::optional<CacheUse> &cache = binary[entry].entry.cache;
    return takes(entry, piece) && (!cache || held <= cache->held);
  };
  auto rank = [&](size_t entry) {
    const std::optional<CacheUse> &cache = binary[entry].entry.cache;
    return std::pair(-tokensOf(entry), cache ? cache->held : 0);
  };

  std::vector<size_t> chosen;
  int64_t before = held;
  do {
    auto able = llvm::filter_to_vector(llvm::seq(binary.size()), fits);
    if (able.empty())
      return refuse(inputs);
    size_t entry =
        chosen.emplace_back(*std::ranges::min_element(able, {}, rank));
    int64_t end = held + left.value_or(tokensOf(entry));
    if (const auto &cache = binary[entry].entry.cache;
        cache && end > cache->capacity)
      return makeError("the cache has room for {0} tokens, and {1} more would "
                       "follow {2}; reset the state, or compile with a larger "
                       "--context",
                       cache->capacity, end - before, before);
    held += tokensOf(entry);
    left = end - held;
  } while (*left > 0);
  return chosen;
}

Expected<std::vector<Dispatcher::Call>>
Dispatcher::split(std::vector<HostArray> inputs, int64_t held) const {
  Expected<std::vector<size_t>> entries =
      choose(llvm::map_to_vector(inputs, std::mem_fn(&HostArray::shape)), held);
  if (!entries)
    return entries.takeError();
  std::vector<Call> calls;
  if (entries->size() == 1) {
    calls.push_back({entries->front(), std::move(inputs)});
    return calls;
  }
  int64_t first = 0;
  for (size_t entry : *entries) {
    Call &call = calls.emplace_back(entry);
    for (auto [array, axis] : llvm::zip(inputs, inputAxes))
      call.inputs.push_back(axis ? array.slice(*axis, first, tokensOf(entry))
                                 : array);
    first += tokensOf(entry);
  }
  return calls;
}

std::vector<Port> Dispatcher::outputsOf(ArrayRef<size_t> entries) const {
  std::vector<Port> ports;
  for (auto [binding, axis] :
       llvm::zip(binary[entries[0]].outputs, outputAxes)) {
    Port &port = ports.emplace_back(binding.port);
    for (size_t entry : entries.drop_front())
      port.shape[*axis] += tokensOf(entry);
  }
  return ports;
}

std::vector<HostArray>
Dispatcher::join(std::vector<std::vector<HostArray>> pieces) const {
  if (pieces.size() == 1)
    return std::move(pieces[0]);
  std::vector<HostArray> outputs;
  for (auto [index, axis] : llvm::enumerate(outputAxes)) {
    std::vector<HostArray> parts;
    parts.reserve(pieces.size());
    for (std::vector<HostArray> &piece : pieces)
      parts.push_back(std::move(piece[index]));
    outputs.push_back(HostArray::join(parts, *axis));
  }
  return outputs;
}

bool Dispatcher::makes(llvm::StringRef input) const {
  const std::optional<CacheUse> &cache = binary[0].entry.cache;
  return cache && !input.empty() &&
         (input == cache->mask || input == cache->positions);
}

llvm::Error Dispatcher::checkMade(llvm::StringRef input, const HostArray &given,
                                  int64_t held) const {
  bool isMask = input == binary[0].entry.cache->mask;
  int64_t length = given.shape.empty() ? 1 : given.shape.back();
  for (auto [index, value] : llvm::enumerate(given.values<int64_t>()))
    if (int64_t made = isMask ? 1 : held + static_cast<int64_t>(index) % length;
        value != made)
      return makeError(
          "input '{0}' has {1} where the device makes {2}: it "
          "counts the cache's tokens itself, and takes no padding; "
          "leave the input out",
          input, value, made);
  return llvm::Error::success();
}
