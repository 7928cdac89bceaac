// The rules that a format obeys, and its name.
#include "npu/Numerics/Format.h"

#include "npu/Support/Error.h"

using namespace npu;

int Format::unitExponent() const {
  std::optional<int8_t> lowest;
  for (const CodingTable &table : tables)
    for (int8_t exponent : table.exponents)
      if (exponent != CodingTable::zero)
        lowest = std::min(lowest.value_or(exponent), exponent);
  return lowest.value_or(0) - point;
}

Format Format::withTerms(unsigned count) const {
  Format format = *this;
  if (isPower())
    format.tables.resize(count, tables.back());
  else
    format.fixedTerms = count;
  return format;
}

static llvm::Error verifyPower(const Format &format) {
  if (format.tables.empty() || format.tables.size() > maxTerms)
    return makeError("expected 1 to {0} terms, got {1} (N7)", maxTerms,
                     format.tables.size());
  size_t codes = format.tables[0].exponents.size();
  if (codes < 4 || codes > 128 || !llvm::has_single_bit(codes))
    return makeError(
        "expected a table of 4, 8, 16, 32, 64 or 128 codes, got {0} (N1)",
        codes);
  for (const CodingTable &table : format.tables)
    if (table.exponents.size() != codes)
      return makeError("expected {0} codes in the table of each term, got {1}",
                       codes, table.exponents.size());
  unsigned codeBits = format.tables[0].codeBits();
  if (format.bits <= codeBits || format.bits > maxTermBits)
    return makeError(
        "expected {0} to {1} bits for a sign and a {2}-bit code, got {3} (N1)",
        codeBits + 1, maxTermBits, codeBits, format.bits);
  return llvm::Error::success();
}

static llvm::Error verifyWeightsOnly(const Format &format) {
  if (!format.isSigned || (format.bits != 4 && format.bits != 8) ||
      format.terms() < 1 || format.terms() > maxFixedBits / format.bits)
    return makeError("expected signed terms of 4 or 8 bits, and at most {0} "
                     "bits in all, got {1} (N11)",
                     maxFixedBits, format.str());
  return llvm::Error::success();
}

llvm::Error Format::verify() const {
  if (point < minPoint || point > maxPoint)
    return makeError("expected a point from {0} to {1}, got {2}", minPoint,
                     maxPoint, point);
  if (!isSigned && !isFixed())
    return makeError("only fixed point can be unsigned");
  if (isPower())
    return verifyPower(*this);
  if (!tables.empty())
    return makeError("only power data has coding tables");
  if (isWeightsOnly())
    return verifyWeightsOnly(*this);
  if (isFixed() && bits != 8 && bits != 16)
    return makeError("expected fixed point of 8 or 16 bits, got {0} (N5)",
                     bits);
  if (!isFixed() && (bits != 32 || point != 0))
    return makeError("expected 32 bits and no point for {0}", nameOf(kind));
  return llvm::Error::success();
}

std::string Format::str() const {
  std::string name = (isSigned ? "" : "u") + nameOf(kind).str();
  if (isFixed() || isPower())
    name += std::to_string(bits);
  if (terms() > 1)
    name += "x" + std::to_string(terms());
  return name;
}

static unsigned spansIn(llvm::ArrayRef<int8_t> page, int64_t span) {
  llvm::SmallVector<int8_t, matrixCodes> exponents(page);
  llvm::sort(exponents);
  unsigned count = 0;
  int64_t covered = int64_t{CodingTable::zero};
  for (int8_t exponent : exponents)
    if (exponent > covered) {
      covered = exponent + span - 1;
      ++count;
    }
  return std::max(count, 1U);
}

unsigned Format::spans(int64_t span) const {
  unsigned most = 1;
  for (const CodingTable &table : tables) {
    unsigned count = 0;
    for (size_t first = 0; first < table.exponents.size(); first += matrixCodes)
      count += spansIn(llvm::ArrayRef(table.exponents)
                           .drop_front(first)
                           .take_front(matrixCodes),
                       span);
    most = std::max(most, count);
  }
  return most;
}
