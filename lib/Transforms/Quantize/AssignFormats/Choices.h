// What a plan chooses among, and what each choice costs.
#pragma once

#include "AssignFormats/Activations.h"
#include "AssignFormats/WeightNoise.h"

#include "mlir/IR/IRMapping.h"

namespace npu::quantizer {

/// What some choices add up to, as predicted.
struct Totals {
  /// A noise of 1 is what the outputs may have.
  double noise = 0, cycles = 0, passesPerMac = 0;

  Totals operator+(const Totals &other) const {
    return {noise + other.noise, cycles + other.cycles,
            passesPerMac + other.passesPerMac};
  }
  Totals operator-(const Totals &other) const {
    return {noise - other.noise, cycles - other.cycles,
            passesPerMac - other.passesPerMac};
  }
  bool operator==(const Totals &) const = default;
};

/// The runs whose cycles a plan counts. That is one of the model as it stands,
/// unless it has a cache. It is then one step of decoding, which waits for the
/// weights and not for the passes, and as many tokens of a prompt.
class CountedRuns {
public:
  CountedRuns(mlir::func::FuncOp model, const Target &target);

  const Target &target;

  /// Adds up a cost of each, given where it has the model's values.
  double sum(llvm::function_ref<double(const mlir::IRMapping &)> cost) const {
    double decoded = decoding ? cost(inDecoding) : 0;
    return decoded + ownShare * cost({});
  }

private:
  mlir::OwningOpRef<mlir::ModuleOp> decoding;
  mlir::IRMapping inDecoding;
  double ownShare = 1;
};

/// The option that each item takes.
using Picked = std::vector<uint8_t>;

/// The items of a plan are the groups, then the layers, and then the tables.
/// An item's first option is its cheapest, and its last the most accurate.
class Choices {
public:
  Choices(const CountedRuns &runs, llvm::ArrayRef<FormatGroup> groups,
          llvm::ArrayRef<PlannedLayer> layers,
          llvm::ArrayRef<TableOption> tables);

  size_t size() const { return items.size(); }
  size_t optionsOf(size_t item) const { return items[item].options; }
  /// The layers whose cycles depend on a group.
  llvm::ArrayRef<size_t> readersOf(size_t item) const {
    return items[item].readers;
  }
  Totals totalsOf(const Picked &picked, size_t item) const;

  FormatAssignment assignmentOf(const Picked &picked) const;
  /// What a layer's weights and operands add to the noise.
  double noiseOf(const Picked &picked, size_t layer) const;

  const llvm::ArrayRef<FormatGroup> groups;
  const llvm::ArrayRef<PlannedLayer> layers;
  const llvm::ArrayRef<TableOption> tables;

private:
  struct Item {
    size_t options;
    /// A layer has a row of these for each precision of its input.
    std::vector<Totals> totals = {};
    llvm::SmallVector<size_t, 2> readers = {};
  };

  std::vector<Item> items;
};

} // namespace npu::quantizer
