// The coding tables that have names (N2).
#include "npu/Numerics/CodingTable.h"

#include "npu/Support/Error.h"

using namespace npu;

static int64_t defaultOffset(TableName name, int64_t codes) {
  switch (name) {
  case TableName::Ascending:
    return -codes / 2;
  case TableName::TopAnchored:
    return codes / 2;
  case TableName::ZeroFlag:
    return -codes / 4;
  case TableName::Descending:
  case TableName::TwosComplement:
    break;
  }
  return 0;
}

static bool meansZero(TableName name, int64_t code, int64_t codes) {
  if (name == TableName::TopAnchored)
    return code == 0;
  if (name == TableName::ZeroFlag)
    return code >= codes / 2;
  return code == codes - 1;
}

static int64_t exponentOf(TableName name, int64_t code, int64_t codes,
                          int64_t x, int64_t y) {
  switch (name) {
  case TableName::Ascending:
    return code == 0 ? x : (code + x) * y;
  case TableName::TopAnchored:
    return code == codes - 1 ? x : (code - x) * y;
  case TableName::Descending:
    return (x - code) * y;
  case TableName::ZeroFlag:
    return (code + x) * y;
  case TableName::TwosComplement:
    break;
  }
  return code < codes / 2 ? code : code - codes;
}

llvm::Expected<CodingTable> CodingTable::named(TableName name,
                                               unsigned codeBits,
                                               std::optional<int> offset,
                                               int step) {
  if (codeBits < 2 || codeBits > 7)
    return makeError("expected a code of 2 to 7 bits, got {0} (N1)", codeBits);
  if (step < 1)
    return makeError("expected a step of 1 or more, got {0} (N2)", step);
  if (name == TableName::TwosComplement && (offset.value_or(0) || step != 1))
    return makeError("the table twos_complement has no offset or step (N2)");

  int64_t codes = int64_t{1} << codeBits;
  int64_t x = offset ? *offset : defaultOffset(name, codes);
  CodingTable table;
  for (int64_t code = 0; code < codes; ++code) {
    if (meansZero(name, code, codes)) {
      table.exponents.push_back(zero);
      continue;
    }
    int64_t exponent = exponentOf(name, code, codes, x, step);
    if (exponent < -INT8_MAX || exponent > INT8_MAX)
      return makeError("the table {0} with offset {1} and step {2} gives code "
                       "{3} the exponent {4}, outside -127 to 127",
                       nameOf(name), x, step, code, exponent);
    table.exponents.push_back(static_cast<int8_t>(exponent));
  }
  return table;
}
