// How often a classifier's first output names the label.
#include "Score.h"

#include "npu/Data/Labels.h"
#include "npu/Support/Error.h"

using namespace npu;

llvm::Expected<Score> Score::create(llvm::StringRef labelsPath,
                                    const Program &program, size_t samples,
                                    llvm::ArrayRef<std::string> images) {
  Score score;
  if (llvm::Error error = readLabels(labelsPath, images).moveInto(score.labels))
    return error;
  if (program.outputs.empty())
    return makeError("{0}: the program has no output to compare with",
                     labelsPath);
  const Port &port = program.outputs.front().port;
  // A model with a batch of several takes a label for each of its rows.
  bool hasRows = port.shape.size() > (isFloat(port.type) ? 1 : 0);
  size_t rows = hasRows ? port.shape.front() : 1;
  if (score.size() != samples * rows)
    return makeError("{0}: expected {1} labels for {2} samples, but it has {3}",
                     labelsPath, samples * rows, samples, score.size());
  score.classes = elementCount(port.shape) / rows;
  if (score.classes == 1 && isFloat(port.type))
    return makeError("{0}: labels need a score for each class, but output "
                     "'{1}' has only one",
                     labelsPath, port.name);
  for (auto [index, label] : llvm::enumerate(score.labels))
    if (score.classes > 1 && static_cast<size_t>(label) >= score.classes)
      return makeError("{0}: label {1} is {2}, but output '{3}' has the "
                       "classes 0 to {4}",
                       labelsPath, index, label, port.name, score.classes - 1);
  return score;
}

void Score::add(size_t sample, const HostArray &output) {
  std::vector<double> values = output.values<double>();
  size_t rows = values.size() / classes;
  for (size_t row = 0; row < rows; ++row) {
    auto scores = llvm::ArrayRef(values).slice(row * classes, classes);
    double answer =
        classes == 1
            ? scores.front()
            : static_cast<double>(llvm::max_element(scores) - scores.begin());
    hitCount += answer == static_cast<double>(labels[sample * rows + row]);
  }
}
