// What tells the entry points of one binary apart (I8).
#pragma once

#include "npu/Machine/Port.h"

namespace npu {

/// One size of a model's free dimension.
struct Dimension {
  std::string name;
  int64_t size = 0;

  bool operator==(const Dimension &) const = default;
};

/// What one run does with a cache that grows. The figures count tokens.
struct CacheUse {
  /// Those that it appends, and the most that the cache may hold before.
  int64_t tokens = 1, held = 0;
  int64_t capacity = 1;
  /// The model's inputs that the device makes from the cache's length, if it
  /// has them.
  std::string mask = {}, positions = {};

  llvm::Error verify() const;
  bool operator==(const CacheUse &) const = default;
};

/// Empty for the one program of a model that has fixed shapes.
struct EntryPoint {
  std::vector<Dimension> dims = {};
  std::optional<CacheUse> cache = {};

  /// As in `sequence_length=1,context=128`.
  std::string name() const;
  bool operator==(const EntryPoint &) const = default;
};

/// The one axis along which two shapes differ, if there is just one.
std::optional<size_t> differingAxis(llvm::ArrayRef<int64_t> a,
                                    llvm::ArrayRef<int64_t> b);

} // namespace npu
