// The limits and names of element types.
#include "Builder/Scalar.h"

#include <array>
#include <bit>
#include <cmath>

namespace npu::frontend {

double Scalar::lowest() const {
  if (isFloat())
    return -HUGE_VAL;
  return kind == Signed ? -std::exp2(bits - 1) : 0;
}

double Scalar::highest() const {
  return isFloat() ? HUGE_VAL : lowest() + std::exp2(bits) - 1;
}

IntRange Scalar::range() const {
  return {static_cast<int64_t>(std::max<double>(lowest(), INT32_MIN)),
          static_cast<int64_t>(std::min<double>(highest(), INT32_MAX))};
}

std::string Scalar::str() const {
  constexpr std::array names{"float", "bfloat", "int", "uint"};
  return kind == Bool ? "bool" : names[kind] + std::to_string(bits);
}

Word toWord(double value, Scalar type) {
  if (type.isFloat())
    return std::bit_cast<Word>(static_cast<float>(value));
  if (std::isnan(value))
    return 0;
  return static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
}

} // namespace npu::frontend
