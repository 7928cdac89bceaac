// How a front end gives up on a model, and the limits past which it does.
#pragma once

#include "npu/Dialect/Npu/Limits.h"
#include "npu/Numerics/HostArray.h"

#include "llvm/Support/FormatVariadic.h"

namespace npu::frontend {

/// Why a model cannot be imported. It is an exception, so that decompositions
/// read as formulas. MLIR is built without exceptions, so it is caught before
/// it could unwind through MLIR: in `importOnnx`, and inside each TOSA pattern.
struct Refusal {
  std::string message;
};

template <typename... Args>
[[noreturn]] void refuse(const char *format, Args &&...args) {
  throw Refusal{llvm::formatv(format, std::forward<Args>(args)...).str()};
}

/// For a message, so a long list is cut short.
std::string str(llvm::ArrayRef<int64_t> shape);

/// These bound the time and memory that a small file can demand through loops,
/// functions and broadcasts. docs/limits.md states them.
namespace limits {
inline constexpr int64_t elements = maxTensorElements;
inline constexpr int64_t rank = 12;
/// Source nodes, once functions and loops are expanded.
inline constexpr int64_t nodes = 200'000;
/// Operators of the npu dialect, folded ones included.
inline constexpr int64_t operators = 500'000;
inline constexpr int64_t nesting = 32;
inline constexpr int64_t unrolledSteps = 4096;
/// Folding may make this many elements, and some for each stored one.
inline constexpr int64_t foldedElements = int64_t{1} << 26;
inline constexpr int64_t foldedPerStored = 32;
inline constexpr int64_t frozenElements = 256;
/// Each costs another round of importing.
inline constexpr int64_t frozenInputs = 64;
inline constexpr int64_t randomInputs = 1024;
/// For one scatter with computed indices.
inline constexpr int64_t scatterComparisons = int64_t{1} << 32;
} // namespace limits

/// The number of elements; refuses negative sizes and too many.
int64_t checkedCount(llvm::ArrayRef<int64_t> shape);

/// For a source's tensor. Decompositions may use more axes than that.
void checkRank(int64_t rank);

/// Refuses to unroll more than the limit.
void checkSteps(int64_t steps);

} // namespace npu::frontend
