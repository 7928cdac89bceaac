// The tensors on which a model's accuracy is judged.
#pragma once

#include "Calibrate/Postprocessing.h"
#include "Calibrate/Selections.h"
#include "Common/Goal.h"

#include "npu/Accuracy/Parts.h"

namespace npu::quantizer {

struct Criterion {
  enum class Kind : uint8_t {
    /// An output of floats.
    Real,
    /// An output of integers or booleans.
    Discrete,
    /// Floats that such an output is rounded from or compares.
    Deciding,
    /// What a selection picks among.
    Candidates
  };

  Kind kind;
  mlir::Value value;
  /// For what is no output, it has the name of the node that reads it.
  Port port;
  Selected selected = Selected::No;
  Parts parts = {};

  /// Whether its channels are the scores of classes or tokens.
  bool isLogits = false;

  bool needsRatio(const Goal &goal) const {
    return !isLogits || goal.namesRatio || !goal.topAgreement;
  }
  bool isOutput() const { return kind <= Kind::Discrete; }
  /// How much its noise counts in a plan's. Decisions need more accurate values
  /// than the goal asks of an output.
  double weight() const { return kind == Kind::Deciding ? Goal::nearTie : 1; }
  /// Adds some samples to a sum for each part.
  void compare(llvm::ArrayRef<const Tensor *> wanted,
               llvm::ArrayRef<const Tensor *> got,
               std::vector<Difference> &sums) const {
    for (auto [want, have] : llvm::zip_equal(wanted, got))
      parts.compare(want->toFloats(), have->toFloats(), sums);
  }
};

/// The model's outputs in order, less those of a cache, and then the tensors
/// that decide them. They have no parts yet.
std::vector<Criterion> listCriteria(const QuantizeContext &context);

/// Whether a float output's last axis is the device's too, and has a choice.
bool mayBeLogits(const Criterion &criterion);

/// The parts whose noises a plan's prediction adds up.
size_t countParts(llvm::ArrayRef<Criterion> criteria);

/// The postprocessing's inputs and the criteria's tensors, which a batch keeps
/// to its end.
llvm::SetVector<mlir::Value> judgedValues(const Postprocessing &postprocessing,
                                          llvm::ArrayRef<Criterion> criteria);

/// `reference` has those of the float model, for the samples that are held.
void findParts(const QuantizeContext &context, const TensorBatch &reference,
               llvm::MutableArrayRef<Criterion> criteria);

} // namespace npu::quantizer
