#include "npu/Machine/EntryPoint.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace npu;

llvm::Error CacheUse::verify() const {
  if (tokens < 1 || held < 0 || std::max(tokens, held) > capacity ||
      capacity > INT32_MAX)
    return makeError("{0} tokens after {1} do not suit a cache of {2}", tokens,
                     held, capacity);
  return llvm::Error::success();
}

std::string EntryPoint::name() const {
  std::vector<std::string> parts;
  parts.reserve(dims.size() + 1);
  for (const auto &[dim, size] : dims)
    parts.push_back(llvm::formatv("{0}={1}", dim, size));
  if (cache)
    parts.push_back(llvm::formatv("context={0}", cache->held));
  return llvm::join(parts, ",");
}

std::optional<size_t> npu::differingAxis(llvm::ArrayRef<int64_t> a,
                                         llvm::ArrayRef<int64_t> b) {
  auto [here, there] = std::ranges::mismatch(a, b);
  size_t axis = here - a.begin();
  if (a.size() != b.size() || axis == a.size() ||
      a.drop_front(axis + 1) != b.drop_front(axis + 1))
    return std::nullopt;
  return axis;
}
