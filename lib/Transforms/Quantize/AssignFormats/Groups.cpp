// Decides which tensors are quantized, and which of them together.
#include "AssignFormats/Groups.h"

#include "npu/Dialect/Npu/Fusion.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;
using namespace npu;
using namespace npu::quantizer;

/// A smaller tensor costs too little traffic to be worth a risk of saturation.
static constexpr int64_t leastStored = 2048;

namespace {
/// Where tensors lie among the layers.
class Storage {
public:
  explicit Storage(const QuantizeContext &context);

  /// Whether a tensor passes from layer to layer through memory, and is no part
  /// of a softmax or a normalisation.
  bool isStored(Value value) const {
    return sizeOf(value) >= leastStored && feedsLayer.contains(value) &&
           !afterReduction.contains(value) && !fused.contains(value);
  }

private:
  static bool isLayer(Operation *op) {
    return isa<ProductOpInterface, PoolOp>(op);
  }
  static bool isGlobalPool(Operation *op) {
    auto reduce = dyn_cast<ReduceOp>(op);
    return reduce && reduce.getKind() == ReduceKind::Sum &&
           isMovement(reduce.getInput().getDefiningOp());
  }

  DenseSet<Value> fused, afterReduction, feedsLayer;
};

/// A use of a tensor by the matrix unit.
struct Demand {
  OpOperand *use;
  Requirement requirement;
};
} // namespace

Storage::Storage(const QuantizeContext &context)
    : fused(findFusedTensors(findFusedGroups(context.model, context.target))) {
  Block &body = context.body();
  auto followsReduction = [&](Value value) {
    return afterReduction.contains(value);
  };
  for (Operation &op : body.without_terminator())
    if (isa<ReduceOp, SegmentReduceOp>(op) ||
        (!isLayer(&op) && llvm::any_of(op.getOperands(), followsReduction)))
      afterReduction.insert(op.getResult(0));
  for (Operation &op : llvm::reverse(body.without_terminator()))
    if (isLayer(&op) || isGlobalPool(&op) ||
        (!isa<ReduceOp>(op) && feedsLayer.contains(op.getResult(0))))
      feedsLayer.insert_range(op.getOperands());
}

/// The float tensors, in sets that data movement joins. A constant that is
/// moved gets a copy of its own, since it takes the format of its set.
static std::vector<SmallVector<Value>> movementSets(Block &body) {
  llvm::EquivalenceClasses<Value> classes;
  for (Value argument : body.getArguments())
    classes.insert(argument);
  for (Operation &op : body.without_terminator()) {
    if (isa<ConstantOp>(op))
      continue;
    classes.insert(op.getResult(0));
    if (auto product = dyn_cast<ProductOpInterface>(op))
      for (OpOperand &use : tensorOperands(product))
        classes.insert(use.get());
    if (!isMovement(&op))
      continue;
    for (OpOperand &use :
         op.getOpOperands().take_front(movedOperands(&op).size())) {
      unshareConstant(use);
      classes.unionSets(op.getResult(0), use.get());
    }
  }
  std::vector<SmallVector<Value>> sets;
  for (const auto *entry : classes)
    if (entry->isLeader() && holdsFloats(entry->getData()))
      sets.push_back(llvm::to_vector(classes.members(*entry)));
  return sets;
}

static SmallVector<Demand> demandsOn(const QuantizeContext &context,
                                     ArrayRef<Value> values) {
  SmallVector<Demand> demands;
  for (Value value : values)
    for (OpOperand &use : value.getUses())
      if (auto product = dyn_cast<ProductOpInterface>(use.getOwner())) {
        auto [input, weights] = context.requirementsOf(product);
        demands.push_back(
            {&use, use.getOperandNumber() == 0 ? input : weights});
      }
  return demands;
}

/// The tensors that take other values in other entry points, whatever the data:
/// those that only positions, masks and the constants of one size make.
static DenseSet<Value> findUncalibrated(Block &body) {
  DenseSet<Value> found;
  for (Value argument : body.getArguments())
    if (hasRole(stateOf(argument), StateRole::Mask) ||
        hasRole(stateOf(argument), StateRole::Positions))
      found.insert(argument);
  auto isFound = [&](Value value) { return found.contains(value); };
  for (Operation &op : body.without_terminator())
    if (llvm::all_of(
            op.getOperands(),
            [&](Value value) { return isConstant(value) || isFound(value); }) &&
        (op.hasAttr(variantsAttrName) ||
         llvm::any_of(op.getOperands(), isFound)))
      found.insert(op.getResult(0));
  return found;
}

static bool mustStayFloat(const Profile &profile, Value value) {
  if (llvm::any_of(value.getUses(), [](OpOperand &use) {
        return isa<func::ReturnOp>(use.getOwner()) &&
               !hasRole(stateOf(use), StateRole::Cache);
      }))
    return true;
  if (isConstant(value))
    return !allFinite(tensorOf(value).toFloats());
  return !profile.tensors.at(value).isFinite;
}

/// Whether a product reads a slice that is far smaller than the rest of its
/// set, and would be left few of their format's bits.
static bool hasQuietSlice(const Profile &profile, ArrayRef<Value> values,
                          ArrayRef<Demand> demands) {
  // Two bits are worth a conversion.
  constexpr float mostRatio = 4;
  auto peakIn = [&](Value value) {
    return isConstant(value) ? peakOf(tensorOf(value).toFloats())
                             : profile.tensors.at(value).peak();
  };
  if (llvm::none_of(values, [](Value value) {
        return isa_and_present<SliceOp, ConcatOp>(value.getDefiningOp());
      }))
    return false;
  float peak = *llvm::max_element(llvm::map_to_vector(values, peakIn));
  return llvm::any_of(demands, [&](const Demand &demand) {
    return mostRatio * peakIn(demand.use->get()) < peak;
  });
}

/// Whether the tensors can themselves take the format that is demanded. Power
/// data cannot be moved or come from a reduction, and is too coarse for any
/// reader but a product.
static bool servesDirectly(ArrayRef<Value> values, ArrayRef<Demand> demands) {
  const Requirement &first = demands.front().requirement;
  return llvm::all_of(demands,
                      [&](const Demand &demand) {
                        return demand.requirement == first;
                      }) &&
         (!first.isPower() ||
          (values.size() == 1 && values[0].hasNUses(demands.size()) &&
           !isa_and_present<ReduceOp, SegmentReduceOp>(
               values[0].getDefiningOp())));
}

/// Gives each demand a copy of its tensor, which equal demands share.
static void insertConversions(ArrayRef<Demand> demands, Profile &profile,
                              std::vector<FormatGroup> &groups) {
  size_t first = groups.size();
  for (const auto &[use, requirement] : demands) {
    Value source = use->get();
    auto made = llvm::drop_begin(groups, first);
    auto shared = llvm::find_if(made, [&](const FormatGroup &group) {
      return group.requirement == requirement &&
             group.values[0].getDefiningOp()->getOperand(0) == source;
    });
    if (shared != made.end()) {
      use->set(shared->values[0]);
      continue;
    }
    Origin origin =
        source.getDefiningOp() ? Origin(source) : Origin(use->getOwner());
    Value copy = insertCopy(source, origin, profile);
    use->set(copy);
    groups.push_back({{copy}, requirement});
  }
}

/// A maximum is one of its taps, so in their format it has no error of its own.
static void joinAcrossMaxPools(Block &body, std::vector<FormatGroup> &groups) {
  DenseMap<Value, FormatGroup *> groupOf;
  for (FormatGroup &group : groups)
    for (Value value : group.values)
      if (!group.requirement || !group.requirement->isPower())
        groupOf[value] = &group;
  for (auto pool : body.getOps<PoolOp>()) {
    FormatGroup *from = groupOf.lookup(pool.getInput()),
                *to = groupOf.lookup(pool);
    if (pool.getKind() == ReduceKind::Sum || pool.getBounds() || !from || !to ||
        from == to ||
        (from->requirement && to->requirement &&
         from->requirement != to->requirement))
      continue;
    if (to->requirement)
      from->requirement = to->requirement;
    for (Value value : std::exchange(to->values, {})) {
      from->values.push_back(value);
      groupOf[value] = from;
    }
  }
  llvm::erase_if(groups,
                 [](FormatGroup &group) { return group.values.empty(); });
}

std::vector<FormatGroup> quantizer::formGroups(const QuantizeContext &context,
                                               Profile &profile) {
  std::vector<SmallVector<Value>> sets = movementSets(context.body());
  Storage storage(context);
  DenseSet<Value> inFloat = carriedValues(profile.states);
  inFloat.insert_range(findUncalibrated(context.body()));
  std::vector<FormatGroup> groups;
  for (const SmallVector<Value> &values : sets) {
    SmallVector<Demand> demands = demandsOn(context, values);
    bool isFree = llvm::none_of(values, [&](Value value) {
      return inFloat.contains(value) || mustStayFloat(profile, value);
    });
    if (isFree && !demands.empty() && servesDirectly(values, demands) &&
        !hasQuietSlice(profile, values, demands)) {
      groups.push_back({values, demands.front().requirement});
      continue;
    }
    insertConversions(demands, profile, groups);
    if (isFree && llvm::any_of(values, [&](Value value) {
          return storage.isStored(value) ||
                 hasRole(stateOf(value), StateRole::Cache);
        }))
      groups.push_back({values, std::nullopt});
  }
  joinAcrossMaxPools(context.body(), groups);
  return groups;
}
