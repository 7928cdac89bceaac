// The dependency rule (I3).
#include "npu/Machine/Dependencies.h"

#include "npu/Machine/Box.h"

#include <map>

using namespace npu;

/// Bits that are only moved need no table.
static bool copiesBits(const InstructionBody &body, llvm::ArrayRef<Box> boxes) {
  if (std::holds_alternative<Load>(body) || std::holds_alternative<Store>(body))
    return boxes.front().format == boxes.back().format;
  return std::visit(
      []<typename Body>(const Body &) {
        return std::derived_from<Body, IndexedRows>;
      },
      body);
}

static int64_t functionOf(const InstructionBody &body) {
  if (const auto *output = std::get_if<Output>(&body))
    return output->function;
  const auto *vector = std::get_if<Vector>(&body);
  return vector ? vector->function : 0;
}

llvm::SmallVector<Access, 8> npu::accessesOf(const InstructionBody &body) {
  llvm::SmallVector<Access, 8> accesses;
  auto boxes = boxesOf(body);
  bool readsTables = !copiesBits(body, boxes);
  if (int64_t function = functionOf(body))
    accesses.push_back({Memory::Table, functionAddress(function),
                        functionAddress(function + 1), false});
  for (const Box &box : boxes) {
    if (!box.isInMemory())
      continue;
    if (const OperandFormat &f = box.format; f.isPower() && readsTables) {
      int64_t begin = f.table * tableRegisterBytes;
      accesses.push_back(
          {Memory::Table, begin, begin + (f.terms << f.codeBits), false});
    }
    if (int64_t span = box.span())
      accesses.push_back(
          {box.memory, box.address, box.address + span, box.writes});
  }
  return accesses;
}

namespace {

/// Who last wrote each address of one memory, and who has read it since.
class History {
public:
  /// Each calls `meet` with the earlier instructions that `user` must wait for.
  void read(const Access &access, uint32_t user, auto meet) {
    auto piece = cutAt(access.begin), end = cutAt(access.end);
    for (; piece != end; ++piece) {
      Users &users = piece->second;
      if (users.writer != nobody)
        meet(users.writer);
      readers.push_back({user, users.lastReader});
      users.lastReader = readers.size() - 1;
    }
  }

  void write(const Access &access, uint32_t user, auto meet) {
    auto first = cutAt(access.begin), end = cutAt(access.end);
    for (auto piece = first; piece != end; ++piece) {
      auto [writer, reader] = piece->second;
      // Readers have waited for the writer already.
      if (reader == nobody && writer != nobody)
        meet(writer);
      for (; reader != nobody; reader = readers[reader].previous)
        meet(readers[reader].user);
    }
    first->second = {user, nobody};
    pieces.erase(std::next(first), end);
  }

private:
  static constexpr uint32_t nobody = UINT32_MAX;

  struct Users {
    uint32_t writer = nobody;
    /// An index into `readers`.
    uint32_t lastReader = nobody;
  };
  /// Lists of readers share their tails, so cutting a piece copies none.
  struct Reader {
    uint32_t user;
    uint32_t previous;
  };
  using Pieces = std::map<int64_t, Users>;

  Pieces::iterator cutAt(int64_t address) {
    auto next = pieces.upper_bound(address), holder = std::prev(next);
    if (holder->first == address)
      return holder;
    return pieces.emplace_hint(next, address, holder->second);
  }

  /// By its first address; each reaches to the next.
  Pieces pieces = {{INT64_MIN, {}}};
  std::vector<Reader> readers;
};

} // namespace

/// Leaves one entry for each earlier instruction: the strictest.
static void removeRepeats(llvm::SmallVectorImpl<Dependency> &list) {
  std::ranges::sort(list, {}, [](Dependency dependency) {
    return std::pair(dependency.on, dependency.orderOnly);
  });
  list.erase(llvm::unique(
                 list, [](Dependency a, Dependency b) { return a.on == b.on; }),
             list.end());
}

llvm::Expected<Dependencies>
npu::findDependencies(llvm::ArrayRef<Instruction> instructions,
                      const Target &target) {
  auto partners = matchMessages(instructions, target);
  if (!partners)
    return partners.takeError();

  auto isMatrix = [&](uint32_t index) {
    return std::holds_alternative<Matrix>(instructions[index].body);
  };
  std::vector<std::array<History, enumNames(Memory{}).size()>> histories(
      target.devices);
  Dependencies all(instructions.size());
  llvm::SmallVector<Dependency, 64> found;
  for (uint32_t user = 0; user < instructions.size(); ++user) {
    const Instruction &instruction = instructions[user];
    found.clear();
    for (const Access &access : accessesOf(instruction.body)) {
      auto meet = [&](uint32_t earlier) {
        if (earlier != user)
          found.push_back({earlier, access.memory == Memory::Accumulator &&
                                        isMatrix(user) && isMatrix(earlier)});
      };
      History &history =
          histories[instruction.device][static_cast<size_t>(access.memory)];
      if (access.writes || target.dependency == DependencyRule::AnyOverlap)
        history.write(access, user, meet);
      else
        history.read(access, user, meet);
    }
    if (std::holds_alternative<Receive>(instruction.body))
      found.push_back({(*partners)[user]});
    removeRepeats(found);
    all[user].assign(found.begin(), found.end());
  }
  return all;
}
