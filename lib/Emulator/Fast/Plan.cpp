// Walks through a program once, and follows its constants and its sums.
#include "Plan.h"

#include "../Step/Step.h"
#include "Contents.h"
#include "Fusion.h"
#include "npu/Machine/Box.h"
#include "npu/Machine/Dependencies.h"

#include <cmath>

using namespace npu;
using namespace npu::fast;
using llvm::ArrayRef;
using Piece = Contents::Piece;

namespace {
/// An instruction whose parameters are known only once it is reached.
class LateTask final : public Task {
public:
  LateTask(const InstructionBody &body, Sums sums)
      : body(body), sums(std::move(sums)) {}
  void run(const Device &device, Scratch &scratch) const override {
    execute(device, body, scratch, sums);
  }

private:
  const InstructionBody &body;
  Sums sums;
};

class Planner {
public:
  Planner(const MemoryMap &map, Simd simd, WeightCache &cache, Plan &plan,
          std::deque<SumBlock> &blocks)
      : map(map), simd(simd), cache(cache), plan(plan), blocks(blocks),
        owners(map.target.devices) {}

  void read(int64_t device, const Access &access);
  void write(int64_t device, const Access &access, const Piece &piece) {
    contentsOf(device, access.memory).write(access.begin, access.end, piece);
  }
  void add(const Instruction &instruction);
  void finish();

private:
  Contents &contentsOf(int64_t device, Memory memory) {
    return contents[map.spaceOf(device, memory)];
  }
  llvm::MutableArrayRef<SumBlock *> ownersOf(int64_t device, int64_t address,
                                             int64_t rows);
  SumBlock *findSums(int64_t device, const SumBlock &wanted);
  Sums sumsOf(const Instruction &instruction);
  void noteResult(const Instruction &instruction, const Access &access);

  const MemoryMap &map;
  Simd simd;
  WeightCache &cache;
  Plan &plan;
  std::deque<SumBlock> &blocks;
  Scratch scratch;
  std::map<size_t, Contents> contents;
  /// For each device and row of accumulators, the block that last cleared it.
  std::vector<std::vector<SumBlock *>> owners;
  /// The blocks of each `output` that has several sets.
  std::vector<Sums> joined;
  std::vector<PendingStep> pending;
};
} // namespace

/// A read while the sample runs, of what the memory then really holds.
void Planner::read(int64_t device, const Access &access) {
  llvm::SmallVector<std::pair<int64_t, int64_t>> untouched;
  contentsOf(device, access.memory)
      .forEachPiece(access.begin, access.end,
                    [&](const Piece &piece, int64_t begin, int64_t end) {
                      if (piece.kind == Piece::Constant)
                        pending[piece.load].isUnread = false;
                      else if (piece.kind == Piece::Untouched)
                        untouched.emplace_back(begin, end);
                    });
  for (auto [begin, end] : untouched) {
    plan.clearing.add(map.placeOf(device, access.memory, begin),
                      (end - begin) * map.bytesPerAddress(access.memory));
    write(device, {access.memory, begin, end, true}, {Piece::Data});
  }
}

llvm::MutableArrayRef<SumBlock *>
Planner::ownersOf(int64_t device, int64_t address, int64_t rows) {
  std::vector<SumBlock *> &all = owners[device];
  all.resize(std::max(std::ssize(all), address + rows));
  return llvm::MutableArrayRef(all).slice(address, rows);
}

/// The block that has just those rows and lanes. If there is none, all that
/// have some of the rows must keep them as `step` does.
SumBlock *Planner::findSums(int64_t device, const SumBlock &wanted) {
  ArrayRef<SumBlock *> rows = ownersOf(device, wanted.address, wanted.rows);
  if (SumBlock *block = rows[0]; block && llvm::all_equal(rows) &&
                                 block->rows == wanted.rows &&
                                 block->lanes == wanted.lanes)
    return block;
  for (SumBlock *block : rows)
    if (block)
      block->bound = INFINITY;
  read(device, {Memory::Accumulator, wanted.address,
                wanted.address + wanted.rows, false});
  return nullptr;
}

Sums Planner::sumsOf(const Instruction &instruction) {
  int64_t device = instruction.device;
  Sums sums;
  if (const auto *output = std::get_if<Output>(&instruction.body))
    for (int64_t set = 0; set < output->sets(); ++set)
      sums.push_back(findSums(
          device, {output->accumulators.address + set * output->setPitch,
                   output->height * output->width, output->lanes}));
  const auto *matrix = std::get_if<Matrix>(&instruction.body);
  if (!matrix)
    return sums;
  plan.products += matrix->window.positions() * matrix->lanes * matrix->depth;
  SumBlock own{matrix->accumulators.address, matrix->window.positions(),
               matrix->lanes};
  if (matrix->accumulate)
    return {findSums(device, own)};
  llvm::fill(ownersOf(device, own.address, own.rows),
             &blocks.emplace_back(own));
  write(device,
        {Memory::Accumulator, own.address, own.address + own.rows, true},
        {Piece::Data});
  return {&blocks.back()};
}

/// Whether its elements fill its interval, in their order.
static bool isOneRun(const Box &box) {
  int64_t bits = box.elementBits();
  for (size_t axis = box.extents.size(); axis-- > 0; bits *= box.extents[axis])
    if (box.extents[axis] > 1 && box.steps[axis] != bits)
      return false;
  return true;
}

void Planner::noteResult(const Instruction &instruction, const Access &access) {
  const InstructionBody &body = instruction.body;
  llvm::SmallVector<Box, 4> boxes = boxesOf(body);
  const Box &result = boxes.back();
  // Gaps keep what they held, for a later read to find.
  if (result.elements() * result.elementBits() != 8 * result.span() ||
      std::visit(
          []<typename Body>(const Body &) {
            return std::derived_from<Body, IndexedRows>;
          },
          body))
    read(instruction.device, access);
  Piece piece{Piece::Data};
  if (const auto *load = std::get_if<Load>(&body);
      load && !step::conversionOf(*load) && llvm::all_of(boxes, isOneRun))
    if (const uint8_t *bytes = map.constantAt(map.placeOf(
            instruction.device, boxes[0].memory, boxes[0].address))) {
      piece = {Piece::Constant, pending.size() - 1, access.begin, bytes};
      pending.back().isUnread = true;
    }
  write(instruction.device, access, piece);
}

/// Whether it could be prepared.
static bool prepareStep(const Site &site, PendingStep &step) {
  const InstructionBody &body = step.instruction->body;
  if (const auto *matrix = std::get_if<Matrix>(&body)) {
    if (std::optional<DecodedMatrix> decoded = DecodedMatrix::of(site, *matrix))
      step.work = std::move(*decoded);
  } else if (const auto *output = std::get_if<Output>(&body)) {
    step.work = std::make_unique<OutputStage>(site, *output);
  } else if (std::unique_ptr<Task> task = prepare(site, body)) {
    step.work = std::move(task);
  }
  return !std::holds_alternative<std::monostate>(step.work);
}

void Planner::add(const Instruction &instruction) {
  const auto &[body, device, layer] = instruction;
  // Its send has written what it waits for.
  if (std::holds_alternative<Receive>(body))
    return;
  llvm::SmallVector<Access, 8> accesses = accessesOf(body);
  auto isParameter = [&](const Access &access) {
    return !access.writes && (access.memory == Memory::Table ||
                              (access.memory == Memory::Weight &&
                               (std::holds_alternative<Matrix>(body) ||
                                std::holds_alternative<Output>(body))));
  };
  auto isKnown = [&](const Access &access) {
    return !isParameter(access) || contentsOf(device, access.memory)
                                       .constantAt(access.begin, access.end);
  };
  auto parameterAt = [&](Memory memory, int64_t address) {
    return contentsOf(device, memory).constantAt(address, address + 1);
  };

  Sums sums = sumsOf(instruction);
  if (sums.size() > 1)
    joined.push_back(sums);
  for (SumBlock *block : sums)
    if (block)
      ++block->uses;
  Site site{map, device, simd, scratch, parameterAt, sums, &cache};
  PendingStep &step = pending.emplace_back(PendingStep{&instruction, sums});
  bool isPrepared = llvm::all_of(accesses, isKnown) && prepareStep(site, step);
  if (!isPrepared)
    step.work = std::make_unique<LateTask>(body, sums);
  const auto *matrix = std::get_if<Matrix>(&body);
  if (matrix && !isPrepared && sums[0])
    sums[0]->bound +=
        llvm::all_of(accesses,
                     [&](const Access &access) {
                       return access.memory != Memory::Table || isKnown(access);
                     })
            ? boundForAnyWeights(site, *matrix)
            : INFINITY;
  for (const Access &access : accesses)
    if (!access.writes && access.memory != Memory::Accumulator &&
        !(isPrepared && isParameter(access)))
      read(device, access);

  for (const Access &access : accesses)
    if (access.memory == Memory::Neuron && (matrix || access.writes))
      std::tie(step.begin, step.end) = std::pair(access.begin, access.end);
  for (const Access &access : accesses)
    if (access.writes && access.memory != Memory::Accumulator)
      noteResult(instruction, access);
  if (const auto *send = std::get_if<Send>(&body);
      send && send->bytes > 0 && map.target.dram == Sharing::Own)
    write(send->peer,
          {Memory::Dram, send->remote.address,
           send->remote.address + send->bytes, true},
          {Piece::Data});
}

void Planner::finish() {
  double range = std::ldexp(
      1.0,
      static_cast<int>(std::min<int64_t>(map.target.accumulatorBits, 32)) - 1);
  for (SumBlock &block : blocks)
    block.isNarrow = block.bound < range;
  for (bool hasChanged = true; std::exchange(hasChanged, false);)
    for (const Sums &sets : joined)
      if (llvm::any_of(sets,
                       [](SumBlock *own) { return !own || !own->isNarrow; }))
        for (SumBlock *own : sets)
          hasChanged |= own && std::exchange(own->isNarrow, false);
  plan.steps = finishSteps(map, std::move(pending), scratch);
}

Plan::Plan(const Program &program, ArrayRef<uint32_t> order,
           const MemoryMap &map, Simd simd, WeightCache &cache) {
  Planner planner(map, simd, cache, *this, sums);
  auto inDram = [](int64_t address, int64_t bytes) {
    return Access{Memory::Dram, address, address + bytes, false};
  };
  for (const Binding &port : program.inputs)
    planner.write(port.device, inDram(port.address, port.bytes()),
                  {Piece::Data});
  for (uint32_t index : order)
    planner.add(program.instructions[index]);
  for (const Binding &port : program.outputs)
    planner.read(port.device, inDram(port.address, port.bytes()));
  for (const Check &check : program.checks)
    planner.read(check.device, inDram(check.address, Check::bytes));
  planner.finish();
}
