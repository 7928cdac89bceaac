// Any text is refused, or else is a valid target that can be written and read
// back.
#include "npu/Machine/Target.h"

#include "llvm/ADT/StringExtras.h"

using namespace npu;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::Expected<Target> target =
      Target::parse(llvm::toStringRef({data, size}), "input");
  if (errorToBool(target.takeError()))
    return 0;
  llvm::Expected<Target> again = Target::parse(target->toYaml(), "copy");
  if (!again)
    llvm::report_fatal_error(again.takeError());
  if (*again != *target)
    llvm::report_fatal_error("the target changed when it was written");
  return 0;
}
