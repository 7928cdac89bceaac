// Notices data that is so unlike the calibration data that results are void.
#pragma once

#include "npu/Emulator/Emulator.h"

#include <mutex>

namespace npu {

/// Follows the samples of one run or session, and weighs what they saturate by
/// the program's tolerances. Several threads may share one.
class Watch {
public:
  explicit Watch(llvm::ArrayRef<Program> binary);

  /// Void results are then a warning, and not an error.
  void allowSaturation(bool allow) { isAllowed = allow; }

  /// Fails if the sample's results are void, or it is the latest of many whose
  /// results are poor.
  llvm::Error add(const Inference &inference);
  /// For a run whose samples have all been added: fails if they were poor on
  /// average, or all too quiet.
  llvm::Error finish();
  /// For a session, which has no end: fails once so many samples were all too
  /// quiet that it can be no pause.
  llvm::Error checkSoFar();

  /// Those that have not been taken yet. Each comes once.
  std::vector<std::string> takeWarnings();

private:
  /// What a sample saturates most, and the harm of all that it saturates.
  struct Finding {
    double harm = 0;
    std::string cause = {};
  };

  /// Of one input's samples, those that are zeros aside.
  struct Level {
    size_t count = 0;
    double highest = 0, squares = 0, fourthPowers = 0;

    void add(double level);
    /// Each sample counts by its power, so that pauses hardly do.
    double typical() const;
  };

  Finding weigh(const Inference &inference) const;
  std::string findUnweighed(const Inference &inference) const;
  llvm::Error checkLevels(size_t leastSamples);
  llvm::Error complain(const llvm::Twine &message);

  llvm::ArrayRef<Program> binary;
  /// For each entry point.
  std::vector<std::map<LayerFormat, float>> layerHarms;
  /// A program with no products may well keep to float32, and to its NaNs.
  bool losesNans;
  bool isAllowed = false;

  std::mutex mutex;
  size_t samples = 0;
  /// The harm beyond what each sample is allowed, summed since it was last 0.
  double backlog = 0;
  double totalHarm = 0;
  Finding worst;
  std::vector<Level> levels;
  std::vector<std::string> warnings;
  bool hasWarned = false;
};

} // namespace npu
