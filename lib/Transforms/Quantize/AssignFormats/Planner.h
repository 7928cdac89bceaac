// Spends cycles where they remove the most noise.
#pragma once

#include "AssignFormats/Choices.h"

namespace npu::quantizer {

struct FormatPlan : Totals {
  Picked picked;

  bool operator==(const FormatPlan &other) const {
    return picked == other.picked;
  }
};

class Planner {
public:
  using Measure = double Totals::*;

  explicit Planner(const Choices &choices) : choices(choices) {}

  /// The least of a cost, whatever the noise.
  FormatPlan cheapest(Measure cost = &Totals::cycles) const;
  /// Every choice at its most accurate, even where no gain is predicted.
  FormatPlan widest() const;
  /// The fewest cycles within a noise, or else the widest.
  FormatPlan withinNoise(double noise) const;
  /// The least noise within a cost, or else the cheapest.
  FormatPlan withinCost(Measure cost, double most) const;

  const Choices &choices;

private:
  /// Finds the plan with the least `objective`, whose `bounded` is at most
  /// `most`.
  struct Problem {
    Measure objective, bounded;
    double most;
  };

  FormatPlan solve(const Problem &problem) const;
  FormatPlan planOf(Picked picked) const;
  FormatPlan atPrice(Measure cost, double price) const;
  Totals around(const Picked &picked, size_t item) const;
  void makeMoves(FormatPlan &plan, const Problem &problem) const;
};

} // namespace npu::quantizer
