// Carries out a plan beside the float model, and measures what it loses.
#pragma once

#include "Planner.h"
#include "Walk.h"

namespace npu::quantizer {

/// All that is known before any plan is tried.
struct Study {
  const Job &job;
  const Interpreter &interpreter;
  const Profile &profile;
  llvm::ArrayRef<Group> groups;
  llvm::ArrayRef<Layer> layers;
  /// The fitted samples, then the measured ones.
  llvm::ArrayRef<Inputs> inputs;
};

/// A quantized model that has not touched the IR yet.
struct Attempt {
  struct Constants {
    ProductOpInterface op;
    /// Products that shared their weights still do.
    std::shared_ptr<const Tensor> weights;
    Tensor scale, bias;
  };

  Plan plan;
  Walk::Formats formats = Walk::Formats();
  std::vector<Constants> constants = {};
  QuantizeResult result = {};
  /// For each output, its noise as a share of what the goal allows.
  std::vector<double> misses = {};

  static Attempt make(const Study &study, Plan plan);

  double miss() const {
    return misses.empty() ? 0 : *llvm::max_element(misses);
  }
  /// Changes the model's types and constants.
  void apply(mlir::func::FuncOp model) const;
};

} // namespace npu::quantizer
