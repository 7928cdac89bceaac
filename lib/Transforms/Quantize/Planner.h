// Spends passes where they remove the most noise.
#pragma once

#include "Layers.h"

namespace npu::quantizer {

struct Plan {
  /// Each group's level, and for each layer each block's format.
  std::vector<uint8_t> levels;
  std::vector<std::vector<uint8_t>> blocks;
  /// As predicted. A noise of 1 is what the outputs may have.
  double noise = 0, passesPerMac = 0;

  bool operator==(const Plan &) const = default;
};

class Planner {
public:
  Planner(const Job &job, llvm::ArrayRef<Group> groups,
          llvm::ArrayRef<Layer> layers);

  Plan cheapest() const;
  /// Every choice at its most accurate, even where no gain is predicted.
  Plan widest() const;
  /// The cheapest within a noise, or else the widest.
  Plan withinNoise(double noise) const;
  /// The least noisy within a number of passes a MAC, or else the cheapest.
  Plan withinPasses(double passesPerMac) const;

  /// What a layer's weights and operands add to a plan's noise.
  double noiseOf(const Plan &plan, size_t layer) const;

private:
  Plan atPrice(double price) const;
  /// The plan at the boundary of the prices at which `holds`, which does at
  /// `good` and does not at `bad`.
  Plan bisect(double good, double bad,
              llvm::function_ref<bool(const Plan &)> holds) const;
  double chooseBlocks(Plan &plan, size_t layer, double price) const;
  void chooseLevel(Plan &plan, size_t group, double price) const;
  void spendRest(Plan &plan, double passesPerMac) const;
  double tensorCost(const Plan &plan, size_t layer) const;
  void total(Plan &plan) const;

  llvm::ArrayRef<Group> groups;
  llvm::ArrayRef<Layer> layers;
  /// Costs count passes a MAC: each layer's share of the multiply-accumulates,
  /// and what a bit more in each element of a group is worth.
  std::vector<double> macShares, bitCosts;
  std::vector<llvm::SmallVector<size_t, 2>> readers;
};

} // namespace npu::quantizer
