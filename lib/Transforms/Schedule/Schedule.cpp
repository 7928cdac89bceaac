// List scheduling. Interlocks make any order right that respects I3, so this
// only chooses one in which no unit waits behind another's instruction.
#include "npu/Dialect/Isa/Analyses.h"
#include "npu/Machine/Cost.h"
#include "npu/Transforms/Backend.h"

#include <map>
#include <queue>

namespace npu {
#define GEN_PASS_DEF_SCHEDULE
#include "npu/Passes/Backend.h.inc"
} // namespace npu

using namespace mlir;
using namespace npu;

template <typename T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

namespace {
/// Runs the program on a machine whose units each take, of all instructions
/// that may start, the one that the tiler wrote first: the one needed soonest.
class Scheduler {
public:
  Scheduler(ArrayRef<Instruction> instructions,
            const Dependencies &dependencies, const Target &target)
      : nodes(instructions.size()) {
    std::map<std::array<int64_t, 3>, uint32_t> lastMessage;
    for (auto [index, instruction] : llvm::enumerate(instructions)) {
      Node &node = nodes[index];
      node.cost = costOf(instruction, target);
      // Loads and stores take turns on the bus.
      node.resource =
          node.cost.dramBytes > 0
              ? &resources[{target.dramOf(instruction.device), std::nullopt}]
              : &resources[{instruction.device, node.cost.unit}];
      for (Dependency dependency : dependencies[index])
        link(dependency, index);
      // A receive takes the sender's next message, so messages keep their
      // order.
      if (std::optional<int64_t> peer = peerOf(instruction)) {
        auto [last, isFirst] = lastMessage.try_emplace(
            {instruction.device, *peer, node.cost.unit == Unit::Send}, index);
        if (!isFirst)
          link({std::exchange(last->second, index), true}, index);
      }
    }
  }

  /// The instructions, by the time at which they start.
  std::vector<uint32_t> run() {
    for (auto [index, node] : llvm::enumerate(nodes))
      if (node.waitsFor == 0)
        events.emplace(0, index);
    while (!events.empty()) {
      int64_t now = events.top().first;
      SmallVector<Resource *> touched;
      for (; !events.empty() && events.top().first == now; events.pop()) {
        Node &node = nodes[events.top().second];
        if (!std::exchange(node.isOffered, true))
          node.resource->ready.push(events.top().second);
        touched.push_back(node.resource);
      }
      for (Resource *resource : touched)
        if (resource->freeAt <= now && !resource->ready.empty())
          start(*resource, now);
    }
    return order;
  }

private:
  struct Resource {
    MinHeap<uint32_t> ready;
    int64_t freeAt = 0;
  };
  struct Node {
    Cost cost = {};
    Resource *resource = nullptr;
    SmallVector<Dependency, 2> successors;
    unsigned waitsFor = 0;
    int64_t readyAt = 0;
    bool isOffered = false;
  };

  static std::optional<int64_t> peerOf(const Instruction &instruction) {
    if (const auto *send = std::get_if<Send>(&instruction.body))
      return send->peer;
    if (const auto *receive = std::get_if<Receive>(&instruction.body))
      return receive->peer;
    return std::nullopt;
  }

  void link(Dependency earlier, uint32_t later) {
    nodes[earlier.on].successors.push_back({later, earlier.orderOnly});
    ++nodes[later].waitsFor;
  }

  void start(Resource &resource, int64_t now) {
    uint32_t index = resource.ready.top();
    resource.ready.pop();
    order.push_back(index);
    const Node &node = nodes[index];
    resource.freeAt = now + node.cost.cycles;
    events.emplace(resource.freeAt, index);
    for (Dependency edge : node.successors) {
      Node &next = nodes[edge.on];
      next.readyAt =
          std::max(next.readyAt,
                   resource.freeAt + (edge.orderOnly ? 0 : node.cost.latency));
      if (--next.waitsFor == 0)
        events.emplace(next.readyAt, edge.on);
    }
  }

  std::vector<Node> nodes;
  /// A device's unit, or its bus.
  std::map<std::pair<int64_t, std::optional<Unit>>, Resource> resources;
  /// When an instruction may start, and then when it leaves its unit.
  MinHeap<std::pair<int64_t, uint32_t>> events;
  std::vector<uint32_t> order;
};
} // namespace

static void schedule(Isa::ProgramOp program, const DependencyAnalysis &analysis,
                     const Target &target) {
  const Isa::Listing &listing = analysis.listing;
  Block *body = program.getBody();
  for (uint32_t index :
       Scheduler(listing.instructions, analysis.dependencies, target).run())
    listing.ops[index]->moveBefore(body, body->end());
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*body)))
    if (isa<Isa::HostReadOp, Isa::HostCheckOp>(op))
      op->moveBefore(body, body->end());
}

namespace {
struct SchedulePass : npu::impl::ScheduleBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    auto run = [&](Isa::ProgramOp program, const Target &target) {
      if (!program->removeAttr(Isa::unscheduledAttrName) && !always &&
          !Isa::findVirtualBuffer(program)) {
        markAllAnalysesPreserved();
        return success();
      }
      const auto &analysis = getChildAnalysis<DependencyAnalysis>(program);
      if (analysis.isValid)
        schedule(program, analysis, target);
      return success(analysis.isValid);
    };
    if (failed(Isa::withProgram(getOperation(), run)))
      signalPassFailure();
  }
};
} // namespace
