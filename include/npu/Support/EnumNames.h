// Spellings of enumerations, shared by files, IR and the command line.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <optional>

namespace npu {

/// An enumeration that counts from zero, beside a function `enumNames` that
/// returns its spellings in order.
template <typename E>
concept NamedEnum = requires(E value) { enumNames(value); };

template <NamedEnum E>
llvm::StringRef nameOf(E value) {
  return enumNames(value)[static_cast<size_t>(value)];
}

template <NamedEnum E>
std::optional<E> parseEnum(llvm::StringRef text) {
  for (auto [index, name] : llvm::enumerate(enumNames(E{})))
    if (text == name)
      return static_cast<E>(index);
  return std::nullopt;
}

} // namespace npu
