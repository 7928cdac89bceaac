// Instructions to words and back.
#include "npu/Machine/Encoding.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/APInt.h"
#include "llvm/Support/MathExtras.h"

using namespace npu;

template <size_t... Opcodes>
static auto defaultBodies(std::index_sequence<Opcodes...>) {
  return std::array{InstructionBody(std::in_place_index<Opcodes>)...};
}

InstructionBody npu::bodyWithOpcode(size_t opcode) {
  static const auto bodies =
      defaultBodies(std::make_index_sequence<opcodeCount>());
  return bodies[opcode];
}

int64_t npu::encodedSize(const InstructionBody &body) {
  static const auto sizes = [] {
    std::array<int64_t, opcodeCount> bytes;
    for (size_t opcode = 0; opcode < opcodeCount; ++opcode) {
      Instruction instruction = {bodyWithOpcode(opcode)};
      unsigned bits = opcodeBits;
      forEachField(instruction,
                   [&](const Field &field, auto &) { bits += field.bits; });
      bytes[opcode] = llvm::alignTo(bits, 8 * instructionAlignment) / 8;
    }
    return bytes;
  }();
  return sizes[body.index()];
}

template <typename T>
static uint64_t toBits(T value) {
  if constexpr (std::is_same_v<T, float>)
    return llvm::bit_cast<uint32_t>(value);
  else
    return static_cast<uint64_t>(value);
}

/// Returns false for a code that the enumeration does not have.
template <typename T>
static bool fromBits(uint64_t bits, const Field &field, T &value) {
  if constexpr (NamedEnum<T>)
    if (bits >= enumNames(T{}).size())
      return false;
  if constexpr (std::is_same_v<T, float>)
    value = llvm::bit_cast<float>(static_cast<uint32_t>(bits));
  else if (field.isSigned)
    value = static_cast<T>(llvm::SignExtend64(bits, field.bits));
  else
    value = static_cast<T>(bits);
  return true;
}

llvm::Error npu::checkFieldWidths(const Instruction &instruction) {
  std::optional<std::pair<Field, int64_t>> misfit;
  forEachField(instruction, [&](const Field &field, auto value) {
    uint64_t bits = toBits(value);
    bool fits = field.isSigned
                    ? llvm::isIntN(field.bits, static_cast<int64_t>(bits))
                    : llvm::isUIntN(field.bits, bits);
    if (!fits && !misfit)
      misfit.emplace(field, bits);
  });
  if (!misfit)
    return llvm::Error::success();
  auto [field, value] = *misfit;
  return makeError("`{0}` is {1}, which does not fit its {2} {3} bits",
                   field.fullName(), value, field.bits,
                   field.isSigned ? "signed" : "unsigned");
}

void npu::encode(const Instruction &instruction, std::vector<uint8_t> &words) {
  unsigned size = encodedSize(instruction.body);
  llvm::APInt word(8 * size, instruction.body.index());
  unsigned position = opcodeBits;
  forEachField(instruction, [&](const Field &field, auto value) {
    word.insertBits(toBits(value), position, field.bits);
    position += field.bits;
  });
  words.resize(words.size() + size);
  llvm::StoreIntToMemory(word, &words[words.size() - size], size);
}

/// A version adds fields at the ends of words, where zeros mean what the words
/// meant before. So an old word is read as if zeros followed it.
static int64_t storedSize(const InstructionBody &body, uint32_t version) {
  constexpr int64_t firstMatrixSize = 80;
  return version == 1 && std::holds_alternative<Matrix>(body)
             ? firstMatrixSize
             : encodedSize(body);
}

llvm::Expected<Instruction> npu::decode(llvm::ArrayRef<uint8_t> &words,
                                        uint32_t version) {
  static_assert(opcodeBits == 8, "the opcode is read as a byte");
  if (words.empty())
    return makeError("its word is missing");
  if (words.front() >= opcodeCount)
    return makeError("no instruction has opcode {0}", int{words.front()});
  Instruction instruction = {bodyWithOpcode(words.front())};
  unsigned size = storedSize(instruction.body, version);
  if (words.size() < size)
    return makeError("its word has {0} of {1} bytes", words.size(), size);

  llvm::APInt word(8 * encodedSize(instruction.body), 0);
  llvm::LoadIntFromMemory(word, words.data(), size);
  words = words.drop_front(size);
  unsigned position = opcodeBits;
  std::optional<Field> unknown;
  forEachField(instruction, [&](const Field &field, auto &value) {
    if (!fromBits(word.extractBitsAsZExtValue(field.bits, position), field,
                  value))
      unknown = field;
    position += field.bits;
  });
  if (unknown)
    return makeError("`{0}` has a code with no meaning", unknown->fullName());
  if (word.getActiveBits() > position)
    return makeError("the bits after its last field are not zero");
  return instruction;
}
