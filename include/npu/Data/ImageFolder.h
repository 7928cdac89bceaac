// The images in a folder, in the order in which they are samples.
#pragma once

#include "llvm/Support/Error.h"

#include <vector>

namespace npu {

/// A folder's own images, or if it has none, those below its subfolders. Each
/// of these is then a class, as in torchvision's ImageFolder.
struct ImageFolder {
  std::string root;
  /// Each image's path below the root, class by class.
  std::vector<std::string> names;
  /// The subfolders, in the order of their letters; none for a flat folder.
  std::vector<std::string> classes;
  /// For each image, an index into `classes`; none for a flat folder.
  std::vector<int64_t> labels;
  /// For the user, about the files that were skipped.
  std::vector<std::string> warnings;

  /// Refuses a folder with no images, or with some of a kind that cannot be
  /// read.
  static llvm::Expected<ImageFolder> list(llvm::StringRef root);

  std::string pathOf(size_t image) const { return root + "/" + names[image]; }
  std::vector<std::string> paths() const;
};

bool isImageName(llvm::StringRef path);

/// The order of images. Numbers count by value, so `2.png` comes before
/// `003.png` and `10.png`.
bool comesBefore(llvm::StringRef a, llvm::StringRef b);

} // namespace npu
