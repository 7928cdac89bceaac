// DRAM behind AXI4, with a target's bandwidth, bursts and latency (T3).
#pragma once

#include "Pins.h"
#include "npu/Machine/Target.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <functional>
#include <random>

namespace npu::rtl {

/// Bytes that are fetched a page at a time, when they are first used.
class Pages {
public:
  static constexpr int64_t pageBytes = 4096;
  using Fetch = std::function<std::vector<uint8_t>(int64_t begin, int64_t end)>;

  explicit Pages(Fetch fetch) : fetch(std::move(fetch)) {}

  /// Good to the end of its page.
  uint8_t *at(int64_t address);
  std::vector<uint8_t> read(int64_t begin, int64_t end);

private:
  Fetch fetch;
  llvm::DenseMap<int64_t, std::vector<uint8_t>> pages;
};

class Dram {
public:
  /// With a seed, each channel also stalls at random.
  Dram(const Target &target, Pages &pages, std::optional<uint64_t> stalls);

  /// Sets its pins for the next cycle.
  void drive(Inputs &pins);
  /// Takes what crossed in that cycle. It says which rule of AXI the core
  /// broke, if any.
  llvm::Error sample(const Inputs &pins, const Outputs &core);

private:
  struct Burst {
    /// Of its next word.
    int64_t address;
    int64_t words;
    /// When that word has crossed the bus, in bytes of the bus's time.
    int64_t crossed;
    bool id;
    /// A read's words, as they were when it was asked for.
    std::vector<uint8_t> data = {};
  };

  llvm::Expected<Burst> accept(uint64_t address, uint8_t length, bool id);
  int64_t arrivalOf(const Burst &burst) const;
  bool stalls() { return random && (*random)() % 8 < stallEighths; }

  const Target &target;
  Pages &pages;
  const int64_t wordBytes;
  std::optional<std::mt19937_64> random;
  unsigned stallEighths = 0;
  int64_t now = 0;
  /// When the bus is free, in bytes of its time.
  int64_t busFree = 0;
  std::deque<Burst> reads, writes;
  int64_t unwrittenWords = 0;
  /// When each write is to be answered.
  std::deque<int64_t> answers;
  /// A valid stays until it is taken.
  bool offersWord = false, offersAnswer = false;
  /// The core's pins of the cycle before, with the valids that were not taken.
  Outputs waiting = {};
};

} // namespace npu::rtl
