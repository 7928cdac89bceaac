// A program to the bytes of a `.npu` file.
#include "npu/Machine/Container_generated.h"
#include "npu/Machine/Encoding.h"
#include "npu/Machine/Envelope.h"
#include "npu/Machine/Program.h"

using namespace npu;
using Builder = flatbuffers::FlatBufferBuilder;

// Each part is added in a statement of its own, since the order of arguments is
// the C++ compiler's choice and would change the file.

static auto add(Builder &builder, const Shape &shape) {
  return builder.CreateVector(shape.data(), shape.size());
}

static auto add(Builder &builder, const Format &format) {
  std::vector<int8_t> exponents;
  for (const CodingTable &table : format.tables)
    llvm::append_range(exponents, table.exponents);
  return container::CreateFormatDirect(
      builder, llvm::to_underlying(format.kind), format.bits, format.isSigned,
      static_cast<int16_t>(format.point), llvm::to_underlying(format.rounding),
      format.tables.size(), &exponents);
}

static auto add(Builder &builder, const Binding &binding) {
  auto name = builder.CreateString(binding.port.name);
  auto shape = add(builder, binding.port.shape);
  auto permutation = add(builder, binding.port.permutation);
  auto format = add(builder, binding.format);
  return container::CreateBinding(
      builder, name, llvm::to_underlying(binding.port.type), shape, permutation,
      format, binding.runLength, binding.device, binding.address);
}

static auto add(Builder &builder, const FrozenInput &input) {
  auto name = builder.CreateString(input.name);
  auto shape = add(builder, input.value.shape);
  auto bytes = builder.CreateVector(input.value.bytes);
  return container::CreateFrozenInput(
      builder, name, llvm::to_underlying(input.value.type), shape, bytes);
}

static auto add(Builder &builder, const Segment &segment) {
  return container::CreateSegment(
      builder, segment.device, segment.address,
      builder.CreateVector(segment.bytes().data(), segment.bytes().size()));
}

static auto add(Builder &builder, const Layer &layer) {
  return container::CreateLayer(builder, builder.CreateString(layer.name),
                                layer.macs, layer.passes, layer.weightBytes);
}

static auto add(Builder &builder, const Check &check) {
  return container::CreateCheck(builder, builder.CreateString(check.message),
                                check.device, check.address);
}

static auto add(Builder &builder, const Tolerance &tolerance) {
  auto name = builder.CreateString(tolerance.name);
  auto harms = builder.CreateVector(tolerance.harms);
  return container::CreateTolerance(builder, name, tolerance.isInput,
                                    tolerance.low, tolerance.high, harms,
                                    tolerance.leastLevel);
}

static auto add(Builder &builder, const LastingRegion &region) {
  return container::CreateLastingRegion(
      builder, builder.CreateString(region.name), region.device, region.address,
      region.bytes);
}

static auto add(Builder &builder, const Dimension &dim) {
  return container::CreateDimension(builder, builder.CreateString(dim.name),
                                    dim.size);
}

static auto add(Builder &builder, const CacheUse &cache) {
  auto mask = builder.CreateString(cache.mask);
  auto positions = builder.CreateString(cache.positions);
  return container::CreateCacheUse(builder, cache.tokens, cache.held,
                                   cache.capacity, mask, positions);
}

template <typename Part>
static auto addAll(Builder &builder, const std::vector<Part> &parts) {
  std::vector<decltype(add(builder, parts.front()))> offsets;
  offsets.reserve(parts.size());
  for (const Part &part : parts)
    offsets.push_back(add(builder, part));
  return builder.CreateVector(offsets);
}

using ProgramOffset = flatbuffers::Offset<container::Program>;

/// `shared` has what all entry points have in common, or nothing.
static ProgramOffset add(Builder &builder, const Program &program,
                         const Program &shared,
                         const std::vector<ProgramOffset> &others = {}) {
  std::vector<uint8_t> encoded;
  std::vector<uint32_t> layerIndices;
  for (const Instruction &instruction : program.instructions) {
    encode(instruction, encoded);
    layerIndices.push_back(instruction.layer);
  }
  auto constants = addAll(builder, shared.constants);
  auto words = builder.CreateVector(encoded);
  auto instructionLayers = builder.CreateVector(layerIndices);
  auto inputs = addAll(builder, program.inputs);
  auto outputs = addAll(builder, program.outputs);
  auto frozen = addAll(builder, program.frozen);
  auto layers = addAll(builder, program.layers);
  auto checks = addAll(builder, program.checks);
  auto tolerances = addAll(builder, program.tolerances);
  auto lasting = addAll(builder, shared.lasting);
  auto dims = addAll(builder, program.entry.dims);
  auto cache = program.entry.cache ? add(builder, *program.entry.cache) : 0;
  auto further = builder.CreateVector(others);
  auto target = builder.CreateString(shared.target.toYaml());
  return container::CreateProgram(builder, target, words, instructionLayers,
                                  constants, inputs, outputs, frozen, layers,
                                  program.timingOnly, checks, tolerances,
                                  lasting, dims, cache, further);
}

std::vector<uint8_t> npu::serialize(llvm::ArrayRef<Program> binary) {
  Builder builder;
  std::vector<ProgramOffset> further;
  for (const Program &program : binary.drop_front())
    further.push_back(add(builder, program, Program()));
  builder.Finish(add(builder, binary[0], binary[0], further));
  return seal({builder.GetBufferPointer(), builder.GetSize()});
}
