// Errors that carry a message for the user.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace npu {

/// An error whose message is built by llvm::formatv.
template <typename... Args>
llvm::Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// Puts `context` before an error's message.
inline llvm::Error within(const llvm::Twine &context, llvm::Error error) {
  return llvm::createStringError(context + ": " + toString(std::move(error)));
}

} // namespace npu
