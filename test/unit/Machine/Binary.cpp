// Instruction words and the container, whole and damaged.
#include "Builders.h"

#include "npu/Machine/Encoding.h"
#include "npu/Machine/Envelope.h"

#include "llvm/Support/MathExtras.h"

#include <random>
#include <set>

using namespace npu;
using namespace npu::test;
using Bytes = std::vector<uint8_t>;

static Instruction randomInstruction(int seed) {
  std::mt19937_64 random(seed);
  Instruction instruction = {bodyWithOpcode(random() % opcodeCount)};
  forEachField(instruction, [&]<typename T>(const Field &field, T &value) {
    uint64_t bits = random() >> (64 - field.bits);
    if constexpr (NamedEnum<T>)
      value = static_cast<T>(bits % enumNames(T{}).size());
    else if (field.isSigned)
      value = static_cast<T>(llvm::SignExtend64(bits, field.bits));
    else
      value = static_cast<T>(bits);
  });
  return instruction;
}

TEST(Encoding, DecodingUndoesEncoding) {
  std::vector<Instruction> instructions;
  Bytes words;
  for (int i = 0; i < 2000; ++i) {
    instructions.push_back(randomInstruction(i));
    ASSERT_EQ(toString(checkFieldWidths(instructions.back())), "");
    encode(instructions.back(), words);
    ASSERT_EQ(words.size() % 16, 0U);
  }
  llvm::ArrayRef<uint8_t> rest = words;
  for (const Instruction &instruction : instructions)
    ASSERT_TRUE(llvm::cantFail(decode(rest)) == instruction);
  EXPECT_TRUE(rest.empty());
}

TEST(Encoding, NoOpcodesOrNamesCollide) {
  std::set<uint8_t> opcodes;
  std::set<llvm::StringRef> mnemonics;
  for (size_t opcode = 0; opcode < opcodeCount; ++opcode) {
    Instruction instruction = {bodyWithOpcode(opcode)};
    Bytes word;
    encode(instruction, word);
    EXPECT_TRUE(opcodes.insert(word[0]).second);
    EXPECT_TRUE(mnemonics.insert(mnemonicOf(instruction.body)).second);
    std::set<std::string> fields;
    forEachField(instruction, [&]<typename T>(const Field &field, T &) {
      EXPECT_TRUE(fields.insert(field.fullName()).second);
      if constexpr (NamedEnum<T>)
        EXPECT_LE(enumNames(T{}).size(), 1U << field.bits);
    });
  }
}

TEST(Encoding, FieldsLieLowestBitFirst) {
  Bytes word;
  encode(receive(3, 2, 0x11223344, 0x55), word);
  // The memory's three bits, 2 for DRAM, lie below the address: 0x55 * 8 + 2.
  EXPECT_EQ(word, (Bytes{9, 2, 3, 0x44, 0x33, 0x22, 0x11, 0xAA, 0x02, 0, 0, 0,
                         0, 0, 0, 0}));
}

TEST(Encoding, RefusesWordsWithNoMeaning) {
  auto altered = [](size_t position, uint8_t value, size_t size = 16) {
    Bytes word;
    encode(receive(1, 0, 4), word);
    word[position] = value;
    llvm::ArrayRef<uint8_t> words(word.data(), size);
    return decode(words);
  };
  EXPECT_TRUE(failsWith(altered(0, 200), "no instruction has opcode 200"));
  EXPECT_TRUE(failsWith(altered(7, 7), "`result.memory` has a code with no"));
  EXPECT_TRUE(failsWith(altered(15, 1), "after its last field are not zero"));
  EXPECT_TRUE(failsWith(altered(1, 0, 15), "has 15 of 16 bytes"));
}

static Program fullProgram() {
  Program program = smallProgram();
  program.target = target("{units: 48, devices: 2}");
  CodingTable table =
      llvm::cantFail(CodingTable::named(TableName::Ascending, 3));
  program.constants = {{1, 64, {1, 2, 3}}};
  program.inputs = {{{"in", HostType::Float16, {2, 3}, {1, 0}},
                     Format::power(5, {table, table}, -3, Rounding::Ceil),
                     3}};
  program.outputs = {
      {{"out", HostType::Bool, {}, {}}, Format::fixed(8, false, 2), 1, 1, 96}};
  program.frozen = {
      {"rate", HostArray::from<int64_t>(HostType::Int64, {}, {16000})}};
  program.checks = {{"an index is too large", 1, 128}};
  program.timingOnly = true;
  return program;
}

TEST(Container, KeepsEverything) {
  Program program = fullProgram();
  Bytes file = serialize(program);
  EXPECT_TRUE(llvm::cantFail(deserialize(file))[0] == program);
  file.insert(file.begin(), 0);
  EXPECT_TRUE(llvm::cantFail(deserialize(
                  llvm::ArrayRef(file).drop_front()))[0] == program);
}

TEST(Container, RefusesEveryTruncationAndAlteredByte) {
  Bytes file = serialize(fullProgram());
  for (size_t size = 4; size < file.size(); ++size)
    ASSERT_TRUE(failsWith(deserialize({file.data(), size}), "truncated"));
  for (size_t position = envelopeBytes; position < file.size(); ++position) {
    Bytes altered = file;
    altered[position] ^= 0x10;
    ASSERT_TRUE(failsWith(deserialize(altered), "checksum does not match"));
  }
  EXPECT_TRUE(failsWith(deserialize({}), "not a ShiftNPU binary"));
  file.push_back(0);
  EXPECT_TRUE(failsWith(deserialize(file), "too long"));
  file[4] = 3;
  EXPECT_TRUE(failsWith(deserialize(file), "has format version 3"));
}

TEST(Container, ATrueChecksumEarnsNoTrust) {
  Bytes file = serialize(fullProgram());
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::mt19937 random(round);
    Bytes payload(file.begin() + envelopeBytes, file.end());
    payload[random() % payload.size()] = random();
    llvm::Expected<Binary> program = deserialize(seal(payload));
    if (program)
      ASSERT_EQ(toString(verifyBinary(*program)), "");
    else
      refused += !toString(program.takeError()).empty();
  }
  EXPECT_GT(refused, 1000);

  Program program = fullProgram();
  program.instructions[0] = {load(2, (1 << 20) - 1)};
  EXPECT_TRUE(failsWith(deserialize(serialize(program)),
                        "instruction 0 (load): `result` reaches from 1048575 "
                        "to 1048577, but the neuron memory ends at 1048576"));
}
