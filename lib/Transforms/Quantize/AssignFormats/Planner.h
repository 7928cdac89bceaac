// Spends passes where they remove the most noise.
#pragma once

#include "AssignFormats/WeightNoise.h"
#include "Fit/Assignment.h"

namespace npu::quantizer {

struct FormatPlan {
  /// Each group's precision, and for each layer each block's format.
  std::vector<uint8_t> precisions;
  std::vector<std::vector<uint8_t>> blocks;
  /// As predicted. A noise of 1 is what the outputs may have.
  double noise = 0, passesPerMac = 0;

  bool operator==(const FormatPlan &) const = default;
};

class Planner {
public:
  Planner(const Target &target, llvm::ArrayRef<FormatGroup> groups,
          llvm::ArrayRef<PlannedLayer> layers);

  FormatPlan cheapest() const;
  /// Every choice at its most accurate, even where no gain is predicted.
  FormatPlan widest() const;
  /// The cheapest within a noise, or else the widest.
  FormatPlan withinNoise(double noise) const;
  /// The least noisy within a number of passes a MAC, or else the cheapest.
  FormatPlan withinPasses(double passesPerMac) const;

  FormatAssignment assignmentOf(const FormatPlan &plan) const;
  /// What a layer's weights and operands add to a plan's noise.
  double noiseOf(const FormatPlan &plan, size_t layer) const;

private:
  FormatPlan atPrice(double price) const;
  /// The plan at the boundary of the prices at which `holds`, which does at
  /// `good` and does not at `bad`.
  FormatPlan bisect(double good, double bad,
                    llvm::function_ref<bool(const FormatPlan &)> holds) const;
  double chooseBlocks(FormatPlan &plan, size_t layer, double price) const;
  void choosePrecision(FormatPlan &plan, size_t group, double price) const;
  void spendRest(FormatPlan &plan, double passesPerMac) const;
  double tensorCost(const FormatPlan &plan, size_t layer) const;
  void total(FormatPlan &plan) const;

  llvm::ArrayRef<FormatGroup> groups;
  llvm::ArrayRef<PlannedLayer> layers;
  /// Costs count passes a MAC: each layer's share of the multiply-accumulates,
  /// and what a bit more in each element of a group is worth.
  std::vector<double> macShares, bitCosts;
  std::vector<llvm::SmallVector<size_t, 2>> readers;
};

} // namespace npu::quantizer
