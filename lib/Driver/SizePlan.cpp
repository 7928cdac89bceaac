// Reads the flags against what the model declares and what the data has.
#include "SizePlan.h"

#include "npu/Machine/Program.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace npu;
using llvm::ArrayRef;
using llvm::Error;
using llvm::StringRef;

static constexpr int64_t defaultContext = 512;
/// Each context is twice the one before, from this on. Below it, attention
/// costs next to nothing beside the weights.
static constexpr int64_t shortestContext = 64;
/// By default a prompt runs in pieces of this many tokens, which fill the
/// array about as well as longer ones do.
static constexpr int64_t promptPiece = 32;

namespace {
class Planner {
public:
  Planner(const Signature &signature, const SizeOptions &options,
          const Dataset *data)
      : signature(signature), options(options), data(data) {
    for (const DeclaredInput &input : signature.inputs)
      if (!input.hasDefault)
        names.push_back(input.name);
  }

  Error run();

  SizePlan plan;

private:
  const DeclaredInput *find(StringRef name) const {
    auto found =
        std::ranges::find(signature.inputs, name, &DeclaredInput::name);
    return found == signature.inputs.end() ? nullptr : &*found;
  }
  bool isState(StringRef input) const {
    return llvm::is_contained(
        llvm::map_range(plan.states, std::mem_fn(&SizePlan::State::input)),
        input);
  }
  bool isGiven(const std::string &input) const {
    return plan.shapes.contains(input) || (data && data->contains(input));
  }

  Error addState(const Feedback &pair);
  Error findStates();
  Error addDim(const std::string &name, const Shape &sizes);
  Error addCache();
  Error fixShape(const DeclaredInput &input);
  Error listEntries();

  const Signature &signature;
  const SizeOptions &options;
  const Dataset *data;
  /// Of the inputs that have no default.
  std::vector<std::string> names;
  /// The sizes that each dimension takes.
  std::vector<Shape> choices;
  std::optional<CacheUse> cache;
  size_t tokenDim = 0;
};
} // namespace

/// An input grows if it has a free size besides its batch, which nothing fixes.
Error Planner::addState(const Feedback &pair) {
  const DeclaredInput *input = find(pair.input);
  if (!llvm::is_contained(signature.outputs, pair.output))
    return makeError(
        "--state: the model has no output '{0}'; its outputs are {1}",
        pair.output, llvm::join(signature.outputs, ", "));
  if (!input)
    return makeError(
        "--state: the model has no input '{0}'; its inputs are {1}", pair.input,
        llvm::join(names, ", "));
  for (const SizePlan::State &state : plan.states)
    if (state.input == pair.input || state.output == pair.output)
      return makeError("--state names '{0}' twice",
                       state.input == pair.input ? pair.input : pair.output);
  SizePlan::State &state =
      plan.states.emplace_back(StateRole::Carried, pair.input, pair.output);
  bool hasMask = find("attention_mask") || find("position_ids");
  for (auto [axis, size] : llvm::enumerate(input->shape))
    if (size < 0 && axis > 0 && hasMask && !plan.shapes.contains(pair.input))
      std::tie(state.role, state.axis) = std::pair(StateRole::Cache, axis);
  return Error::success();
}

/// A cache in Optimum's layout needs no flag, unless the user feeds it.
Error Planner::findStates() {
  for (const Feedback &pattern : options.states)
    for (const Feedback &pair : pattern.expand(signature.outputs))
      if (Error error = addState(pair))
        return error;
  std::vector<Feedback> usual =
      Feedback{"present.*", "past_key_values.*"}.expand(signature.outputs);
  llvm::erase_if(usual, [&](const Feedback &pair) {
    const DeclaredInput *input = find(pair.input);
    return !input || isState(pair.input) ||
           !llvm::is_contained(input->shape, -1);
  });
  if (options.context || llvm::none_of(usual, [&](const Feedback &pair) {
        return isGiven(pair.input);
      }))
    for (const Feedback &pair : usual)
      if (Error error = addState(pair))
        return error;
  return Error::success();
}

Error Planner::addDim(const std::string &name, const Shape &sizes) {
  size_t known = plan.axes.size();
  llvm::SetVector<StringRef> all;
  for (const DeclaredInput &input : signature.inputs)
    for (auto [axis, dim] : llvm::enumerate(input.dims)) {
      if (dim == name && isState(input.name) && input.name != "position_ids")
        return makeError("--dim: '{0}' is a size of the state '{1}', which all "
                         "entry points share; --context sets a cache's",
                         name, input.name);
      if (dim == name)
        plan.axes.push_back({input.name, axis, {plan.dims.size()}});
      if (!dim.empty())
        all.insert(dim);
    }
  if (plan.axes.size() == known)
    return makeError("--dim: no input has a dimension called '{0}'; {1}", name,
                     all.empty() ? "export the model with named free dimensions"
                                 : "there are " + llvm::join(all, ", "));
  plan.dims.push_back(name);
  choices.push_back(sizes);
  return Error::success();
}

Error Planner::addCache() {
  cache = {.capacity = options.context.value_or(defaultContext)};
  const DeclaredInput *tokens = find("input_ids");
  tokens = tokens ? tokens : find("inputs_embeds");
  const DeclaredInput *mask = find("attention_mask"),
                      *positions = find("position_ids");
  if (!tokens || tokens->dims.size() < 2 || tokens->dims[1].empty() || !mask ||
      mask->shape.size() != 2)
    return makeError(
        "a cache that grows needs the inputs 'attention_mask', of two axes, "
        "and "
        "'input_ids' or 'inputs_embeds', whose second axis is free and has a "
        "name; export the model so, or fix the cache's size with --shape");

  const std::string &name = tokens->dims[1];
  // Some exporters call the mask's length that too.
  auto isMask = [&](const SizePlan::FreeAxis &free) {
    return free.input == mask->name;
  };
  int64_t piece = std::clamp<int64_t>(cache->capacity / 2, 2, promptPiece);
  if (!llvm::is_contained(plan.dims, name))
    if (Error error =
            addDim(name, cache->capacity > 1 ? Shape{1, piece} : Shape{1}))
      return error;
  llvm::erase_if(plan.axes, isMask);
  tokenDim = llvm::find(plan.dims, name) - plan.dims.begin();
  if (choices[tokenDim].back() > cache->capacity)
    return makeError("--dim: {0} tokens do not fit a --context of {1}",
                     choices[tokenDim].back(), cache->capacity);

  size_t heldDim = plan.dims.size();
  plan.dims.emplace_back("context");
  Shape &contexts = choices.emplace_back();
  for (int64_t held = shortestContext; held < cache->capacity; held *= 2)
    contexts.push_back(held);
  contexts.push_back(cache->capacity);
  for (const SizePlan::State &state : plan.states)
    if (state.role == StateRole::Cache)
      plan.axes.push_back({state.input, state.axis, {heldDim}});
  plan.states.push_back({StateRole::Mask, cache->mask = mask->name});
  plan.axes.push_back({mask->name, 1, {tokenDim, heldDim}});
  if (positions && !positions->shape.empty()) {
    plan.states.push_back(
        {StateRole::Positions, cache->positions = positions->name});
    plan.axes.push_back(
        {positions->name, positions->shape.size() - 1, {tokenDim}});
  }
  return Error::success();
}

/// Gives an input the sizes that do not vary, and takes from it those that
/// calibration has along the others.
Error Planner::fixShape(const DeclaredInput &input) {
  auto free =
      llvm::make_filter_range(plan.axes, [&](const SizePlan::FreeAxis &own) {
        return own.input == input.name;
      });
  auto state =
      std::ranges::find(plan.states, input.name, &SizePlan::State::input);
  bool isMade = state != plan.states.end() && state->role != StateRole::Carried;
  if ((free.empty() && state == plan.states.end()) ||
      (input.hasDefault && free.empty()))
    return Error::success();
  Shape shape = input.shape;
  if (auto given = plan.shapes.find(input.name);
      given != plan.shapes.end() && !isMade)
    shape = given->second;
  else if (data && !isMade &&
           (state == plan.states.end() || data->contains(input.name)))
    if (Error error =
            data->resolveShape(input.name, input.shape).moveInto(shape))
      return error;
  for (const SizePlan::FreeAxis &own : free) {
    if (own.axis >= shape.size())
      return makeError("input '{0}' has {1} axes, but --shape gives {2}",
                       input.name, input.shape.size(), shape.size());
    int64_t size = std::exchange(shape[own.axis], 0);
    if (size > 0 && !isMade && plan.calibrated[own.dims[0]] == 0)
      plan.calibrated[own.dims[0]] = size;
  }
  // A batch has one row, wherever its axis is.
  bool isKept = state != plan.states.end();
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size < 0 && (axis == 0 || (isKept && llvm::count(shape, -1) == 1)))
      size = 1;
  if (llvm::is_contained(shape, -1))
    return makeError("input '{0}' has free sizes that no data gives; fix them "
                     "with --shape",
                     input.name);
  plan.shapes[input.name] = shape;
  return Error::success();
}

Error Planner::listEntries() {
  plan.sizes = {{}};
  for (const Shape &own : choices) {
    std::vector<Shape> longer;
    for (const Shape &start : plan.sizes)
      for (int64_t size : own)
        longer.emplace_back(start).push_back(size);
    plan.sizes = longer;
    if (plan.sizes.size() > maxEntryPoints)
      return makeError("--dim: the sizes make more than the limit of {0} entry "
                       "points",
                       maxEntryPoints);
  }
  for (const Shape &sizes : plan.sizes) {
    EntryPoint &entry = plan.entries.emplace_back();
    for (size_t dim = 0; dim < sizes.size() - (cache ? 1 : 0); ++dim)
      entry.dims.push_back({plan.dims[dim], sizes[dim]});
    entry.cache = cache;
    if (entry.cache)
      std::tie(entry.cache->tokens, entry.cache->held) =
          std::pair(sizes[tokenDim], sizes.back());
  }
  return Error::success();
}

Error Planner::run() {
  for (const auto &[pattern, shape] : options.shapes) {
    std::vector<std::string> matching = matchingNames(pattern, names);
    // The importer names the inputs that there are.
    for (const std::string &name :
         matching.empty() ? std::vector{pattern} : matching)
      plan.shapes[name] = shape;
  }
  if (Error error = findStates())
    return error;
  for (const auto &[name, sizes] : options.dims)
    if (Error error = addDim(name, sizes))
      return error;
  bool grows = llvm::is_contained(
      llvm::map_range(plan.states, std::mem_fn(&SizePlan::State::role)),
      StateRole::Cache);
  if (options.context && !grows)
    return makeError(
        "--context: the model has no cache that grows; that takes "
        "the inputs 'attention_mask' and 'past_key_values.*' and the "
        "outputs 'present.*', or names in --state");
  if (grows)
    if (Error error = addCache())
      return error;

  plan.calibrated.resize(plan.dims.size());
  for (const DeclaredInput &input : signature.inputs)
    if (Error error = fixShape(input))
      return error;
  for (auto [size, own] : llvm::zip(plan.calibrated, choices))
    size = size > 0 ? size : own.back();
  if (grows) {
    plan.calibrated.back() = choices.back().front();
    if (!data)
      plan.calibrated[tokenDim] =
          std::max<int64_t>(plan.calibrated[tokenDim], 2);
    if (plan.calibrated[tokenDim] < 2)
      return makeError("{0}: each sample must be a whole sequence of tokens, "
                       "shaped (samples, 1, tokens), but has just one",
                       data->origin());
  }
  return plan.dims.empty() ? Error::success() : listEntries();
}

llvm::Expected<SizePlan> SizePlan::make(const Signature &signature,
                                        const SizeOptions &options,
                                        const Dataset *data) {
  Planner planner(signature, options, data);
  if (Error error = planner.run())
    return error;
  return std::move(planner.plan);
}

std::map<std::string, Shape> SizePlan::shapesAt(ArrayRef<int64_t> own) const {
  std::map<std::string, Shape> all = shapes;
  for (const FreeAxis &free : axes) {
    int64_t &size = all[free.input][free.axis] = 0;
    for (size_t dim : free.dims)
      size += own[dim];
  }
  return all;
}

std::string SizePlan::describe(ArrayRef<int64_t> own) const {
  EntryPoint entry;
  for (auto [name, size] : llvm::zip(dims, own))
    entry.dims.push_back({name, size});
  return entry.name();
}
