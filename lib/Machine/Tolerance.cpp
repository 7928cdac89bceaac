#include "npu/Machine/Tolerance.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

llvm::Error npu::Tolerance::verify() const {
  auto isSize = [](float value) { return std::isfinite(value) && value >= 0; };
  if (!isSize(-low) || !isSize(high))
    return makeError("its range must be finite, and hold zero");
  if (harms.empty() || !llvm::all_of(harms, isSize) || !isSize(leastLevel))
    return makeError("it needs harms and a level that are finite and not "
                     "negative");
  return llvm::Error::success();
}
