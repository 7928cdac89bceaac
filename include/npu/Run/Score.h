// How often a classifier's first output names the label.
#pragma once

#include "npu/Data/Dataset.h"

namespace npu {

/// A copy counts on its own, so two runs over one dataset may be compared.
class Score {
public:
  /// The labels come from their file, which must fit the samples and the
  /// output's classes. With an empty path they come from the dataset's class
  /// subfolders, if it has any; where those do not fit, a warning says why.
  static llvm::Expected<std::optional<Score>>
  create(llvm::StringRef labelsPath, const Dataset &dataset,
         llvm::ArrayRef<Port> outputs, size_t samples,
         std::vector<std::string> &warnings);

  /// Takes the first output of a sample, once.
  void add(size_t sample, const HostArray &output);

  size_t hits() const { return hitCount; }
  size_t size() const { return labels.size(); }
  double top1() const {
    return static_cast<double>(hitCount) / static_cast<double>(size());
  }

private:
  /// Fails unless the labels fit the samples and the output's classes.
  static llvm::Expected<Score> withLabels(std::vector<int64_t> labels,
                                          llvm::ArrayRef<Port> outputs,
                                          size_t samples, bool areImages);

  std::vector<int64_t> labels;
  /// The scores for each label. An output with one is the class itself.
  size_t classes = 1;
  size_t hitCount = 0;
};

} // namespace npu
