// How often a classifier's first output names the label.
#pragma once

#include "npu/Machine/Program.h"

namespace npu {

class Score {
public:
  /// Fails unless the labels fit the samples and the output's classes.
  static llvm::Expected<Score> create(llvm::StringRef labelsPath,
                                      const Program &program, size_t samples,
                                      llvm::ArrayRef<std::string> images);

  void add(size_t sample, const HostArray &output);

  size_t hits() const { return hitCount; }
  size_t size() const { return labels.size(); }
  double top1() const {
    return static_cast<double>(hitCount) / static_cast<double>(size());
  }

private:
  std::vector<int64_t> labels;
  /// The scores for each label. An output with one is the class itself.
  size_t classes = 1;
  size_t hitCount = 0;
};

} // namespace npu
