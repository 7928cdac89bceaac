// Any `.npy` file is refused, or else all of its elements can be read.
#include "npu/Data/Npy.h"

using namespace npu;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::Expected<StoredArray> array =
      openNpy(ByteSource::ofMemory({data, size}));
  if (errorToBool(array.takeError()))
    return 0;
  HostArray whole = cantFail(array->read(0, array->shape));
  if (std::ssize(whole.values<double>()) != elementCount(array->shape))
    llvm::report_fatal_error("the array does not have its shape");
  return 0;
}
