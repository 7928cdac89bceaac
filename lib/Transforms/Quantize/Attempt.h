// Carries out a plan beside the float model, and measures what it loses.
#pragma once

#include "Planner.h"
#include "Stream.h"

namespace npu::quantizer {

struct Attempt;

/// All that is known before any plan is tried.
struct Study {
  const Job &job;
  const Interpreter &interpreter;
  const Profile &profile;
  llvm::ArrayRef<Group> groups;
  llvm::ArrayRef<Layer> layers;
  /// The fitted samples, then the measured ones.
  llvm::ArrayRef<Inputs> inputs;
  /// Empty unless the model has states.
  Stream stream = {};

  /// Runs the float model, or else an attempt, and keeps the criteria's tensors
  /// and the tail's inputs.
  Walk run(llvm::ArrayRef<Inputs> samples,
           const Attempt *attempt = nullptr) const;
};

/// A quantized model that has not touched the IR yet.
struct Attempt {
  struct Constants {
    ProductOpInterface op;
    /// Products that shared their weights still do.
    std::shared_ptr<const Tensor> weights;
    Tensor scale, bias;

    /// Float sums are quicker than exact ones, and differ far below the noise.
    std::vector<Tensor> asFloats() const {
      return {convert(*weights, Format::float32()), scale, bias};
    }
  };

  Plan plan;
  Walk::Formats formats = Walk::Formats();
  std::vector<Constants> constants = {};
  QuantizeResult result = {};
  /// The noise of the worst criterion, as a share of what the goal allows.
  double miss = 0;
  /// That one's place among the result's outputs.
  size_t worst = 0;
  /// The same for how often selections pick as the float model does. Near ties
  /// can spoil that at any precision, so it is aimed for and not required.
  double pickMiss = 0;

  static Attempt make(const Study &study, Plan plan);

  /// Changes the model's types and constants.
  void apply(mlir::func::FuncOp model) const;
};

} // namespace npu::quantizer
