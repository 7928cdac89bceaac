// Which entry points and states a compilation is to have.
#pragma once

#include "npu/Data/Dataset.h"
#include "npu/Dialect/Npu/Model.h"
#include "npu/Driver/SizeOptions.h"
#include "npu/Import/Onnx.h"

namespace npu {

struct SizePlan {
  struct State {
    StateRole role;
    /// A mask and the positions have no output.
    std::string input, output = {};
    /// Along which a cache grows.
    unsigned axis = 0;
  };
  /// An axis of an input whose size is the sum of some dimensions.
  struct FreeAxis {
    std::string input;
    size_t axis;
    llvm::SmallVector<size_t, 2> dims;
  };

  std::vector<State> states;
  /// The dimensions that vary. The tokens in a cache are the last.
  std::vector<std::string> dims;
  std::vector<FreeAxis> axes;
  /// With 0 along those axes.
  std::map<std::string, Shape> shapes;
  /// The size of each dimension: in calibration, and in each entry point.
  Shape calibrated;
  std::vector<Shape> sizes;
  std::vector<EntryPoint> entries;

  /// `data` is null if there is none, or it is random.
  static llvm::Expected<SizePlan> make(const Signature &signature,
                                       const SizeOptions &options,
                                       const Dataset *data);

  bool hasCache() const { return !entries.empty() && entries[0].cache; }
  std::map<std::string, Shape> shapesAt(llvm::ArrayRef<int64_t> own) const;
  /// As in `batch=4`.
  std::string describe(llvm::ArrayRef<int64_t> own) const;
};

/// Gives the states of a model that was just imported their `npu.state`. The
/// result of a cache is cut down to its new tokens.
mlir::LogicalResult markStates(mlir::ModuleOp module, const SizePlan &plan);

} // namespace npu
