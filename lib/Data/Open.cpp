// Opens the kind of dataset that a path holds. It has a file of its own so that
// the Python module, which takes only arrays, loads no image libraries: they
// could clash with those of Pillow or OpenCV in the same process.
#include "Datasets.h"
#include "npu/Support/Error.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace npu {

Expected<std::unique_ptr<Dataset>> openDataset(StringRef path,
                                               const ImageOptions &images) {
  bool isFolder = sys::fs::is_directory(path);
  if (!isFolder && sys::fs::exists(path) && images != ImageOptions())
    return makeError("{0}: the --image options are for a folder of images; "
                     "arrays are taken as they are",
                     path);
  auto dataset = isFolder ? openImages(path, images) : openArrays(path);
  if (!dataset)
    return within(path, dataset.takeError());
  return dataset;
}

} // namespace npu
