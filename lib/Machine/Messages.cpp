// Pairs sends with receives (I5), and finds deadlock.
#include "npu/Machine/Dependencies.h"

#include "npu/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace npu;
using Instructions = llvm::ArrayRef<Instruction>;

static std::string nameMessageEnd(Instructions instructions, uint32_t index) {
  const Instruction &instruction = instructions[index];
  const auto *send = std::get_if<Send>(&instruction.body);
  return llvm::formatv("instruction {0} ({1} device {2}, on device {3})", index,
                       send ? "send to" : "receive from",
                       send ? send->peer
                            : std::get<Receive>(instruction.body).peer,
                       instruction.device);
}

static llvm::Error checkPair(Instructions instructions, const Target &target,
                             uint32_t sendIndex, uint32_t receiveIndex) {
  const auto &send = std::get<Send>(instructions[sendIndex].body);
  const auto &receive = std::get<Receive>(instructions[receiveIndex].body);
  int64_t address =
      (target.dram == Sharing::Shared ? send.source : send.remote).address;
  if (send.bytes == receive.bytes &&
      (send.bytes == 0 || address == receive.result.address))
    return llvm::Error::success();
  return makeError("{0} waits for {1} bytes at {2}, but {3} gives {4} bytes at "
                   "{5}",
                   nameMessageEnd(instructions, receiveIndex), receive.bytes,
                   receive.result.address,
                   nameMessageEnd(instructions, sendIndex), send.bytes,
                   address);
}

static llvm::Expected<std::vector<uint32_t>>
findPartners(Instructions instructions, const Target &target) {
  struct Ends {
    std::vector<uint32_t> sends, receives;
  };
  std::map<std::pair<int64_t, int64_t>, Ends> byDevices;
  for (auto [index, instruction] : llvm::enumerate(instructions)) {
    if (const auto *send = std::get_if<Send>(&instruction.body))
      byDevices[{instruction.device, send->peer}].sends.push_back(index);
    if (const auto *receive = std::get_if<Receive>(&instruction.body))
      byDevices[{receive->peer, instruction.device}].receives.push_back(index);
  }

  std::vector<uint32_t> partner(instructions.size());
  std::vector<std::string> alone;
  for (auto &[sends, receives] : llvm::make_second_range(byDevices)) {
    if (receives.size() > sends.size())
      alone.push_back(nameMessageEnd(instructions, receives[sends.size()]) +
                      " waits for a message that is never sent");
    if (sends.size() > receives.size())
      alone.push_back(nameMessageEnd(instructions, sends[receives.size()]) +
                      " is never received");
    for (auto [send, receive] : llvm::zip(sends, receives)) {
      partner[send] = receive;
      partner[receive] = send;
    }
  }
  if (!alone.empty())
    return makeError("sends and receives do not match: {0}",
                     llvm::join(alone, "; "));
  for (auto &[sends, receives] : llvm::make_second_range(byDevices))
    for (auto [send, receive] : llvm::zip(sends, receives))
      if (llvm::Error error = checkPair(instructions, target, send, receive))
        return error;
  return partner;
}

/// Runs the streams for as long as any can go on.
static llvm::Error checkForDeadlock(Instructions instructions,
                                    const Target &target,
                                    llvm::ArrayRef<uint32_t> partner) {
  const uint32_t end = instructions.size();
  std::vector<uint32_t> next(end), heads(target.devices, end);
  auto headOf = [&](uint32_t index) -> uint32_t & {
    return heads[target.streamOf(instructions[index].device)];
  };
  for (uint32_t index = end; index-- > 0;)
    next[index] = std::exchange(headOf(index), index);

  llvm::SmallVector<uint32_t> ready;
  auto offer = [&](uint32_t index) {
    if (index != end &&
        (!std::holds_alternative<Receive>(instructions[index].body) ||
         headOf(partner[index]) > partner[index]))
      ready.push_back(index);
  };
  llvm::for_each(heads, offer);
  while (!ready.empty()) {
    uint32_t index = ready.pop_back_val();
    if (std::holds_alternative<Send>(instructions[index].body) &&
        headOf(partner[index]) == partner[index])
      ready.push_back(partner[index]);
    headOf(index) = next[index];
    offer(next[index]);
  }

  std::vector<std::string> waiting;
  for (uint32_t head : heads)
    if (head != end)
      waiting.push_back(nameMessageEnd(instructions, head) + " waits for " +
                        nameMessageEnd(instructions, partner[head]));
  if (waiting.empty())
    return llvm::Error::success();
  return makeError("the program deadlocks: {0}", llvm::join(waiting, "; "));
}

llvm::Expected<std::vector<uint32_t>>
npu::matchMessages(Instructions instructions, const Target &target) {
  auto partner = findPartners(instructions, target);
  if (partner)
    if (llvm::Error error = checkForDeadlock(instructions, target, *partner))
      return error;
  return partner;
}
