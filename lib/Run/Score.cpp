// How often a classifier's first output names the label.
#include "npu/Run/Score.h"

#include "npu/Data/Labels.h"
#include "npu/Support/Error.h"

#include "llvm/Support/MathExtras.h"

using namespace npu;

/// A model with a batch of several takes a label for each of its rows.
static size_t rowsOf(const Port &output) {
  bool hasRows = output.shape.size() > (isFloat(output.type) ? 1 : 0);
  return hasRows ? output.shape.front() : 1;
}

static size_t classesOf(const Port &output) {
  return elementCount(output.shape) / rowsOf(output);
}

llvm::Expected<Score> Score::withLabels(std::vector<int64_t> labels,
                                        llvm::ArrayRef<Port> outputs,
                                        size_t samples, bool areImages) {
  if (outputs.empty())
    return makeError("the program has no output to compare with");
  Score score;
  score.labels = std::move(labels);
  const Port &port = outputs.front();
  size_t rows = rowsOf(port);
  // Images need not fill the last batch.
  if (score.size() != samples * rows &&
      !(areImages && llvm::divideCeil(score.size(), rows) == samples))
    return makeError("expected {0} labels for {1} samples, but it has {2}",
                     samples * rows, samples, score.size());
  score.classes = classesOf(port);
  if (score.classes == 1 && isFloat(port.type))
    return makeError(
        "labels need a score for each class, but output '{0}' has only one",
        port.name);
  for (auto [index, label] : llvm::enumerate(score.labels))
    if (score.classes > 1 && static_cast<size_t>(label) >= score.classes)
      return makeError(
          "label {0} is {1}, but output '{2}' has the classes 0 to {3}", index,
          label, port.name, score.classes - 1);
  return score;
}

/// The number that each subfolder is named by, if they all are.
static std::optional<std::vector<int64_t>>
numbersOf(const ImageFolder &images) {
  std::vector<int64_t> numbers;
  for (llvm::StringRef name : images.classes)
    if (name.getAsInteger(10, numbers.emplace_back()))
      return std::nullopt;
  return numbers;
}

/// With a subfolder for each class, they count in the order of their letters,
/// as in torchvision. With fewer, only their names can say which they are.
static llvm::Expected<std::vector<int64_t>>
labelsOfSubfolders(const ImageFolder &images, size_t classes,
                   std::vector<std::string> &warnings) {
  std::optional<std::vector<int64_t>> numbers = numbersOf(images);
  // An output that is the class itself does not say how many there are.
  if (classes == images.classes.size() || classes == 1) {
    if (numbers && !llvm::is_sorted(*numbers))
      warnings.push_back(images.root +
                         ": the subfolders count in the order of their "
                         "letters, as in torchvision, so '10' comes before "
                         "'2'; give --labels if their names are the classes");
    return images.labels;
  }
  if (!numbers)
    return makeError(
        "it has {0} subfolders, and the first output has {1} classes",
        images.classes.size(), classes);
  std::vector<int64_t> labels = images.labels;
  for (int64_t &label : labels)
    label = (*numbers)[label];
  return labels;
}

llvm::Expected<std::optional<Score>>
Score::create(llvm::StringRef labelsPath, const Dataset &dataset,
              llvm::ArrayRef<Port> outputs, size_t samples,
              std::vector<std::string> &warnings) {
  const ImageFolder *images = dataset.images();
  if (!labelsPath.empty()) {
    auto labels =
        readLabels(labelsPath, images ? llvm::ArrayRef(images->names)
                                      : llvm::ArrayRef<std::string>());
    if (!labels)
      return labels.takeError();
    if (images && labels->size() != images->names.size())
      return makeError(
          "{0}: expected {1} labels, one for each image, but it has {2}",
          labelsPath, images->names.size(), labels->size());
    llvm::Expected<Score> score =
        withLabels(std::move(*labels), outputs, samples, images != nullptr);
    if (!score)
      return within(labelsPath, score.takeError());
    return std::optional(std::move(*score));
  }
  if (!images || images->classes.empty() || outputs.empty())
    return std::nullopt;
  auto labels =
      labelsOfSubfolders(*images, classesOf(outputs.front()), warnings);
  llvm::Expected<Score> score = labels ? withLabels(std::move(*labels), outputs,
                                                    samples, /*areImages=*/true)
                                       : labels.takeError();
  if (score)
    return std::optional(std::move(*score));
  warnings.push_back(images->root + ": no top-1 without --labels: " +
                     toString(score.takeError()));
  return std::nullopt;
}

void Score::add(size_t sample, const HostArray &output) {
  std::vector<double> values = output.values<double>();
  size_t rows = values.size() / classes;
  // The rows that fill the last batch have no labels.
  for (size_t row = 0; row < rows && sample * rows + row < size(); ++row) {
    auto scores = llvm::ArrayRef(values).slice(row * classes, classes);
    double answer =
        classes == 1
            ? scores.front()
            : static_cast<double>(llvm::max_element(scores) - scores.begin());
    hitCount += answer == static_cast<double>(labels[sample * rows + row]);
  }
}
