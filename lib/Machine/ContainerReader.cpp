// The bytes of a `.npu` file, trusted in nothing, to a verified program.
#include "npu/Machine/Container_generated.h"
#include "npu/Machine/Encoding.h"
#include "npu/Machine/Envelope.h"
#include "npu/Machine/Program.h"
#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>

using namespace npu;

namespace {

/// Copies parts out of a payload whose offsets FlatBuffers has checked.
class PartReader {
public:
  explicit PartReader(size_t payloadBytes) : unread(payloadBytes) {}

  bool isSound() const { return sound; }

  template <typename Stored>
  auto readAll(const flatbuffers::Vector<flatbuffers::Offset<Stored>> &list) {
    std::vector<decltype(read(*list[0]))> parts;
    for (const Stored *part : list)
      // A table takes at least two offsets of its own.
      if (account(2 * sizeof(flatbuffers::uoffset_t)))
        parts.push_back(read(*part));
    return parts;
  }

  /// Many parts may point at the same bytes, and so make a small file ask for
  /// any amount of memory. No more is copied than the file holds.
  bool account(size_t bytes) {
    sound = sound && bytes <= unread;
    unread -= std::min(bytes, unread);
    return sound;
  }

  CacheUse read(const container::CacheUse &stored) {
    return {stored.tokens(), stored.held(), stored.capacity(),
            copy<std::string>(*stored.mask()),
            copy<std::string>(*stored.positions())};
  }

private:
  template <typename Result, typename T>
  Result copy(const flatbuffers::Vector<T> &stored) {
    Result result;
    if (!account(stored.size() * sizeof(T)) || stored.size() == 0)
      return result;
    // FlatBuffers checks the alignment of a vector's length only.
    result.resize(stored.size());
    std::memcpy(result.data(), stored.Data(), stored.size() * sizeof(T));
    return result;
  }

  template <NamedEnum E>
  E choice(uint8_t code) {
    sound = sound && code < enumNames(E{}).size();
    return sound ? static_cast<E>(code) : E{};
  }

  Format read(const container::Format &stored) {
    Format format = {choice<FormatKind>(stored.kind()), stored.bits(),
                     stored.is_signed(), stored.point(),
                     choice<Rounding>(stored.rounding())};
    auto exponents = copy<std::vector<int8_t>>(*stored.exponents());
    size_t terms = stored.terms(),
           codes = exponents.size() / std::max<size_t>(terms, 1);
    sound = sound && terms <= maxTerms && terms * codes == exponents.size();
    for (size_t term = 0; sound && term < terms; ++term)
      llvm::append_range(format.tables.emplace_back().exponents,
                         llvm::ArrayRef(exponents).slice(term * codes, codes));
    return format;
  }

  Binding read(const container::Binding &stored) {
    return {{copy<std::string>(*stored.name()), choice<HostType>(stored.type()),
             copy<Shape>(*stored.shape()), copy<Shape>(*stored.permutation())},
            read(*stored.format()),
            stored.run_length(),
            stored.device(),
            stored.address()};
  }

  FrozenInput read(const container::FrozenInput &stored) {
    return {copy<std::string>(*stored.name()),
            {choice<HostType>(stored.type()), copy<Shape>(*stored.shape()),
             copy<std::vector<uint8_t>>(*stored.bytes())}};
  }

  Segment read(const container::Segment &stored) {
    return {stored.device(), stored.address(),
            copy<std::vector<uint8_t>>(*stored.bytes())};
  }

  Layer read(const container::Layer &stored) {
    return {copy<std::string>(*stored.name()), stored.macs(), stored.passes(),
            stored.weight_bytes()};
  }

  Check read(const container::Check &stored) {
    return {copy<std::string>(*stored.message()), stored.device(),
            stored.address()};
  }

  Tolerance read(const container::Tolerance &stored) {
    return {copy<std::string>(*stored.name()),
            stored.is_input(),
            stored.low(),
            stored.high(),
            copy<std::vector<float>>(*stored.harms()),
            stored.least_level()};
  }

  LastingRegion read(const container::LastingRegion &stored) {
    return {copy<std::string>(*stored.name()), stored.device(),
            stored.address(), stored.bytes()};
  }

  Dimension read(const container::Dimension &stored) {
    return {copy<std::string>(*stored.name()), stored.size()};
  }

  size_t unread;
  bool sound = true;
};

} // namespace

static llvm::Error malformed() {
  return makeError("the binary's container is malformed; compile it again");
}

static llvm::Error readInstructions(const container::Program &stored,
                                    uint32_t version,
                                    std::vector<Instruction> &instructions) {
  llvm::ArrayRef<uint8_t> words(stored.words()->data(), stored.words()->size());
  size_t count = stored.instruction_layers()->size();
  if (count > maxInstructions)
    return makeError("the program has {0} instructions, and the limit is {1}",
                     count, maxInstructions);
  instructions.reserve(std::min(count, words.size() / instructionAlignment));
  for (uint32_t layer : *stored.instruction_layers()) {
    llvm::Expected<Instruction> instruction = decode(words, version);
    if (!instruction)
      return within("instruction " + llvm::Twine(instructions.size()),
                    instruction.takeError());
    instruction->layer = layer;
    instructions.push_back(*instruction);
  }
  return words.empty() ? llvm::Error::success() : malformed();
}

/// Adds to a program what one entry point has for itself.
static llvm::Error readEntry(const container::Program &stored, uint32_t version,
                             PartReader &reader, Program &program) {
  program.inputs = reader.readAll(*stored.inputs());
  program.outputs = reader.readAll(*stored.outputs());
  program.frozen = reader.readAll(*stored.frozen());
  program.layers = reader.readAll(*stored.layers());
  if (stored.checks())
    program.checks = reader.readAll(*stored.checks());
  if (stored.tolerances())
    program.tolerances = reader.readAll(*stored.tolerances());
  if (stored.dims())
    program.entry.dims = reader.readAll(*stored.dims());
  if (stored.cache())
    program.entry.cache = reader.read(*stored.cache());
  program.timingOnly = stored.timing_only();
  if (!reader.account(stored.words()->size()))
    return malformed();
  return readInstructions(stored, version, program.instructions);
}

static llvm::Expected<Binary> readPayload(llvm::ArrayRef<uint8_t> payload,
                                          uint32_t version) {
  if (payload.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return malformed();
  flatbuffers::Verifier verifier(payload.data(), payload.size(),
                                 /*max_depth=*/8,
                                 /*max_tables=*/2 * maxInstructions);
  if (!container::VerifyProgramBuffer(verifier))
    return malformed();
  const container::Program &stored = *container::GetProgram(payload.data());
  std::vector entries = {&stored};
  if (stored.further())
    entries.insert(entries.end(), stored.further()->begin(),
                   stored.further()->end());

  Program shared;
  PartReader reader(payload.size());
  shared.constants = reader.readAll(*stored.constants());
  if (stored.lasting())
    shared.lasting = reader.readAll(*stored.lasting());
  if (!reader.isSound() || entries.size() > maxEntryPoints)
    return malformed();
  if (auto error = Target::parse(stored.target()->string_view(), "its target")
                       .moveInto(shared.target))
    return error;
  Binary binary(entries.size(), shared);
  for (auto [entry, program] : llvm::zip(entries, binary))
    if (llvm::Error error = readEntry(*entry, version, reader, program))
      return error;
  if (llvm::Error error = verifyBinary(binary))
    return error;
  return binary;
}

llvm::Expected<Binary> npu::deserialize(llvm::ArrayRef<uint8_t> bytes) {
  llvm::Expected<Unsealed> file = unseal(bytes);
  if (!file)
    return file.takeError();
  auto [version, payload] = *file;
  // FlatBuffers reads its numbers in place.
  if (!llvm::isAddrAligned(llvm::Align::Of<int64_t>(), payload.data()))
    return readPayload(payload.vec(), version);
  return readPayload(payload, version);
}

llvm::Expected<Binary> npu::loadBinary(llvm::StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return makeError("cannot read '{0}': {1}", path, file.getError().message());
  llvm::Expected<Binary> binary =
      deserialize(llvm::arrayRefFromStringRef((*file)->getBuffer()));
  if (!binary)
    return within(path, binary.takeError());
  return binary;
}
