#include "Team.h"

using namespace npu::fast;

/// A long wait gives way, in case there are more threads than processors.
static void waitUntil(auto isOver) {
  constexpr int patience = 2000;
  for (int tries = 0; !isOver(); tries = std::min(tries + 1, patience))
    if (tries == patience)
      std::this_thread::yield();
}

Team::Team(unsigned threads) : parts(threads) {
  for (unsigned number = 1; number < threads; ++number)
    helpers.emplace_back([this, number](const std::stop_token &stop) {
      while (!stop.stop_requested())
        waitUntil([&] { return tryPart(number) || stop.stop_requested(); });
    });
}

bool Team::tryPart(unsigned number) {
  std::atomic<Part::State> &state = parts[number].state;
  Part::State open = Part::Open;
  if (state != open || !state.compare_exchange_strong(open, Part::Taken))
    return false;
  work(number);
  state = Part::Done;
  return true;
}

void Team::run(llvm::function_ref<void(unsigned)> given) {
  work = given;
  for (unsigned number = 1; number < size(); ++number)
    parts[number].state = Part::Open;
  work(0);
  for (unsigned number = 1; number < size(); ++number)
    tryPart(number);
  for (Part &part : parts)
    waitUntil([&] { return part.state == Part::Done; });
}
